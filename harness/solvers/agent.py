"""The solver whose model writes Python cells with the four helpers. The other two narrow it."""

from harness.config.settings import SolverSettings
from harness.models.replies import has_thought
from harness.repair import Repair, repair
from harness.solvers import reading_first
from harness.solvers.attempt import Attempt
from harness.solvers.conversation import Outcome, Turn
from harness.solvers.loop import Loop
from harness.solvers.meter import Shape
from runs.events import Aided, Judged, Message, Reply, Stop
from runs.trace import notes_on_answer

MOST_SAMPLES = 3
ONE_BLOCK = r"start: /```python\n[^`]+\n```/"


class Agent:
    writes_python = True
    """The model can explore, and can answer for what the harness changed in its code."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.settings = attempt.settings
        self.changes: list[str] = []
        """What the aids changed in the last reply's code."""
        self.doubts: list[str] = []
        """What the checks found wrong with the last answer."""

    @classmethod
    def understand(cls, reply: Reply, settings: SolverSettings) -> Repair:
        most = (
            0 if has_thought(reply) and not settings.reasoning else settings.reply_tokens
        )  # it was given more
        return repair(reply, max_tokens=most, sql_is_answer=not cls.writes_python)

    def read_first(self) -> None:
        reading_first.read(self.attempt)

    def opening(self, tools: bool, scale: float) -> list[Message]:
        brief = self.attempt.brief
        return brief.messages(brief.system(tools, self.writes_python), brief.examples(), brief.text(scale))

    def shape(self, first_try: bool) -> Shape:
        return Shape(ONE_BLOCK if self.settings.constrain and not self.settings.tools else None)

    def meaning(self, reply: Reply) -> Repair:
        return self.understand(reply, self.settings)

    def act(self, meant: Repair, turn: Turn) -> Outcome:
        self.changes = []
        outcome = (
            self.attempt.run([self._edited(cell) for cell in meant.cells], turn) if meant.cells else "said"
        )
        if self.changes:
            turn.note = self.attempt.profile.say("changed", self.changes)
        if outcome == "answered" and self.settings.check:
            self._check()
        if outcome == "ran" and self._is_seen():
            turn.note = self.attempt.profile.say("seen")
        return outcome

    def solve(self, loop: Loop) -> Stop:
        reason = loop.run("last_turn" if self.writes_python else None)  # a query is always a best answer
        if reason in ("max_turns", "malformed", "repeated") and self.settings.check:
            self._hand_in_what_was_shown()
        elif reason == "answered" and self.settings.resample:
            self._sample_again(loop)
        elif reason == "answered":
            readings = [note.text for note in notes_on_answer(self.attempt.ran) if note.doubtful]
            if readings or self.doubts or (self.changes and self.writes_python and self.settings.check):
                with self.attempt.optional("the checks"):
                    loop.send_back(readings + self.doubts)
        return reason

    def _is_seen(self) -> bool:
        *earlier, last = self.attempt.ran
        return bool(last.queries) and (last.code, last.output) in [
            (ran.code, ran.output) for ran in earlier[-1:]
        ]

    def _hand_in_what_was_shown(self) -> None:
        """A model that never answers may have computed the answer. It stands as unsure."""
        from harness.query.editing import answering

        queries = [query for ran in self.attempt.ran if not ran.setup for query in ran.queries]
        if queries and self.writes_python and not self.attempt.answer.columns:
            self.attempt.run([answering(queries[-1])], Turn(""))

    def _edited(self, cell: str) -> str:
        if self.settings.mend and "sql(" in cell:
            with self.attempt.optional("mending the query"):
                from harness.query.editing import mend_cell

                written, (cell, changes) = cell, mend_cell(cell, self.attempt.brief.context())
                if cell != written:
                    self.changes += changes
                    self.attempt.sink(Aided(code=cell, changes=changes or ["put names in quotes"]))
        return cell

    def _check(self) -> None:
        from harness.query import checks

        attempt, self.doubts = self.attempt, []
        with attempt.optional("the checks"):
            work = checks.Work(attempt.brief.context(), attempt.ran, attempt.answer, attempt.probe)
            self._judge([*checks.doubts(work), *self.own_doubts()])

    def own_doubts(self) -> list[str]:
        """What only this way of answering can find wrong with the last answer."""
        rule, query = self.attempt.brief.rule, self.attempt.ran[-1].answer_query
        return rule.doubts(query) if rule and query else []

    def _judge(self, doubts: list[str]) -> None:
        self.doubts = doubts
        self.attempt.sink(Judged(by="checks", answer=self.attempt.answer.fingerprint(), doubts=doubts))

    def _sample_again(self, loop: Loop) -> None:
        """If no answer passes the checks, the earliest of the least doubted stands."""
        turns = loop.conversation.turns
        samples, before = [(self.doubts, turns[-1])], len(turns) - 1
        with self.attempt.optional("sampling again"):
            while samples[-1][0] and len(samples) < MOST_SAMPLES and loop.turns_left > 0:
                if turns[before:]:
                    loop.discard()
                if loop.turn() == "answered":
                    samples.append((self.doubts, turns[-1]))
        doubts, best = min(samples, key=lambda sample: len(sample[0]))
        if self.attempt.ran[-1].code != best.cells[-1]:
            turns[before:] = [Turn(best.text)]
            self.attempt.run(best.cells, turns[-1])
            self._judge(doubts)
