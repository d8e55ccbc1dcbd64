"""Telling the rows of totals from the records that they add up.

A row is a total if its figures add up, against odds too long for chance. What its labels show shortens
the odds that it needs. No word is needed, and no word is enough.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.data.loaders.cells import cell_at, look
from harness.data.loaders.sums import Sums, is_near
from harness.data.loaders.tables import Row
from scouting.notation.totals import MENTIONS_TOTAL, ONLY_TOTAL

SURE, POSSIBLE = 30, 4
"""The odds at which a row at the end is a total, and those at which it is worth a note."""
AMID = 10
"""A row amid the records needs that many times more."""
ODD, MARKED, NAMED = 8, 100, 10**6
"""What labels are worth: unlike a record's, made from a group's or left out, and the bare word for it."""
MAX_FOOT_ROWS = 6
MAX_GROUP_ROWS = 300
LOOK_BACK = 40
LABEL_COLUMNS = 4


@dataclass(frozen=True)
class Total:
    parts: Sequence[int]
    """The records that it sums up, the farthest first. Empty if they are not known."""
    odds: float
    weight: float


class _Word(NamedTuple):
    position: int
    text: str


class Totals:
    def __init__(self, sums: Sums, *, whole: bool = True) -> None:
        """Unless the rows are `whole`, they are the two ends of a longer table."""
        self.sums, self.rows, self.whole = sums, sums.rows, whole
        self.worded: dict[int, _Word] = {}
        for position in range(LABEL_COLUMNS if sums.points else 0):
            if position == 0 or position not in sums.points:
                cells = [cell_at(row, position) for row in self.rows]
                words = {cell for cell in set(cells) if len(cell) < 60 and _may_mention(cell)}
                self.worded |= {i: _Word(position, cell) for i, cell in enumerate(cells) if cell in words}
        self.named = {index for index, word in self.worded.items() if ONLY_TOTAL.fullmatch(word.text)}

    def find(self, among: Sequence[int], need: float = SURE) -> dict[int, Total]:
        """The totals among some of the rows, whether they follow their parts or lead them."""
        found: dict[int, Total] = {}
        searches = (self._foot, self._subtotals, self._foot, self._beyond)
        for search in searches if self.sums.points else ():
            rest = [index for index in among if index not in found]
            found |= (down := search(rest, need))
            up = search(rest[::-1], need)
            if len(up) > len(down):
                found = {index: total for index, total in found.items() if index not in down} | up
            elif down and up.keys() != down.keys():
                found |= search([index for index in rest[::-1] if index not in down], need)
        return self._alike(found)

    def _foot(self, order: list[int], need: float) -> dict[int, Total]:
        """The last rows, if they all describe the others and one of them is surely their sum or mean."""
        for size in range(1, min(MAX_FOOT_ROWS, len(order) - 2) + 1):
            parts, foot = order[:-size], order[-size:]
            if not (weight := self._weight(foot[0], parts)):
                break
            is_long = len(parts) > MAX_GROUP_ROWS
            if is_long and weight < ODD and not self.sums.exceeds(foot[0], parts[-LOOK_BACK:]):
                break
            totals = {index: self._judge(index, parts, means=True) for index in foot}
            sure = [index for index, total in totals.items() if total.odds >= need]
            if sure and all(index in sure or self.sums.describes(index, parts) for index in foot):
                return totals
        return {}

    def _beyond(self, order: list[int], need: float) -> dict[int, Total]:
        """A last row too large for a record: the total of more rows than are shown, or a stale one."""
        *parts, last = order or [0]
        weight = self._weight(last, parts) if len(parts) > 1 else 0
        odds = weight * (1 / 20 if self.whole else SURE)
        is_total = odds >= need and self.sums.exceeds(last, parts, each=weight > NAMED)
        return {last: Total((), odds, weight)} if is_total else {}

    def _subtotals(self, order: list[int], need: float) -> dict[int, Total]:
        """Slight signs are enough where group after group ends in its sum, since the odds multiply."""
        for least in (ODD, 1):
            found = dict(self._walk(order, least, 0))
            records = len(order) - len(found)
            covered = len({part for total in found.values() for part in total.parts})
            odds = math.prod(min(NAMED, max(1, total.odds)) for total in found.values())
            is_tiled = covered == records or (
                (least == ODD and covered > 0.7 * records) or covered > MAX_GROUP_ROWS
            )
            if len(found) > 1 and is_tiled and odds >= need:
                return found
        return dict(self._walk(order, ODD, max(SURE, need) * AMID))

    def _walk(self, order: list[int], least: float, need: float) -> Iterator[tuple[int, Total]]:
        """Each row that adds up the records since an earlier total, with labels worth at least so much."""
        records: list[int] = []
        running = [dict.fromkeys(self.sums.points, 0.0)]
        starts, labels = [0], set[str]()
        for index in order:
            count, figures = len(records), self.sums[index]
            if count - starts[-1] > MAX_GROUP_ROWS and not (need and self.worded):
                return
            tries = [starts[-1]]
            if index in self.worded or index == order[-1] or count == starts[-1]:
                tries += [*starts[-2:-LOOK_BACK:-1], 0]
            if index in self.worded:
                tries += range(count - 2, max(starts[-1], count - LOOK_BACK), -1)
            for start in tries:
                if any(is_near(value, running[-1][p] - running[start][p]) for p, value in figures.items()):
                    total = self._judge(index, records[start:])
                    label = self.own_labels(index, total.parts)
                    is_copy = count - start == 1 or (count == starts[-1] and start == starts[-2])
                    enough = ODD if is_copy and labels.isdisjoint(label) else least
                    if total.odds and total.odds >= need and total.weight >= enough:
                        while starts and starts[-1] > start:
                            starts.pop()
                        starts.append(count)
                        labels.update(label)
                        yield index, total
                        break
            else:
                records.append(index)
                running.append({p: before + figures.get(p, 0) for p, before in running[-1].items()})

    def _judge(self, index: int, parts: Sequence[int], *, means: bool = False) -> Total:
        weight = self._weight(index, parts)
        odds = self.sums.odds(index, parts, marked=weight >= MARKED) if weight else 0
        if weight > 1 and means and not odds and index not in self.named:
            odds = self.sums.odds(index, parts, marked=weight >= MARKED, mean=True)
        return Total(parts, odds * weight, weight)

    def _beside(self, index: int, parts: Sequence[int]) -> Iterator[tuple[str, set[str], bool]]:
        """Each cell of a row, the cells of some parts in its column, and whether it is a label."""
        some = [self.rows[part] for part in (*parts[:8], *parts[8:][-8:])]
        for position in range(max(map(len, [self.rows[index], *some]))):
            cell, *theirs = (_value(row, position) for row in (self.rows[index], *some))
            yield cell, set(theirs), bool(cell) and position not in self.sums[index]

    def own_labels(self, index: int, parts: Sequence[int]) -> set[str]:
        """Those that a row does not share with all the parts."""
        cells = self._beside(index, parts)
        return {cell for cell, theirs, is_label in cells if is_label and theirs - {""} != {cell}}

    def _weight(self, index: int, parts: Sequence[int]) -> float:
        """How much the labels speak for a total, which has less to say than a record. Zero for a record."""
        cells, own = list(self._beside(index, parts)), self.own_labels(index, parts)
        is_odd = any(
            _is_unlike(cell, theirs) if cell in own else not cell and "" not in theirs
            for cell, theirs, _ in cells
        )
        odd = ODD if is_odd else 1
        if not self.sums[index] or (index not in self.named and self._is_numbered(index, parts)):
            return 0
        if words := [label for label in own if MENTIONS_TOTAL.search(label)]:
            if any(label not in words and not any(map(str.isdigit, label)) for label in own):
                return 0
            return odd * (NAMED if any(map(ONLY_TOTAL.fullmatch, words)) else MARKED)
        if len(own) != 1:
            return MARKED if is_odd and not own else 0
        (label,) = own
        if any(cell == label and _outline(label) in map(_outline, theirs) for cell, theirs, _ in cells):
            return 0  # one more date or code, or a label that a record has too
        shared = (min(theirs - {""}) for _, theirs, _ in cells if len(theirs - {""}) == 1)
        echoes = any(len(name) > 1 and name in label and name != label for name in shared)
        return odd * (MARKED if echoes and (is_odd or len(parts) > 1) else 1)

    def _is_numbered(self, index: int, parts: Sequence[int]) -> bool:
        """Whether it starts with an id or a year like those of the records."""
        some = (*parts[:LOOK_BACK], *parts[-LOOK_BACK:])
        theirs = [self.sums[part][0] for part in some if 0 in self.sums[part]]
        own = self.sums[index].get(0)
        return own is not None and bool(theirs) and own <= max(theirs) + max(1, len(parts) - len(some))

    def _alike(self, found: dict[int, Total]) -> dict[int, Total]:
        """Rows with the same bare word for a total go or stay together."""
        groups = defaultdict(list)
        for index in self.named:
            groups[self.worded[index]].append(index)
        for group in groups.values():
            are_totals = 2 * sum(index in found for index in group) > len(group)
            for index in group:
                if are_totals:
                    found.setdefault(index, Total((), NAMED, NAMED))
                elif index in found and found[index].weight <= NAMED and len(found[index].parts) < 2:
                    del found[index]
        return found


def _may_mention(cell: str) -> bool:
    return not cell.isdecimal() and bool(MENTIONS_TOTAL.search(cell))


def _value(row: Row, position: int) -> str:
    return "" if look(cell := cell_at(row, position)) == "empty" else cell


def _outline(label: str) -> str:
    return re.sub(r"\d+", "0", label)


def _is_unlike(label: str, theirs: set[str]) -> bool:
    """A word among dates or numbers, in capitals or with a colon among others that are not."""
    tests = (lambda text: not any(map(str.isdigit, text)), str.isupper, lambda text: text[-1] in ":：")
    others = theirs - {""}
    return not others or any(test(label) and not any(map(test, others)) for test in tests)
