"""The one loop: ask the model, act on its reply, record both, and check the budget."""

from typing import Protocol

from harness.config.profile import Profile
from harness.repair import Repair
from harness.solvers.attempt import Attempt
from harness.solvers.conversation import Conversation, Outcome, Turn
from harness.solvers.meter import Meter, Shape
from runs.events import Message, Repaired, Reply, Stop

MOST_REVISING_TURNS = 5


class Solver(Protocol):
    """A way of answering."""

    def opening(self, tools: bool, scale: float) -> list[Message]:
        """The first messages, with or without native tools, at a share of their token budget."""

    def shape(self, first_try: bool) -> Shape: ...

    def meaning(self, reply: Reply) -> Repair: ...

    def act(self, meant: Repair, turn: Turn) -> Outcome:
        """Carry out a reply, and put in `turn` what the model is to see of that."""

    def solve(self, loop: "Loop") -> Stop:
        """Take the loop's turns."""


class Wrapper:
    """The base of a solver that takes turns before or after another's, in the same conversation."""

    def __init__(self, inner: Solver, attempt: Attempt) -> None:
        self.inner, self.attempt = inner, attempt
        self.opening, self.shape = inner.opening, inner.shape
        self.meaning, self.act = inner.meaning, inner.act


class Loop:
    def __init__(self, solver: Solver, meter: Meter, profile: Profile) -> None:
        self.solver = solver
        self.meter = meter
        self.settings = meter.settings
        self.say = profile.say
        self.conversation = Conversation(solver.opening, self.settings.tools, self.say("shrunk"))
        self.turns_left = self.settings.max_turns
        self.outcome: Outcome | None = None
        """That of the last turn."""
        self.discarded = 0

    def run(self, last_call: str | None) -> Stop:
        """Turns until there is an answer. When a budget runs out, `last_call` asks for one more."""
        stumbles, most, hurry = 0, self.settings.max_stumbles, None
        while self.outcome != "answered" and self.turns_left > 0 and stumbles < most:
            if last_call and (hurry := self.meter.hurry):
                break
            stumbles = 0 if self.turn() in ("ran", "failed", "answered") else stumbles + 1
        stuck: Stop = "repeated" if self.outcome == "repeated" else "malformed"
        if self.outcome != "answered" and last_call:
            self.tell(last_call)
            self.turn()
        if self.outcome == "answered" and hurry != "paused":
            return "answered"
        return hurry or (stuck if stumbles == most else "max_turns")

    def turn(self) -> Outcome:
        self.turns_left -= 1
        reply = self._ask()
        meant = self.solver.meaning(reply)
        self.meter.sink(Repaired(cells=meant.cells, rules=meant.rules, problem=meant.problem))
        turn = Turn(
            meant.text, reasoning=reply.reasoning.strip() if "call_in_reasoning" not in meant.rules else ""
        )
        self.conversation.turns.append(turn)
        self.outcome = self.solver.act(meant, turn) if meant.problem in (None, "no_code") else "malformed"
        if self.outcome in ("said", "malformed", "repeated"):
            self.tell(meant.problem or "repeated")
        if self.settings.resample and self.outcome not in ("answered", "ran"):
            self.discard()
        return self.outcome

    def tell(self, situation: str, points: list[str] | None = None) -> None:
        self.conversation.tell(self.say(situation, points))

    def discard(self) -> None:
        """Forget the last turn, so that the next one is sampled afresh."""
        self.conversation.turns.pop()
        self.discarded += 1

    def send_back(self, objections: list[str]) -> None:
        """The answer stands unless the model writes another."""
        self.tell("sent_back", objections)
        for _ in range(min(max(self.turns_left, 1), MOST_REVISING_TURNS)):
            if self.turn() in ("answered", "said", "repeated"):
                return

    def _ask(self) -> Reply:
        first = self.meter.temperature
        return self.meter.converse(
            self.conversation,
            temperature=max(first, self.settings.later_temperature) if self.discarded else first,
            seed=self.meter.seed + 1000 * self.discarded,
            shape=self.solver.shape(not self.discarded),
        )
