"""Tables drawn with rules: crossing rules make a grid, and a missing border merges two cells."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

from prose.reading.grid import FIGURE, PROSE_CELL, Cell, Row
from prose.reading.layout import Line, Rule, Word, top_down
from prose.reading.wrapping import join_lines

SNAP = 3.0
"""Rules this close, in points, are one rule; ends this close touch."""
NARROWEST_CELL = 5.0
"""Anything narrower is the inside of a double border."""
MAX_CROSSINGS = 200_000
"""A page with more is a map or a plan."""
MIN_FILLED = 0.25


@dataclass
class RuledTable:
    grid: list[Row]
    xs: list[float]
    top: float
    bottom: float


def find_ruled(
    across: list[Rule], down: list[Rule], words: list[Word], place: str
) -> tuple[list[RuledTable], list[Word]]:
    """The tables, and the words outside them."""
    across, down = _joined(across), _joined(down)
    tables = []
    if (len(across) + len(down)) * len(down) <= MAX_CROSSINGS:
        for lattice in sorted(_lattices(across, down), key=lambda lattice: lattice.ys[-1] - lattice.ys[0]):
            grid = lattice.fill([word for word in words if lattice.holds(word)], place)
            if _is_table(grid):
                tables.append(RuledTable(grid, lattice.xs, lattice.ys[0], lattice.ys[-1]))
                words = [word for word in words if not lattice.holds(word)]
    return sorted(tables, key=lambda table: table.top), words


def _snapped(positions: Iterable[float], distance: float) -> list[float]:
    kept: list[float] = []
    for position in sorted(positions):
        if not kept or position - kept[-1] > distance:
            kept.append(position)
    return kept


def _joined(rules: list[Rule]) -> list[Rule]:
    """Many programs draw a border cell by cell."""
    levels = _snapped((rule.at for rule in rules), SNAP)
    joined: list[Rule] = []
    for rule in sorted(rule._replace(at=levels[bisect(levels, rule.at) - 1]) for rule in rules):
        if joined and joined[-1].at == rule.at and rule.start <= joined[-1].end + SNAP:
            joined[-1] = joined[-1]._replace(end=max(rule.end, joined[-1].end))
        else:
            joined.append(rule)
    return joined


def _lattices(across: list[Rule], down: list[Rule]) -> Iterator["Lattice"]:
    groups: list[tuple[set[Rule], list[Rule]]] = []
    across = across + list(_lids([upright for upright in down if not _crossed(upright, across)]))
    for upright in down:
        crossed = _crossed(upright, across)
        touching = [group for group in groups if group[0] & crossed]
        groups = [group for group in groups if not group[0] & crossed]
        if crossed:
            uprights = [upright, *(rule for group in touching for rule in group[1])]
            groups.append((crossed.union(*(group[0] for group in touching)), uprights))
    lattices = (Lattice(list(rules), uprights) for rules, uprights in groups)
    return (lattice for lattice in lattices if len(lattice.xs) > 2 and len(lattice.ys) > 1)


def _crossed(upright: Rule, across: list[Rule]) -> set[Rule]:
    return {rule for rule in across if rule.covers(upright.at, SNAP) and upright.covers(rule.at, SNAP)}


def _lids(uprights: list[Rule]) -> Iterator[Rule]:
    """On its middle pages, a table may have only the rules between its columns."""
    for start, group in groupby(sorted(uprights, key=lambda rule: rule.start), lambda rule: rule.start):
        xs = [rule.at for rule in group]
        yield Rule(start, min(xs), max(xs))


class Lattice:
    """Rules that touch. Their ends close the sides that a table leaves open."""

    def __init__(self, across: list[Rule], down: list[Rule]) -> None:
        self.xs = _borders(down, across)
        self.ys = _borders(across, down)
        self._across = across
        self._down = down

    def holds(self, word: Word) -> bool:
        return self.xs[0] < _centre(word) < self.xs[-1] and self.ys[0] < word.middle < self.ys[-1]

    def fill(self, words: list[Word], place: str) -> list[Row]:
        self._rule_stacked_figures(words)
        grid: list[Row] = []
        contents: dict[Cell, list[Word]] = defaultdict(list)
        for (top, bottom), row_words in zip(pairwise(self.ys), self._by_row(words), strict=True):
            uprights = self._uprights((top + bottom) / 2, row_words)
            ceiling = [rule for rule in self._across if top <= rule.at < bottom]
            row: Row = []
            for column, (left, right) in enumerate(pairwise(self.xs)):
                if row and not uprights[column]:
                    row.append(row[-1])
                elif grid and not any(rule.covers((left + right) / 2) for rule in ceiling):
                    row.append(grid[-1][column])
                else:
                    row.append(Cell("", place))
            for word in row_words:
                contents[row[self._column(word)]].append(word)
            if not grid or row != grid[-1]:
                grid.append(row)
        for cell, cell_words in contents.items():
            lines = top_down(cell_words, place)
            cell.text = join_lines(line.text for line in lines)
            cell.is_header = all(line.bold for line in lines)
        return grid

    def _column(self, word: Word) -> int:
        return bisect(self.xs, _centre(word)) - 1

    def _by_row(self, words: list[Word]) -> list[list[Word]]:
        rows: list[list[Word]] = [[] for _ in self.ys[1:]]
        for word in words:
            rows[bisect(self.ys, word.middle) - 1].append(word)
        return rows

    def _uprights(self, y: float, words: list[Word]) -> list[bool]:
        """Whether each column has a left border. Some tables rule their columns in the header only."""
        present = {bisect(self.xs, rule.at) - 1 for rule in self._down if rule.covers(y)}
        drawn = [column in present for column in range(len(self.xs) - 1)]
        if not any(drawn[1:]):
            pieces = [piece for line in top_down(words, "") for piece in line.pieces()]
            spans = {(self._column(piece.words[0]), self._column(piece.words[-1])) for piece in pieces}
            if len(spans) > 1 and all(first == last for first, last in spans):
                return [True] * len(drawn)
        return drawn

    def _rule_stacked_figures(self, words: list[Word]) -> None:
        """Some tables have no rules between their rows. A stack of figures shows where the rows are."""
        for row_words in self._by_row(words):
            columns = groupby(sorted(row_words, key=self._column), self._column)
            stacks = [top_down(column, "") for _, column in columns]
            figures = max(map(_figures, stacks), key=len, default=[])
            as_tall = sum(len(stack) >= len(figures) for stack in stacks)
            if len(figures) > 1 and as_tall >= (2 if len(figures) > 2 else max(2, len(stacks))):
                highest = min(stack[0].baseline for stack in stacks)
                tops = (line.baseline - line.size for line in figures)
                self._across += (Rule(top, self.xs[0], self.xs[-1]) for top in tops if top > highest - SNAP)
        self.ys = _borders(self._across, self._down)


def _figures(stack: list[Line]) -> list[Line]:
    """The lines that are figures, if most are."""
    figures = [line for line in stack if FIGURE.fullmatch(line.text)]
    return figures if len(figures) > 0.6 * len(stack) else []


def _centre(word: Word) -> float:
    return (word.left + word.right) / 2


def _borders(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    ends = (min(rule.start for rule in crossing), max(rule.end for rule in crossing))
    return _snapped([*ends, *(rule.at for rule in rules)], NARROWEST_CELL)


def _is_table(grid: list[Row]) -> bool:
    """Not a chart's gridlines, nor a frame round prose."""
    rows = [[cell for cell in dict.fromkeys(row) if cell.text] for row in grid]
    if max(map(len, rows)) < 2:
        return False
    filled = sum(bool(cell.text) for row in grid for cell in row)
    return (
        filled >= MIN_FILLED * len(grid[0]) * sum(map(bool, rows))
        and median(min(len(cell.text) for cell in row) for row in rows if row) < PROSE_CELL
    )
