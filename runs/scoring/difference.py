"""Why a prediction is not the gold: the likeliest pairing of columns, and what is left over under it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from operator import eq
from typing import NamedTuple

from runs.scoring.table import Table
from runs.wording import count, shorten

SAMPLE = 200
"""How many values or rows are looked at to guess which belong together."""
NAMED = 5
QUOTED = 40
_NO_ROWS = Table([], [], 0)

Reader = Callable[[str], Hashable]
Row = tuple[Hashable, ...]


@dataclass(frozen=True)
class Difference:
    cause: str
    """One of a few fixed phrases, to group misses by."""
    reason: str
    missing: Table = _NO_ROWS
    """The gold rows that the prediction lacks, in the columns that both have."""
    extra: Table = _NO_ROWS
    """The predicted rows that the gold lacks, likewise."""


NO_PREDICTION = Difference("no prediction", "no prediction")


@dataclass(frozen=True)
class Verdict:
    score: float
    difference: Difference | None = None


class _Fault(NamedTuple):
    cause: str
    text: str


@dataclass(frozen=True)
class _Unreadable:
    cell: str
    why: str


def explain(gold: Table, predicted: Table, readers: Sequence[Reader]) -> Difference:
    """Describe two tables that a rule found unequal. `readers` has one for each gold column."""
    lenient = {reader: _lenient(reader) for reader in readers}
    readers = [lenient[reader] for reader in readers]
    pairs = _pair_columns(gold, predicted, readers)
    unpaired = [name for index, name in enumerate(predicted.names) if index not in pairs.values()]
    faults = _column_faults("extra", unpaired)
    faults += _column_faults("missing", [name for i, name in enumerate(gold.names) if i not in pairs])
    rows = _Rows(gold.select(pairs), predicted.select(pairs.values()), [readers[index] for index in pairs])
    faults += rows.faults()
    faults = faults or [_Fault("row order", "the right rows in the wrong order")]
    reason = "; ".join(fault.text for fault in faults)
    return Difference(faults[0].cause, reason, rows.gold.take(rows.missing), rows.predicted.take(rows.extra))


def _lenient(reader: Reader) -> Reader:
    def read(cell: str) -> Hashable:
        try:
            return reader(cell)
        except ValueError as error:
            return _Unreadable(cell, str(error))

    return cache(read)


def _pair_columns(gold: Table, predicted: Table, readers: Sequence[Reader]) -> dict[int, int]:
    """The predicted column most like each gold column: by values, then by rows, name and position."""
    offered = {read: [Counter(map(read, column)) for column in predicted.columns] for read in set(readers)}
    ours, theirs = _matching_rows(gold, predicted)
    likeness = {}
    for i, (read, column) in enumerate(zip(readers, gold.columns, strict=True)):
        wanted = dict(islice(Counter(map(read, column)).items(), SAMPLE))
        for j, counts in enumerate(offered[read]):
            likeness[i, j] = (
                sum(min(n, counts[value]) / max(n, counts[value]) for value, n in wanted.items())
                / max(len(wanted), 1),
                sum(map(eq, map(read, ours.columns[i]), map(read, theirs.columns[j]))),
                gold.names[i].casefold() == predicted.names[j].casefold(),
                not any(isinstance(value, _Unreadable) for value in islice(counts, SAMPLE)),
                -abs(i - j),
            )
    pairs: dict[int, int] = {}
    for i, j in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if i not in pairs and j not in pairs.values():
            pairs[i] = j
    return dict(sorted(pairs.items()))


def _matching_rows(gold: Table, predicted: Table) -> tuple[Table, Table]:
    """The first gold rows, and for each a predicted row with the same cells, else the one at its place."""
    ours = gold.take(list(range(min(gold.height, predicted.height, SAMPLE))))
    places = {cells: index for index, cells in enumerate(_cells(predicted))}
    return ours, predicted.take([places.get(cells, index) for index, cells in enumerate(_cells(ours))])


def _cells(table: Table) -> Iterator[int]:
    """A hash of each row that ignores the order of its cells."""
    return (hash(tuple(sorted(row))) for row in zip(*table.columns, strict=True))


def _column_faults(kind: str, names: list[str]) -> list[_Fault]:
    listed = ", ".join(map(_quote, names[:NAMED])) + (", …" if len(names) > NAMED else "")
    return [_Fault(f"{kind} columns", f"{count(len(names), f'{kind} column')}: {listed}")] if names else []


def _quote(text: str) -> str:
    return repr(shorten(text, QUOTED))


class _Rows:
    """The rows that each of two tables has and the other lacks, once their columns are paired."""

    def __init__(self, gold: Table, predicted: Table, readers: Sequence[Reader]) -> None:
        self.gold, self.predicted = gold, predicted
        self.wanted, self.offered = (
            list(zip(*map(map, readers, table.columns), strict=True)) for table in (gold, predicted)
        )
        self.missing = _surplus(self.wanted, self.offered)
        self.extra = _surplus(self.offered, self.wanted)

    def faults(self) -> list[_Fault]:
        missing, extra = len(self.missing), len(self.extra)
        if missing and missing == extra:
            lead = "a value differs" if missing == 1 else f"{missing:,} of {len(self.wanted):,} rows differ"
            return [_Fault("wrong values", f"{lead}: {self._example()}")]
        if missing and extra:
            sizes = f"{count(len(self.offered), 'row')} where the gold has {len(self.wanted):,}"
            return [_Fault("wrong rows", f"{sizes}: {missing:,} missing and {extra:,} extra")]
        repeats = (missing or extra) and set(self.wanted) == set(self.offered)
        note = " (duplicates)" if repeats else ""
        if missing:
            return [_Fault("missing rows", f"{count(missing, 'row')} missing{note}")]
        return [_Fault("extra rows", f"{count(extra, 'extra row')}{note}")] if extra else []

    def _example(self) -> str:
        """Where the first missing row differs from the extra row most like it."""
        wanted = self.wanted[self.missing[0]]
        nearest = max(self.extra[:SAMPLE], key=lambda index: sum(map(eq, wanted, self.offered[index])))
        offered = self.offered[nearest]
        at = list(map(eq, wanted, offered)).index(False)
        got, value = _quote(self.predicted.columns[at][nearest]), offered[at]
        why = f", which {value.why}," if isinstance(value, _Unreadable) else ""
        expected = _quote(self.gold.columns[at][self.missing[0]])
        return f"{_quote(self.predicted.names[at])} has {got}{why} where the gold has {expected}"


def _surplus(rows: Iterable[Row], others: Iterable[Row]) -> list[int]:
    """The positions of the rows that are left when each of `others` has cancelled one."""
    spare = Counter(others)
    left = []
    for index, row in enumerate(rows):
        spare[row] -= 1
        if spare[row] < 0:
            left.append(index)
    return left
