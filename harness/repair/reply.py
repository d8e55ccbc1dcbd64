"""Decides where in a reply the model's call is, and whether it may run."""

import zlib
from dataclasses import dataclass, field
from itertools import takewhile

from harness.repair.arguments import from_arguments
from harness.repair.cells import to_cell
from harness.repair.intent import Intent, Problem, Unrunnable
from harness.repair.markup import Piece, scan
from harness.repair.names import HELPER_CALL
from harness.repair.syntax import is_program
from harness.repair.text import pieces_of, prose_of, split_thought
from runs.events import Call, Reply

BLOCKS = {"fenced_code", "fenced_sql"}
CUT_OFF = ("length", "max_tokens", "model_length", "content_filter")
LOOP_TAILS = (1000, 8000)
LOOP_RATIO = 8
"""A loop's last characters compress this many times over; prose and code, two or three times."""
LOOP_CALLS = 3


@dataclass(frozen=True)
class Repair:
    cells: list[str] = field(default_factory=list)
    """The code to run, in order."""
    text: str = ""
    """The reply's prose, without markup or reasoning. It may be empty."""
    rules: list[str] = field(default_factory=list)
    problem: Problem | None = None
    """Why nothing may run."""


def repair(reply: Reply, *, max_tokens: int, sql_is_answer: bool = False) -> Repair:
    """What `reply` was meant to do. `max_tokens` is the request's, since not every server reports a cut."""
    try:
        return _repair(reply, max_tokens, sql_is_answer)
    except (RecursionError, ValueError):  # an argument too deep, or a number too long, for Python to print
        return Repair(problem="no_arguments")


def _repair(reply: Reply, max_tokens: int, sql_is_answer: bool) -> Repair:
    thought, content = split_thought(reply.content)
    pieces = pieces_of(content)
    text = _saveable(prose_of(pieces))
    intents = _native(reply, pieces) or _written(pieces)
    if not intents and not text:
        intents = _last_thought(thought.strip() or reply.reasoning)
    try:
        if reply.finish_reason.lower() in CUT_OFF or reply.completion_tokens >= max_tokens > 0:
            intents = _before_the_cut(intents)
        if not intents:
            raise Unrunnable("no_code" if text else "empty")
        cells, rules = _cells(intents, sql_is_answer)
    except Unrunnable as refusal:
        if _is_looping(reply):
            return Repair(problem="repetition")
        return Repair(text=text, problem=refusal.problem)
    return Repair(cells, text, list(dict.fromkeys(["think_tags"] * bool(thought.strip()) + rules)))


def _native(reply: Reply, pieces: list[Piece]) -> list[Intent]:
    """The server's calls; or, if it lost their arguments, the markup that it left in the content."""
    intents = [intent for call in reply.calls for intent in _sent(call)]
    if intents and not any(any(intent.arguments.values()) for intent in intents):
        return _calls(pieces) or intents
    return intents


def _sent(call: Call) -> list[Intent]:
    if call.arguments.strip() in ("", "{}") and is_program(call.name):
        return [intent.after("code_as_name") for intent in from_arguments("python", call.name)]
    return from_arguments(call.name, call.arguments)


def _calls(pieces: list[Piece]) -> list[Intent]:
    plain = BLOCKS | {"bare_code", "bare_sql"}
    return [piece for piece in pieces if isinstance(piece, Intent) and plain.isdisjoint(piece.rules)]


def _written(pieces: list[Piece]) -> list[Intent]:
    """Calls beat blocks, which then only illustrate; and Python that uses the helpers beats SQL."""
    intents = [piece for piece in pieces if isinstance(piece, Intent)]
    python = [intent for intent in intents if "fenced_sql" not in intent.rules]
    if any(HELPER_CALL.search(str(intent.arguments.get("code"))) for intent in python):
        return _calls(pieces) or python
    return _calls(pieces) or [intent for intent in intents if "fenced_sql" in intent.rules] or python


def _last_thought(thought: str) -> list[Intent]:
    """The calls that end the reasoning. One that the model went on from was a draft."""
    ending = takewhile(
        lambda piece: isinstance(piece, Intent) or not prose_of([piece]), reversed(scan(thought))
    )
    return [piece.after("call_in_reasoning") for piece in ending if isinstance(piece, Intent)][::-1]


def _before_the_cut(intents: list[Intent]) -> list[Intent]:
    """Nothing of a cut-off reply runs, unless all it did was make one whole call again and again."""
    whole = intents[:-1]
    if len(whole) < LOOP_CALLS or any(intent != whole[0] for intent in whole):
        raise Unrunnable("cut_off")
    return whole


def _cells(intents: list[Intent], sql_is_answer: bool) -> tuple[list[str], list[str]]:
    """A call that says nothing usable is dropped. One that is cut off holds back the others too."""
    cells, rules, refusals = [], [], []
    for intent in intents:
        try:
            cell, applied = to_cell(intent, sql_is_answer=sql_is_answer)
        except Unrunnable as refusal:
            if refusal.problem == "cut_off":
                raise
            refusals.append(refusal)
            rules.append("dropped_call")
        else:
            cells.append(_saveable(cell))
            rules += applied
    if not cells:
        raise refusals[0]
    distinct = list(dict.fromkeys(cells))
    return distinct, rules + ["repeated_call"] * (len(distinct) < len(cells))


def _is_looping(reply: Reply) -> bool:
    parts = [reply.reasoning, reply.content, "".join(call.arguments for call in reply.calls)]
    tails = [part[-size:].strip().encode(errors="replace") for part in parts for size in LOOP_TAILS]
    return any(len(tail) > LOOP_RATIO * len(zlib.compress(tail)) for tail in tails)


def _saveable(text: str) -> str:
    """Without the lone surrogates that a JSON escape can make."""
    return text.encode(errors="replace").decode()
