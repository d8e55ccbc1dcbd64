"""DABStep's rule for two strings. Unlike the official scorer, it minds signs, labels and precision."""

import re
from decimal import Decimal

from runs.scoring import values
from runs.scoring.difference import Difference, Verdict
from runs.wording import count, shorten

TOLERANCE = Decimal("1e-4")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
QUOTED = 60

Part = Decimal | str
Item = tuple[Part, ...]
"""A value, or a label and its value."""


def judge(gold: str, given: str) -> Verdict:
    wanted = _items(gold.replace(",", "") if GROUPED.fullmatch(gold.strip()) else gold)
    found = _items(given.replace(",", "") if len(wanted) == 1 and GROUPED.fullmatch(given.strip()) else given)
    if len(wanted) == len(found) and all(map(_same, wanted, found)):
        return Verdict(1)
    if len(wanted) == len(found) == 1 or not given.strip():
        reason = f"{shorten(given, QUOTED)!r} where the gold has {shorten(gold, QUOTED)!r}"
        return Verdict(0, Difference("wrong values", reason))
    missing, extra = len(set(wanted) - set(found)), len(set(found) - set(wanted))
    cause = (
        "wrong rows" if missing and extra else "missing rows" if len(found) < len(wanted) else "extra rows"
    )
    reason = f"{count(len(found), 'item')} where the gold has {len(wanted):,}"
    return Verdict(0, Difference(cause, f"{reason}: {missing:,} missing and {extra:,} not in the gold"))


def _items(text: str) -> list[Item]:
    listed = (item for item in re.split(r"[,;]", text.strip().strip("[]")) if item.strip())
    items = [tuple(map(_part, item.split(":"))) for item in listed]
    return sorted(items, key=lambda item: [(isinstance(part, str), part) for part in item])


def _part(text: str) -> Part:
    text = " ".join(text.strip().strip("'\"").casefold().split())
    return Decimal(text) if values.NUMBER.fullmatch(text) else text


def _same(one: Item, other: Item) -> bool:
    return len(one) == len(other) and all(map(_equal, one, other))


def _equal(gold: Part, given: Part) -> bool:
    if isinstance(gold, str) or isinstance(given, str):
        return gold == given
    places = max(-int(gold.as_tuple().exponent), 0)
    try:
        return abs(gold - given) <= TOLERANCE or values.rounded(given, places) == gold
    except (ValueError, ArithmeticError):
        return gold == given
