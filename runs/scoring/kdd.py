"""The `kdd` rule: the share of gold columns that a predicted column equals, less a penalty for extras."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache
from itertools import permutations

from runs.scoring import values
from runs.scoring.difference import Verdict, explain
from runs.scoring.table import Table

PLACES = 2
_DATE = re.compile(r"([0-9]{4})([-/.])([0-9]{1,2})\2([0-9]{1,2})([T ].+)?")

Columns = dict[int, list[str]]
"""The normalised columns that are not matched yet, by position."""


def normalise(cell: str) -> str:
    text = cell.strip()
    if values.is_null(text):
        return ""
    with suppress(ValueError):
        if date := _DATE.fullmatch(text):
            year, _, month, day, clock = date.groups("")
            moment = values.moment(f"{year}-{month:0>2}-{day:0>2}{clock}")
            return (moment if clock else moment.date()).isoformat()
        return f"{values.rounded(values.number(text), PLACES):zf}"
    return text.replace("\r\n", "\n")


def judge(gold: Table, predicted: Table, penalty: float) -> Verdict:
    read = cache(normalise)
    wanted, offered = ({i: list(map(read, c)) for i, c in enumerate(t.columns)} for t in (gold, predicted))

    def score(unmatched: tuple[Columns, Columns]) -> float:
        missing, extra = unmatched
        return max(0, (len(wanted) - len(missing)) / len(wanted) - penalty * len(extra) / len(offered))

    missing, extra = _match_names(*_match_equal(wanted, offered))
    # A first name that is matched alone can spoil the match of a full name, so try names first too.
    if missing and score(other := _match_equal(*_match_names(wanted, offered))) > score((missing, extra)):
        missing, extra = other
    if (result := score((missing, extra))) == 1:
        return Verdict(1)
    return Verdict(result, explain(gold.select(missing), predicted.select(extra), [read] * len(missing)))


def _match_equal(wanted: Columns, offered: Columns) -> tuple[Columns, Columns]:
    """What is left on each side after matching the columns that hold the same values."""
    spare: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, column in offered.items():
        spare[tuple(sorted(column))].append(index)
    wanted, offered = dict(wanted), dict(offered)
    for index, column in list(wanted.items()):
        if equal := spare.get(tuple(sorted(column))):
            del wanted[index], offered[equal.pop(0)]
    return wanted, offered


def _match_names(wanted: Columns, offered: Columns) -> tuple[Columns, Columns]:
    """What is left after matching full names on either side with two columns on the other."""
    wanted, offered = dict(wanted), dict(offered)
    for wholes, parts in ((wanted, offered), (offered, wanted)):
        for index in [index for index, column in wholes.items() if " " in "".join(column)]:
            if pair := _halves(wholes[index], parts):
                del wholes[index], parts[pair[0]], parts[pair[1]]
    return wanted, offered


def _halves(whole: list[str], parts: Columns) -> tuple[int, int] | None:
    """The two of `parts` that make `whole` when a space joins them row by row."""
    wanted = Counter(whole)
    filled = [index for index, column in parts.items() if any(column)]
    for first, last in permutations(filled, 2):
        joined: Counter[str] = Counter()
        for left, right in zip(parts[first], parts[last], strict=True):
            name = f"{left} {right}".strip()
            joined[name] += 1
            if joined[name] > wanted[name]:
                break
        else:
            if joined == wanted:
                return first, last
    return None
