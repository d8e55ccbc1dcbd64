"""Find the assignment of one table's columns to another's under which whole rows are equal.

Trying every order is hopeless at 64 columns. Instead, columns are told apart by their values, rows by the
columns told apart so far, and columns again by those rows. Only what is still alike then is tried in turn.
Hashes guide the search; the assignment that it returns has been checked exactly.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T", bound=Hashable)
Codes = NDArray[np.uint32]
Hashes = NDArray[np.uint64]


class _Alike(NamedTuple):
    """Wanted columns that nothing tells apart yet, and the offered columns that could stand for them."""

    wanted: list[int]
    offered: list[int]


def assign(
    wanted: Sequence[Sequence[T]],
    offered: Sequence[Sequence[T]],
    readers: Sequence[Callable[[T], Hashable]],
    *,
    ordered: bool,
) -> list[int] | None:
    """For each wanted column, the offered one that stands for it; None if the tables differ.

    Both are read by the wanted column's reader. A `ValueError` from an offered cell rules that pairing out.
    """
    if len(wanted) != len(offered) or len({len(column) for column in [*wanted, *offered]}) > 1:
        return None
    if not wanted:
        return []
    codes: dict[int, Codes] = {}
    readings: dict[int, dict[int, Codes]] = {}
    start: dict[Hashable, _Alike] = {}
    for reader in dict.fromkeys(readers):
        encode = _encoder(reader)
        readable = {}
        for index, column in enumerate(offered):
            with suppress(ValueError):
                readable[index] = encode(column)
        indexes = [index for index, other in enumerate(readers) if other == reader]
        for index in indexes:
            codes[index], readings[index] = encode(wanted[index]), readable
        # Readers that make the same of the offered columns, as text and number often do, are one reader.
        reading = tuple((index, column.tobytes()) for index, column in readable.items())
        start.setdefault(reading, _Alike([], list(readable))).wanted.extend(indexes)
    return _Search(codes, readings, offered, ordered).solve(list(start.values()))


def _encoder(reader: Callable[[T], Hashable]) -> Callable[[Sequence[T]], Codes]:
    """Turns columns into small integers that are equal where the values read are."""
    seen: dict[Hashable, int] = {}
    code = cache(lambda cell: seen.setdefault(reader(cell), len(seen)))
    return lambda column: np.fromiter(map(code, column), np.uint32, len(column))


def _mix(values: Hashes) -> Hashes:
    """Scatter the bits in place, so that the sum of a multiset's mixed values identifies it."""
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        values *= np.uint64(factor)
        values ^= values >> np.uint64(31)
    return values


class _Search:
    def __init__(
        self,
        wanted: dict[int, Codes],
        readings: dict[int, dict[int, Codes]],
        offered: Sequence[Sequence[Hashable]],
        ordered: bool,
    ) -> None:
        self.wanted = wanted
        self.readings = readings
        self.offered = offered
        self.ordered = ordered

    def solve(self, groups: list[_Alike]) -> list[int] | None:
        refined = self._refine(groups)
        if refined is None:
            return None
        if (guess := self._guess(refined)) and self._holds(guess):
            return guess
        undecided = [group for group in refined if len(group.offered) > 1]
        if not undecided:
            return None
        group = min(undecided, key=lambda group: len(group.offered))
        column = group.wanted[0]
        # Of several identical columns, one is enough to try.
        for choice in {tuple(self.offered[index]): index for index in group.offered}.values():
            rest = [
                _Alike([i for i in wanted if i != column], [i for i in offered if i != choice])
                for wanted, offered in refined
            ]
            if found := self.solve([_Alike([column], [choice]), *(group for group in rest if group.wanted)]):
                return found
        return None

    def _refine(self, groups: list[_Alike]) -> list[_Alike] | None:
        """Split the groups until they split no more. None if the columns cannot all be paired."""
        while self._feasible(groups):
            split = self._split(groups)
            if split == groups:
                return groups
            groups = split
        return None

    def _feasible(self, groups: list[_Alike]) -> bool:
        usable = {index for group in groups for index in group.offered}
        return len(usable) == len(self.wanted) and all(len(g.offered) >= len(g.wanted) for g in groups)

    def _split(self, groups: list[_Alike]) -> list[_Alike]:
        settled = [group for group in groups if len(group.wanted) == len(group.offered)]
        wanted_rows = self._hash_rows([self.wanted[i] for i in g.wanted] for g in settled)
        offered_rows = self._hash_rows([self.readings[g.wanted[0]][i] for i in g.offered] for g in settled)
        split: list[_Alike] = []
        for group in groups:
            parts: defaultdict[int, _Alike] = defaultdict(lambda: _Alike([], []))
            for index in group.wanted:
                parts[int(_mix(wanted_rows + self.wanted[index]).sum())].wanted.append(index)
            for index in group.offered:
                codes = self.readings[group.wanted[0]][index]
                parts[int(_mix(offered_rows + codes).sum())].offered.append(index)
            split += [part for part in parts.values() if part.wanted]
        return split

    def _hash_rows(self, groups: Iterable[list[Codes]]) -> Hashes:
        """A hash of each row that ignores the order of the columns within a group."""
        count = len(self.wanted[0])
        rows = np.arange(count, dtype=np.uint64) if self.ordered else np.zeros(count, np.uint64)
        for number, columns in enumerate(groups, 1):
            for column in columns:
                rows += _mix(column + np.uint64(number << 32))
        return _mix(rows)

    def _guess(self, groups: list[_Alike]) -> list[int] | None:
        """Hand out the candidates in order, which is right whenever the choice does not matter."""
        chosen: dict[int, int] = {}
        for wanted, offered in sorted(groups, key=lambda group: len(group.offered) - len(group.wanted)):
            chosen.update(zip(wanted, [i for i in offered if i not in chosen.values()], strict=False))
        return [chosen[index] for index in sorted(chosen)] if len(chosen) == len(self.wanted) else None

    def _holds(self, assignment: list[int]) -> bool:
        wanted = map(bytes, np.column_stack([self.wanted[index] for index in range(len(assignment))]))
        offered = map(bytes, np.column_stack([self.readings[i][j] for i, j in enumerate(assignment)]))
        return list(wanted) == list(offered) if self.ordered else Counter(wanted) == Counter(offered)
