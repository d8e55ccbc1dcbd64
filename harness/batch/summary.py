"""What a run came to."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from signal import Signals
from statistics import fmean

from harness.batch.ledger import Ledger
from harness.batch.resume import RETRIED
from runs.errors import HarnessError
from runs.events import Replied
from runs.wording import count, ending

REASONS = {
    "max_turns": "the turns ran out",
    "timeout": "the attempt's time ran out",
    "paused": "the run's time ran out",
    "malformed": "the model sent no code",
    "repeated": "the model repeated failing code",
    "context": "the prompt did not fit the context",
    "service": "the model's service failed",
    "bad_input": "the input could not be used",
    "error": "a fault in the harness",
    "unfinished": "the run stopped first",
    "changed": "the data changed during the run",
    "foreign": "a prediction.csv that this run did not write is in the way (move it, and run again)",
}
STOPS = {"time_limit": "the time limit", "outage": "an outage of the model's server"}
TASKS_NAMED = 8
HALTS = {"changed", "foreign"}


@dataclass(frozen=True)
class Failure:
    reason: str
    """An attempt's reason for stopping, `unfinished`, `changed` or `foreign`."""
    detail: str = ""

    def describe(self) -> str:
        last_line = self.detail.strip().rpartition("\n")[2]
        return REASONS[self.reason] + (f" ({last_line.rstrip('.')})" if last_line else "")


@dataclass
class Summary:
    seconds: float
    stopped: str | None = None
    """`time_limit`, `outage`, `SIGINT` or `SIGTERM`, if the run ended early."""
    answered: list[str] = field(default_factory=list)
    failed: dict[str, Failure] = field(default_factory=dict)
    unreplaced: list[str] = field(default_factory=list)
    """The tasks that were to start afresh, and still have their earlier answers."""
    faults: int = 0
    """The attempts that a fault of the harness ended."""
    attempts: int = 0
    tokens: int = 0
    cached_replies: int = 0
    endings: Counter[str] = field(default_factory=Counter)
    """The attempts that did not end with an answer, by how they ended."""
    wasted: Counter[str] = field(default_factory=Counter)
    """Their tokens."""
    timed: list[float] = field(default_factory=list)
    """The attempts' seconds, for each task that had no cached reply."""
    projection: str = ""
    """What the tasks that were not chosen would add."""

    def project(self, total: int, workers: int) -> None:
        """Onto all of a folder's tasks."""
        if self.timed and not self.stopped and total > (tasks := len(self.answered) + len(self.failed)):
            spent = timedelta(seconds=round(fmean(self.timed) * total / min(workers, total)))
            self.projection = (
                f"At this pace all {total:,} tasks would take about {spent} on {count(workers, 'worker')}, "
                f"and {round(self.tokens / tasks * total):,} tokens."
            )

    @property
    def signal(self) -> Signals | None:
        return Signals.__members__.get(self.stopped or "")

    @property
    def exit_code(self) -> int:
        """Not 0 if the run did not do as it was asked, and neither the model nor one bad task is to blame."""
        if self.signal:
            return 128 + self.signal
        blameless = all(failure.reason in RETRIED - {"paused"} for failure in self.failed.values())
        halted = self.stopped == "outage" or any(failure.reason in HALTS for failure in self.failed.values())
        return int(
            bool(
                halted or self.faults or self.unreplaced or (blameless and self.failed and not self.answered)
            )
        )

    def require_whole(self) -> None:
        """For a run that is one step of something larger: stop that too, unless every task had a fair try."""
        if self.signal:
            raise SystemExit(self.exit_code)
        unfair = [
            failure for failure in self.failed.values() if failure.reason in {*RETRIED, *HALTS, "unfinished"}
        ]
        if unfair:
            raise HarnessError(
                f"A task could not be tried, since {unfair[0].describe()}; mend that, and run again."
            )

    def describe(self) -> str:
        tasks = len(self.answered) + len(self.failed)
        cached = f", {self.cached_replies:,} of the replies from the cache" if self.cached_replies else ""
        spent = timedelta(seconds=round(self.seconds))
        lines = [
            f"Answered {len(self.answered):,} of {count(tasks, 'task')} in {spent}: "
            f"{count(self.attempts, 'attempt')}, {count(self.tokens, 'token')}{cached}."
        ]
        by_reason = defaultdict(list)
        for task_id, failure in self.failed.items():
            by_reason[failure.describe()].append(task_id)
        for reason, ids in by_reason.items():
            lines.append(f"{len(ids):,} failed, since {reason}: {_named(ids)}")
        for how, tokens in self.wasted.most_common():
            if tokens:
                share = f"{tokens / self.tokens:.0%} of the tokens"
                lines.append(f"{count(self.endings[how], 'attempt')} ({how}) used {share}.")
        lines += filter(None, [self.projection])
        if self.faults:
            lines.append(f"A fault in the harness ended {count(self.faults, 'attempt')}.")
        if self.unreplaced:
            lines.append(f"Not replaced, so still as the earlier run left them: {_named(self.unreplaced)}")
        if self.stopped:
            onward = "Give those --fresh again" if self.unreplaced else "The same command resumes"
            lines.append(f"Stopped by {STOPS.get(self.stopped, self.stopped)}. {onward}.")
        return "\n".join(lines)


def _named(ids: list[str]) -> str:
    return ", ".join(ids[:TASKS_NAMED]) + (", ..." if ids[TASKS_NAMED:] else "")


def summarise(ledgers: Iterable[Ledger], seconds: float, stopped: str | None, quiet: bool) -> Summary:
    summary = Summary(seconds, stopped)
    for ledger in ledgers:
        task_id, traces = ledger.id, ledger.traces()
        summary.unreplaced += [task_id] if ledger.replacing else []
        finishes = [trace.finished for trace in traces if trace.finished]
        summary.attempts += len(finishes)
        summary.faults += sum(finish.reason == "error" for finish in finishes)
        summary.tokens += sum(trace.tokens for trace in traces)
        for trace in traces:
            if not (trace.finished and trace.finished.reason == "answered"):
                summary.endings[ending(trace)] += 1
                summary.wasted[ending(trace)] += trace.tokens
        if finishes and not any(trace.cached for trace in traces):
            summary.timed.append(sum(finish.seconds for finish in finishes))
        summary.cached_replies += sum(event.reply.cached for trace in traces for event in trace.of(Replied))
        if ledger.standing.halted:
            summary.failed[task_id] = Failure(ledger.standing.halted)
        elif not ledger.replacing and any(trace.answer for trace in traces):
            summary.answered.append(task_id)
        elif finishes and finishes[-1].reason != "answered":
            summary.failed[task_id] = Failure(finishes[-1].reason, "" if quiet else finishes[-1].detail)
        else:
            summary.failed[task_id] = Failure("unfinished")
    return summary
