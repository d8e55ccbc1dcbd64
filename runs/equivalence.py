"""When two answers are the same answer: by value, whatever the names and order of their columns."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from itertools import chain, combinations, pairwise

from runs.answer import Answer, Cell
from runs.matching import assign

NOISE = 1e-9
"""The relative difference up to which two numbers may be one result, computed in two ways."""
HALF_A_CENT = 0.005
"""A larger difference is real, in all but numbers too large for a float to hold their cents."""
FLOAT_LIMIT = 1e-14
NEARLY_ZERO = 1e-12
MANY_ROWS = 200

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?(e[+-][0-9]{2,3})?")


def is_empty(answer: Answer) -> bool:
    return all(_value(cell) is None for row in answer.rows for cell in row)


def group(answers: dict[int, Answer], *, ordered: bool) -> list[list[int]]:
    """The keys of `answers` in ascending order, grouped by equal value."""
    shapes: defaultdict[tuple[int, int], dict[Hashable, list[int]]] = defaultdict(dict)
    for key, answer in sorted(answers.items()):
        rows = map(tuple, answer.rows)
        content = tuple(rows) if ordered else frozenset(Counter(rows).items())
        shapes[len(answer.columns), len(answer.rows)].setdefault(content, []).append(key)
    alike = (list(copies.values()) for copies in shapes.values())
    return sorted(sorted(keys) for copies in alike for keys in _merge(copies, answers, ordered))


def _merge(copies: list[list[int]], answers: dict[int, Answer], ordered: bool) -> list[list[int]]:
    """Merge groups of identical answers, all of one shape, that are equal by value."""
    if len(copies) == 1 or _are_plainly_unlike([answers[keys[0]] for keys in copies], ordered):
        return copies
    tables = _without_noise([answers[keys[0]] for keys in copies])
    merged: list[tuple[list[int], list[list[Cell]], list[int]]] = []
    for keys, columns in zip(copies, tables, strict=True):
        outline = sorted(hash(frozenset(column)) for column in columns)
        readers = [_itself] * len(columns)
        for other_outline, other, members in merged:
            if outline == other_outline and assign(other, columns, readers, ordered=ordered) is not None:
                members += keys
                break
        else:
            merged.append((outline, columns, keys))
    return [members for _, _, members in merged]


def _are_plainly_unlike(answers: Sequence[Answer], ordered: bool) -> bool:
    """Whether large tables all differ in their cells, or in the first ones if order counts."""
    if len(answers[0].rows) < MANY_ROWS:
        return False
    cells = [Counter(chain.from_iterable(each.rows[: MANY_ROWS if ordered else None])) for each in answers]
    for one, other in combinations(cells, 2):
        rests = [_surplus(one, other), _surplus(other, one)]
        ours, theirs = (Counter(chain.from_iterable(columns)) for columns in _without_noise(rests))
        if ours == theirs:
            return False
    return True


def _surplus(one: Counter[Cell], other: Counter[Cell]) -> Answer:
    cells = (cell for cell, times in one.items() - other.items() for _ in range(times - other[cell]))
    return Answer.model_construct(columns=[""], rows=[[cell] for cell in cells])


def _without_noise(answers: Sequence[Answer]) -> list[list[list[Cell]]]:
    """Each answer's columns, with numbers that differ only by noise replaced by one of them."""
    value = cache(_value)
    tables = [[list(map(value, column)) for column in zip(*answer.rows, strict=False)] for answer in answers]
    distinct = {cell for columns in tables for column in columns for cell in column}
    stand_ins = _stand_ins(cell for cell in distinct if isinstance(cell, int | float))
    return [[list(map(stand_ins.get, column, column)) for column in columns] for columns in tables]


def _stand_ins(numbers: Iterable[float]) -> dict[Cell, Cell]:
    """Neighbours are compared and nothing is rounded, so no rounding boundary can part two numbers."""
    ascending = sorted(numbers)
    stand_ins: dict[Cell, Cell] = {}
    for low, high in pairwise(ascending):
        if _is_noise(low, high):
            stand_ins[high] = stand_ins.get(low, low)
    if 0 in ascending:
        stand_ins |= {number: 0 for number in ascending if abs(number) < NEARLY_ZERO}
    return stand_ins


def _is_noise(low: float, high: float) -> bool:
    if isinstance(low, int) and isinstance(high, int):
        return False
    size = abs(low if isinstance(low, float) else high)
    return high < low + 1 and high - low <= min(NOISE * size, max(HALF_A_CENT, FLOAT_LIMIT * size))


def _value(cell: Cell) -> Cell:
    """A cell without what its type adds: 1, 1.0, "1" and True are one value, and "007" is not 7."""
    if isinstance(cell, str):
        text = unicodedata.normalize("NFC", cell.replace("\r\n", "\n").strip())
        if not _NUMBER.fullmatch(text):
            return {"": None, "True": 1, "False": 0}.get(text, text)
        if text.lstrip("-").isdigit():
            return int(text)
        return _value(float(text)) if repr(float(text)) == text else text
    if isinstance(cell, float):
        if not math.isfinite(cell):
            return None if math.isnan(cell) else str(cell)
        return int(cell) if cell.is_integer() else cell
    return cell


def _itself(cell: Cell) -> Cell:
    return cell
