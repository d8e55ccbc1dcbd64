"""The model at its session. One turn asks, repairs, runs and records."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from harness.config.errors import HarnessError
from harness.config.profile import PromptError
from harness.query import reading_first
from harness.repair import repair
from harness.solvers.conversation import Conversation, Turn
from harness.solvers.host import Host
from harness.solvers.meter import Meter
from harness.solvers.opening import Opening
from runs.answer import Answer
from runs.events import Aided, Answered, Message, Ran, Repaired, Reply, Skipped, Started

Outcome = Literal["answered", "ran", "failed", "said", "malformed", "repeated"]
"""A reply that is `said` holds prose and no code."""


class Agent:
    def __init__(self, opening: Opening, started: Started, meter: Meter) -> None:
        self.opening = opening
        self.settings = opening.settings
        self.started = started
        self.meter = meter
        self.sink = meter.sink
        self.host = Host(opening.prepared, self.settings, opening.profile, meter.read, self._answered)
        self.session = self.host.open_session()
        self.conversation = Conversation(self._first_messages, self.settings.tools, self.say("shrunk"))
        self.turns_left = self.settings.max_turns
        self.answers: list[Answer] = []
        self.ran: list[Ran] = []
        self.changes: list[str] = []
        """What the aids changed in the last reply's code."""
        self.discarded = 0

    def turn(self) -> Outcome:
        settings = self.settings
        self.turns_left -= 1
        meant = repair(self._ask(), max_tokens=settings.reply_tokens, sql_is_answer=settings.sql_only)
        self.sink(Repaired(cells=meant.cells, rules=meant.rules, problem=meant.problem))
        turn, self.changes = Turn(meant.text), []
        self.conversation.turns.append(turn)
        outcome: Outcome = "said" if meant.problem == "no_code" else "malformed"
        if not meant.problem:
            outcome = self.run([self._edited(cell) for cell in meant.cells], turn)
        if self.changes:
            self.conversation.tell(self.say("changed", points=self.changes))
        if meant.problem or outcome == "repeated":
            self.conversation.tell(self.say(meant.problem or "repeated"))
        if settings.resample and outcome not in ("answered", "ran"):
            self.discard()
        return outcome

    def discard(self) -> None:
        """Forget the last turn, so that the next one is sampled afresh."""
        self.conversation.turns.pop()
        self.discarded += 1

    def run(self, cells: list[str], turn: Turn) -> Outcome:
        answers, failed, repeated = len(self.answers), False, False
        for code in cells:
            self.load_toolkit()
            result = self.session.run(code, min(self.settings.cell_timeout, max(self.meter.remaining, 1)))
            if result.failed:
                failed = True
                repeated = any((ran.code, ran.output) == (code, result.output) for ran in self.ran)
            self.ran.append(Ran(code=code, **vars(result)))
            self.sink(self.ran[-1])
            turn.cells.append(code)
            turn.outputs.append(result.output or self.say("no_output"))
        if failed:
            return "repeated" if repeated else "failed"
        return "answered" if len(self.answers) > answers else "ran"

    def load_toolkit(self) -> None:
        """Into a session that is new, or has lost its worker. As a recorded cell, it replays by itself."""
        toolkit = self.opening.profile.toolkit
        if toolkit and toolkit.helper and not self.session.running:
            result = self.session.run(toolkit.helper)
            self.sink(Ran(code=toolkit.helper, setup=True, **vars(result)))
            if result.failed:
                raise HarnessError(f"The toolkit's helper.py fails: {result.output.splitlines()[-1]}")

    def read_first(self) -> None:
        task, host = self.opening.task, self.host
        self.run(list(reading_first.extracting_cells(task, host)), Turn(""))
        briefing = reading_first.with_extracted(host.prepared.briefing, host.extracted, task.question)
        self.opening = replace(
            self.opening,
            prepared=replace(host.prepared, briefing=briefing),
            extracted=list(host.extracted),
            excerpts=reading_first.excerpts(task, host),
        )

    def say(self, situation: str, points: list[str] | None = None) -> str:
        return self.opening.profile.render("feedback", situation=situation, points=points or [])

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """Nothing optional may lose an answer: a failure is recorded and passed over."""
        try:
            yield
        except PromptError:
            raise
        except Exception as error:
            self.sink(Skipped(what=what, why=f"{type(error).__name__}: {error}"))

    def _ask(self) -> Reply:
        settings, started = self.settings, self.started
        again = max(started.temperature, settings.later_temperature)
        return self.meter.converse(
            self.conversation,
            temperature=again if self.discarded else started.temperature,
            seed=started.seed + 1000 * self.discarded,
            grammar=self.opening.grammar(first_try=not self.discarded) if settings.sql_only else None,
        )

    def _edited(self, cell: str) -> str:
        if (self.settings.mend or self.settings.rewrite) and "sql(" in cell:
            with self.optional("mending the query"):
                from harness.query.editing import edit

                context = self.opening.context()
                cell = edit(cell, context, mend=self.settings.mend, rewrite=self.settings.rewrite)
                if changes := list(dict.fromkeys(context.changes)):
                    self.changes += changes
                    self.sink(Aided(code=cell, changes=changes))
        return cell

    def _answered(self, answer: Answer) -> None:
        self.answers.append(answer)
        self.sink(Answered(answer=answer, fingerprint=answer.fingerprint()))

    def _first_messages(self, tools: bool, scale: float) -> list[Message]:
        return self.opening.messages(tools, scale)
