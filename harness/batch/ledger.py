"""One task's records and prediction, kept up to date as its attempts' events arrive."""

from collections.abc import Callable, Sequence

from harness.batch.resume import kept
from harness.batch.schedule import Standing
from runs import equivalence, trace, vote
from runs.events import Answered, Event, Finished, Replied, Reply, Started
from runs.folder import RunFolder
from runs.trace import Trace
from runs.vote import Ballot, Vote

SALVAGED = 0
"""The number of an attempt that is being made again, and whose answer stands until there is another."""

Count = Callable[[Sequence[Ballot]], Vote | None]
"""Votes. It gives None, too, if the run has stopped and cannot wait."""


class Ledger:
    """Answers are in memory only while one of the task's attempts is under way."""

    def __init__(
        self, folder: RunFolder, standing: Standing, replacing: bool, remember: bool, count: Count
    ) -> None:
        self.folder, self.standing, self.id, self.count = folder, standing, standing.task.id, count
        self.live: dict[int, Trace] = {}
        """The attempts that are running or paused."""
        self.replacing = replacing
        """An earlier run's record is on disk, and nothing is written until this one can take its place."""
        self.held: list[Trace] = []
        """The attempts that have finished meanwhile."""
        self.foreign = self.salvaged = False
        self.has_value = False
        """A finished attempt's answer stands, which an unfinished one cannot beat."""
        self.vote: Vote | None = None
        self.ballots: dict[int, Ballot] = {}
        self.made: dict[int, Trace] | None = {} if remember else None
        """This run's attempts, by their numbers. A long run would fill the memory with them."""
        if not self._meets_foreign() and not replacing:
            traces = self.traces()
            self.ballots = {each.started.attempt: vote.ballot(each) for each in traces if kept(each)}
            standing.finished = set(self.ballots)
            self._salvage([each for each in traces if not kept(each)])
            self.ballots = {}

    def traces(self) -> list[Trace]:
        return self.held if self.replacing else self.folder.traces(self.id)

    def replies(self, number: int) -> dict[str, Reply]:
        """What a paused attempt has been told by the model."""
        return {each.request: each.reply for each in self.live.get(number, Trace()).of(Replied)}

    def record(self, number: int, event: Event) -> None:
        if isinstance(event, Started):
            lost = self.live.pop(number, Trace())  # paused, or gone with the worker that made it
            if lost.answer and not self.replacing and not self._meets_foreign():
                self._salvage([lost])
            self.live[number] = Trace()
        attempt = self.live[number]
        attempt.events.append(event)
        if self.made is not None:
            self.made[number] = attempt
        if not self.replacing:
            self._write(number, event)
        if isinstance(event, Finished):
            self._finish(number, event)
        is_news = isinstance(event, Finished) or (isinstance(event, Answered) and not self.has_value)
        if is_news and not self._meets_foreign():
            if self.replacing and self._can_replace():
                self._replace()
            if not self.replacing and not self._publish() and kept(attempt):
                vote.withdraw(self.folder, self.id)
        if not (self.standing.running or self.replacing):
            self.ballots = {}

    def _finish(self, number: int, event: Finished) -> None:
        self.standing.running.remove(number)
        if event.reason != "paused":
            attempt = self.live.pop(number)
            self.standing.finished.add(number)
            self.standing.shares.pop(number, None)
            self.ballots[number] = vote.ballot(attempt)
            self.held += [attempt] if self.replacing else []
        if event.reason == "bad_input":
            self.standing.most = 0

    def _write(self, number: int, event: Event) -> None:
        path = self.folder.trace_path(self.id, number)
        if isinstance(event, Started):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(b"")
        trace.append(path, event)
        if isinstance(event, Answered) and self.salvaged:
            self.folder.trace_path(self.id, SALVAGED).unlink(missing_ok=True)
            self.salvaged = False

    def _meets_foreign(self) -> bool:
        """A prediction that someone else wrote or edited stays as it is, and its task is left alone."""
        if self.foreign or vote.is_foreign(self.folder, self.id):
            self.foreign, self.standing.halted = True, "foreign"
        return self.foreign

    def _can_replace(self) -> bool:
        """With an attempt that has answered and ended, or once every attempt has had a fair try in vain.

        Where the earlier run has no answer, a paused attempt's will do.
        """
        paused = (each for each in self.live.values() if each.finished and each.answer)
        if any(paused) and not self.folder.prediction_path(self.id).exists():
            return True
        over = not (self.standing.running or self.standing.halted or self.standing.wants_attempt())
        return any(kept(each) and each.answer for each in self.held) or (over and all(map(kept, self.held)))

    def _replace(self) -> None:
        old = set(self.folder.trace_paths(self.id))
        if not any(each.answer for each in self.held):
            vote.withdraw(self.folder, self.id)  # while the old records still show whose it is
        for each in [*self.held, *self.live.values()]:
            path = self.folder.trace_path(self.id, each.started.attempt)
            trace.write(path, each)
            old.discard(path)
        for path in old:
            path.unlink()
        self.replacing, self.held = False, []

    def _salvage(self, redone: list[Trace]) -> None:
        """If one of these has the best answer, move its record out of the way of its retry."""
        self._publish(*redone)
        for each in redone:
            if self.vote and self.vote.winner == (number := each.started.attempt) and each.answer:
                moved = each.renumbered(SALVAGED)
                trace.write(self.folder.trace_path(self.id, SALVAGED), moved)
                self.salvaged, self.ballots[SALVAGED] = True, vote.ballot(moved)
                if self.made is not None:
                    self.made[SALVAGED] = moved
                self._publish()
                if number != SALVAGED:
                    self.folder.trace_path(self.id, number).unlink()

    def _publish(self, *redone: Trace) -> bool:
        """Returns whether any attempt has answered."""
        numbers = self.standing.finished | ({SALVAGED} if self.salvaged else set())
        for number in numbers - self.ballots.keys():
            self.ballots[number] = vote.ballot(trace.read(self.folder.trace_path(self.id, number)))
        unfinished = [vote.ballot(each) for each in [*self.live.values(), *redone] if each.answer]
        by_number = {each.attempt: each for each in [*map(self.ballots.__getitem__, numbers), *unfinished]}
        ballots = list(by_number.values())
        result = vote.published(self.folder, self.id, ballots)
        if result := result or vote.publish(self.folder, self.id, ballots, self.count):
            self.vote, winner = result, by_number[result.winner]
            self.has_value = result.firm and not (winner.answer and equivalence.is_empty(winner.answer))
            if result.firm:
                self.standing.count(result, winner.probability)
        return any(each.answer for each in ballots)
