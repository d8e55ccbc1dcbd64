"""KramaBench's answer types. Where its own scorer asks a model whether two texts agree, their words must."""

import math
import re

from runs.scoring.difference import Difference, Verdict
from runs.scoring.values import NUMBER
from runs.taskfile import Line
from runs.wording import shorten

EXACTLY, NEARLY = 1e-6, 0.01
TRUTH = {"true": "yes", "false": "no"}


def judge(line: Line, given: str) -> Verdict:
    kind, gold = line.answer_type or "", line.answer_text
    is_rough = kind.endswith("approximate")
    if isinstance(line.answer, list):
        score = _f1(
            [line.model_copy(update={"answer": each}).answer_text for each in line.answer], given, is_rough
        )
    elif (
        kind == "numeric_approximate" and (wanted := _number(gold)) and (found := _number(given)) is not None
    ):
        score = 1 / (1 + abs(found - wanted) / abs(wanted))
    else:
        score = _same(gold, given, is_rough)
    reason = f"{shorten(given, 60)!r} where the gold has {shorten(gold, 60)!r}"
    return Verdict(1) if score == 1 else Verdict(score, Difference("wrong values", reason))


def _f1(wanted: list[str], given: str, is_rough: bool) -> float:
    """The answer is one text, so an item of the gold that holds commas is taken out before it is split."""
    found = 0
    for item in (item for item in wanted if "," in item):
        given, taken = re.subn(rf"(?i)(?:^|(?<=, )){re.escape(item)}(?=, |$)", "", given, count=1)
        found += taken
    items = [item for item in given.strip("[] ").split(",") if item.strip()]
    total = found + len(items) + len(wanted)
    for gold in (item for item in wanted if "," not in item):
        if same := [item for item in items if _same(gold, item, is_rough)]:
            items.remove(same[0])
            found += 1
    return 2 * found / total if total else 1


def _same(gold: str, given: str, is_rough: bool) -> float:
    if (wanted := _number(gold)) is not None and (found := _number(given)) is not None:
        return float(math.isclose(wanted, found, rel_tol=NEARLY if is_rough else EXACTLY))
    one, other = (TRUTH.get(plain := text.strip(" '\"").casefold(), plain) for text in (gold, given))
    return float(re.findall(r"\w+", one) == re.findall(r"\w+", other) if is_rough else one == other)


def _number(text: str) -> float | None:
    return float(text) if NUMBER.fullmatch(text := text.strip()) and math.isfinite(float(text)) else None
