"""The loop: ask, repair, run, record, check the budget."""

from dataclasses import replace
from typing import Literal

from harness.aids import reading_first
from harness.aids.checks import doubts
from harness.attempt.conversation import Conversation, Turn
from harness.attempt.host import Host
from harness.attempt.meter import Meter
from harness.attempt.opening import Opening
from harness.models.base import ContextOverflow, Request, ToolsRefused
from harness.repair import repair
from harness.session import Session
from runs.answer import Answer
from runs.events import Aided, Answered, Message, Ran, Repaired, Reply, Started, Stop

Outcome = Literal["answered", "ran", "failed", "doubted", "malformed", "repeated"]

MOST_DOUBTED = 3


class Attempt:
    def __init__(self, opening: Opening, started: Started, meter: Meter) -> None:
        self.opening = opening
        self.settings = opening.settings
        self.started = started
        self.meter = meter
        self.sink = meter.sink
        self.conversation = Conversation(self._first_messages, self.settings.tools, self._say("shrunk"))
        self.answers: list[Answer] = []
        self.doubted: list[tuple[int, str]] = []
        self.discarded = 0
        self.failures: set[tuple[str, str]] = set()

    def run(self) -> Stop:
        opening = self.opening
        host = Host(opening.prepared, self.settings, opening.profile, self.meter.read, self._answered)
        with host.open_session() as session:
            if self.settings.read_first and opening.prepared.documents.with_data:
                self._read_first(session, host)
            reason: Stop = "max_turns"
            stumbles = 0
            for _ in range(self.settings.max_turns):
                outcome = self._turn(session)
                if outcome == "answered":
                    return "answered"
                stumbles = stumbles + 1 if outcome in ("malformed", "repeated") else 0
                if stumbles == self.settings.max_stumbles:
                    reason = "malformed" if outcome == "malformed" else "repeated"
                    break
            for last in self.conversation.turns[-1:]:
                last.note = f"{last.note}\n{self._say('last_turn')}".strip()
            return "answered" if self._turn(session) == "answered" or self._settle(session) else reason

    def _turn(self, session: Session) -> Outcome:
        settings = self.settings
        meant = repair(self._ask(), max_tokens=settings.reply_tokens, sql_is_answer=settings.sql_only)
        self.sink(Repaired(cells=meant.cells, rules=meant.rules, problem=meant.problem))
        turn = Turn(meant.text)
        cells = [self._edited(cell) for cell in meant.cells]
        outcome: Outcome = "malformed" if meant.problem else self._run_cells(session, cells, turn)
        if outcome == "answered" and settings.check and self._doubt(cells[-1]):
            outcome = "doubted" if len(self.doubted) < MOST_DOUBTED or not self._settle(session) else outcome
        if outcome in ("malformed", "repeated"):
            turn.note = self._say(meant.problem or "repeated")
        if settings.resample and outcome not in ("answered", "ran"):
            self.discarded += 1
        else:
            self.conversation.turns.append(turn)
        return outcome

    def _run_cells(self, session: Session, cells: list[str], turn: Turn) -> Outcome:
        answers, failed, repeated = len(self.answers), False, False
        for code in cells:
            result = session.run(code, min(self.settings.cell_timeout, max(self.meter.remaining, 1)))
            self.sink(Ran(code=code, **vars(result)))
            turn.cells.append(code)
            turn.outputs.append(result.output or self._say("no_output"))
            if result.failed:
                failed, repeated = True, (code, result.output) in self.failures
                self.failures.add((code, result.output))
        if failed:
            return "repeated" if repeated else "failed"
        return "answered" if len(self.answers) > answers else "ran"

    def _ask(self) -> Reply:
        conversation = self.conversation
        conversation.fit(self.settings.context_window - self.settings.reply_tokens)
        while True:
            try:
                return self.meter.ask(self._request())
            except ToolsRefused:
                conversation.tools = False
            except ContextOverflow:
                if not conversation.fit(conversation.size() * 0.6):
                    raise

    def _request(self) -> Request:
        settings, started = self.settings, self.started
        again = max(started.temperature, settings.later_temperature)
        allowed = None
        if settings.sql_only:
            allowed = self.opening.grammar()
        return Request(
            self.conversation.messages(),
            settings.reply_tokens,
            temperature=again if self.discarded else started.temperature,
            seed=started.seed + 1000 * self.discarded,
            tools=self.conversation.tools,
            reasoning=settings.reasoning,
            grammar=allowed,
        )

    def _edited(self, cell: str) -> str:
        settings, opening = self.settings, self.opening
        if not (settings.mend or settings.rewrite):
            return cell
        from harness.aids.editing import edit
        from harness.aids.query import Context

        context = Context(opening.task.question, opening.relied_on, opening.prepared.briefing, opening.view)
        try:
            cell = edit(cell, context, mend=settings.mend, rewrite=settings.rewrite)
        except Exception as error:  # nothing optional may lose an answer
            self.sink(Aided(code=cell, doubts=[f"the query could not be examined ({error!r})"]))
            return cell
        if context.changes:
            self.sink(Aided(code=cell, changes=list(dict.fromkeys(context.changes))))
        return cell

    def _doubt(self, cell: str) -> bool:
        if found := doubts(self.opening.task.question, self.opening.view, cell, self.answers[-1]):
            self.sink(Aided(code=cell, doubts=found))
            self.doubted.append((len(found), cell))
        return bool(found)

    def _settle(self, session: Session) -> bool:
        """No answer passed the checks: the earliest of the least doubted stands."""
        best = min(self.doubted, key=lambda doubted: doubted[0], default=None)
        return best is not None and self._run_cells(session, [best[1]], Turn("")) == "answered"

    def _read_first(self, session: Session, host: Host) -> None:
        task = self.opening.task
        self._run_cells(session, list(reading_first.extracting_cells(task, host)), Turn(""))
        briefing = reading_first.with_extracted(host.prepared.briefing, host.extracted, task.question)
        self.opening = replace(
            self.opening,
            prepared=replace(host.prepared, briefing=briefing),
            extracted=list(host.extracted),
            excerpts=reading_first.excerpts(task, host),
        )

    def _answered(self, answer: Answer) -> None:
        self.answers.append(answer)
        self.sink(Answered(answer=answer, fingerprint=answer.fingerprint()))

    def _first_messages(self, tools: bool, scale: float) -> list[Message]:
        return self.opening.messages(tools, scale)

    def _say(self, situation: str) -> str:
        return self.opening.profile.render("feedback", situation=situation)
