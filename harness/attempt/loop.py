"""The loop: ask, repair, run, record, check the budget."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from harness.attempt import reading_first
from harness.attempt.calls import reading_request, sharing_replies
from harness.attempt.conversation import Conversation, Turn
from harness.attempt.host import Host
from harness.attempt.opening import brief, first_messages
from harness.models.base import ContextOverflow, Model, ModelTimeout, Request, ServiceFailure, ToolsRefused
from harness.prepare import Prepared
from harness.profile import Profile
from harness.repair import repair
from harness.session import Session
from harness.settings import Settings
from harness.tasks import Task
from prose.asking import Prompt
from runs.answer import Answer
from runs.events import Answered, Event, Message, Ran, Repaired, Replied, Reply, Started, Stop

Outcome = Literal["answered", "ran", "failed", "malformed", "repeated"]

SQL_REPLY = r"```sql\n(SELECT|WITH) [^`]+\n```"


@dataclass(frozen=True)
class Plan:
    """All that an attempt starts from."""

    task: Task
    prepared: Prepared
    settings: Settings
    profile: Profile
    started: Started
    disputed: bool


class Attempt:
    def __init__(self, plan: Plan, model: Model, sink: Callable[[Event], None]) -> None:
        self.plan = plan
        self.settings = plan.settings
        self.model = model
        self.sink = sink
        self.brief = partial(
            brief, plan.task, prepared=plan.prepared, settings=plan.settings, profile=plan.profile
        )
        self.conversation = Conversation(self._opening, plan.settings.tools, self._say("shrunk"))
        self.began = time.monotonic()
        self.waited = 0.0
        self.sent: list[Message] = []
        self.answers = 0
        self.discarded = 0
        self.failures: set[tuple[str, str]] = set()

    @property
    def spent(self) -> float:
        return time.monotonic() - self.began - self.waited

    @property
    def remaining(self) -> float:
        return self.settings.attempt_timeout - self.spent

    def run(self) -> Stop:
        host = Host(self.plan.prepared, self.settings, self.plan.profile, self._read, self._answered)
        with host.open_session() as session:
            if self.settings.read_first and self.plan.prepared.documents.with_data:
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
            return "answered" if self._turn(session) == "answered" else reason

    def _read_first(self, session: Session, host: Host) -> None:
        plan = self.plan
        self._run_cells(session, list(reading_first.extracting_cells(plan.task, host)), Turn(""))
        briefing = reading_first.with_extracted(plan.prepared.briefing, host.extracted)
        excerpts = [] if host.extracted else reading_first.excerpts(plan.task, host)
        self.brief = partial(
            self.brief, prepared=replace(plan.prepared, briefing=briefing), excerpts=excerpts
        )

    def _turn(self, session: Session) -> Outcome:
        meant = repair(
            self._ask(), max_tokens=self.settings.reply_tokens, sql_is_answer=self.settings.sql_only
        )
        self.sink(Repaired(cells=meant.cells, rules=meant.rules, problem=meant.problem))
        turn = Turn(meant.text)
        outcome: Outcome = "malformed" if meant.problem else self._run_cells(session, meant.cells, turn)
        if outcome in ("malformed", "repeated"):
            turn.note = self._say(meant.problem or "repeated")
        if self.settings.resample and outcome not in ("answered", "ran"):
            self.discarded += 1
        else:
            self.conversation.turns.append(turn)
        return outcome

    def _run_cells(self, session: Session, cells: list[str], turn: Turn) -> Outcome:
        answers, failed, repeated = self.answers, False, False
        for code in cells:
            result = session.run(code, min(self.settings.cell_timeout, max(self.remaining, 1)))
            output = result.output
            self.sink(
                Ran(
                    code=code,
                    output=output,
                    failed=result.failed,
                    queries=result.queries,
                    seconds=result.seconds,
                )
            )
            turn.cells.append(code)
            turn.outputs.append(output or self._say("no_output"))
            if result.failed:
                failed, repeated = True, (code, output) in self.failures
                self.failures.add((code, output))
        if failed:
            return "repeated" if repeated else "failed"
        return "answered" if self.answers > answers else "ran"

    def _ask(self) -> Reply:
        conversation = self.conversation
        conversation.fit(self.settings.context_window - self.settings.reply_tokens)
        while True:
            try:
                return self._call(self.model, self._request(), "agent")
            except ToolsRefused:
                conversation.tools = False
            except ContextOverflow:
                if not conversation.fit(conversation.size() * 0.6):
                    raise

    def _request(self) -> Request:
        started = self.plan.started
        again = max(started.temperature, self.settings.later_temperature)
        return Request(
            self.conversation.messages(),
            self.settings.reply_tokens,
            temperature=again if self.discarded else started.temperature,
            seed=started.seed + 1000 * self.discarded,
            tools=self.conversation.tools,
            reasoning=self.settings.reasoning,
            pattern=SQL_REPLY if self.settings.sql_only else None,
            attempt=started.attempt,
        )

    def _read(self, prompt: Prompt, extracting: bool) -> str:
        request = reading_request(prompt)
        if extracting and not self.plan.disputed:
            return self._call(sharing_replies(self.model, self.settings), request, "reading").content
        return self._call(self.model, replace(request, attempt=self.plan.started.attempt), "reading").content

    def _call(self, model: Model, request: Request, purpose: Literal["agent", "reading"]) -> Reply:
        if self.remaining <= 0:
            raise ModelTimeout(f"the attempt used its {self.settings.attempt_timeout:g} s")
        waited, asked = self.waited, time.monotonic()
        try:
            reply = model.complete(replace(request, timeout=self.remaining))
        except ServiceFailure:
            self.waited = waited + time.monotonic() - asked
            raise
        except ModelTimeout as error:
            if (
                self.settings.on_server and not self.sent
            ):  # silent from first to last: that is no wrong answer
                raise ServiceFailure(str(error)) from None
            raise
        self.waited = max(self.waited, waited + reply.waited)  # reading calls wait side by side
        messages = request.messages
        if purpose == "agent":
            messages, self.sent = [message for message in messages if message not in self.sent], messages
        self.sink(Replied(purpose=purpose, request=request.fingerprint(), messages=messages, reply=reply))
        return reply

    def _answered(self, answer: Answer) -> None:
        self.answers += 1
        self.sink(Answered(answer=answer, fingerprint=answer.fingerprint()))

    def _opening(self, tools: bool, scale: float) -> list[Message]:
        return first_messages(self.plan.task.question, self.brief(scale=scale), self.plan.profile, tools)

    def _say(self, situation: str) -> str:
        return self.plan.profile.render("feedback", situation=situation)
