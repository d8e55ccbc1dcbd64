"""Tables and columns that are easily taken for each other, and how they differ."""

import heapq
import math
import re
from collections.abc import Iterator
from operator import eq

from scouting.briefing import Finding, Join
from scouting.dates import is_time
from scouting.names import subject
from scouting.notation.names import identifier, identifiers
from scouting.sample import ColumnSample, TableSample
from scouting.spelling import literal, percent

ALIKE, ALIKE_IF_NAMED_ALIKE = 0.8, 0.5  # shares of two tables' column names
NEIGHBOURS = 30  # how far back in its table a column's twin is sought
GLANCE = 12  # rows that are compared before all are
MOSTLY = 0.6
ROUNDING = 0.005
LISTED = 4
COPY = re.compile(
    r"(?<![a-z])(old|new|backup|bak|copy|archived?|draft|final|legacy|raw|clean|staging|v\d+)(?![a-z])|旧|副本|备份",
    re.IGNORECASE,
)


def alike_tables(table: TableSample, tables: list[TableSample]) -> Iterator[Finding]:
    """The nearest two. Tables that a view stacks are known to be alike, unless one seems to be a copy."""
    stacked = {
        name
        for view in tables
        if table.name in view.profile.parts
        for name in (view.name, *view.profile.parts)
        if name == view.name or not (COPY.search(name) or COPY.search(table.name))
    }
    others = [other for other in tables if other is not table and other.name not in stacked]
    scored = [(likeness(table, other), other) for other in others if other.name not in table.profile.parts]
    for score, other in heapq.nlargest(2, scored, key=lambda pair: pair[0]):
        if score:
            shared = [name for name in table.named if name in other.named]
            unlike = "; ".join(differences(table, other, shared))
            yield Finding(
                kind="look-alike",
                claim=f"looks like {identifier(other.name)}, which has {unlike}",
                evidence=f"{len(shared)} column names in common",
            )


def likeness(one: TableSample, other: TableSample) -> float:
    shared = len(one.named.keys() & other.named.keys())
    share = shared / (len(one.named) + len(other.named) - shared)
    if share < ALIKE_IF_NAMED_ALIKE or shared < 2:
        return 0
    ours, theirs = ({word for word in subject(table.name) if not word.isdigit()} for table in (one, other))
    if ours <= theirs or theirs <= ours:
        return 1 + share
    return share if share >= ALIKE and shared > 3 else 0


def differences(table: TableSample, other: TableSample, shared: list[str]) -> Iterator[str]:
    if table.sampled or other.sampled:
        yield f"{other.rows} rows"
    else:
        ours = set(zip(*(table.named[name].cells for name in shared), strict=True))
        common = sum(row in ours for row in zip(*(other.named[name].cells for name in shared), strict=True))
        yield f"{other.rows} rows, {'all' if common == other.rows else common or 'none'} of them also here"
    for label, one, another in (("also", other, table), ("no", table, other)):
        if names := [column.name for name, column in one.named.items() if name not in another.named]:
            yield f"{label} {identifiers(names[:LISTED])}{', ...' * (len(names) > LISTED)}"
    for name in shared:
        here, there = table.named[name].profile, other.named[name].profile
        differs = (here.minimum, here.maximum) != (there.minimum, there.maximum)
        if differs and there.minimum is not None and there.maximum is not None and is_time(other.named[name]):
            yield f"{identifier(there.name)} {literal(there.minimum)} to {literal(there.maximum)}"
            return


def alike_columns(table: TableSample) -> Iterator[tuple[str, Finding]]:
    """Each column that mostly copies an earlier one, or is a multiple of it."""
    varied = [c for c in table.columns if len(c.counts) > 4 and max(c.counts.values()) < c.known / 2]
    for place, column in enumerate(varied):
        for earlier in varied[max(place - NEIGHBOURS, 0) : place]:
            if claim := copy_of(column, earlier) or multiple_of(column, earlier):
                yield column.name, table.finding("look-alike", claim, f"{table.size} rows compared")
                break


def copy_of(column: ColumnSample, other: ColumnSample) -> str | None:
    if sum(map(eq, column.cells[:GLANCE], other.cells)) * 3 < min(GLANCE, len(column.cells)):
        return None
    same = sum(
        ours == theirs for ours, theirs in zip(column.cells, other.cells, strict=True) if ours is not None
    )
    share = same / max(column.known, other.known)
    return f"equals {identifier(other.name)} in {percent(share)} of rows" if share > MOSTLY else None


def multiple_of(column: ColumnSample, other: ColumnSample) -> str | None:
    if not (column.is_measure and other.is_measure and set(column.says.words) & set(other.says.words)):
        return None
    ratios = (
        ours / theirs for ours, theirs in zip(column.cells, other.cells, strict=True) if ours and theirs
    )
    first = next(ratios, None)
    agreeing = 0
    for ratio in ratios:
        if first is None or not math.isclose(ratio, first, rel_tol=ROUNDING):
            return None
        agreeing += 1
    return f"about {first:.3g} times {identifier(other.name)}" if agreeing > 3 else None


def alike_across(join: Join, left: TableSample, right: TableSample) -> Iterator[tuple[str, Finding]]:
    """Measures with the same name on both sides of a join, such as a list price and the price paid."""
    names = [
        name
        for name, c in left.named.items()
        if c.is_measure and name in right.named and c.name != join.left_column
    ]
    if not names or left is right or not join.cardinality.endswith("one"):
        return
    row_of = {
        value: row
        for row, value in enumerate(right.named[join.right_column.lower()].cells)
        if value is not None
    }
    pairs = [
        (row, row_of[v]) for row, v in enumerate(left.named[join.left_column.lower()].cells) if v in row_of
    ]
    for name in names[:LISTED]:
        ours, theirs = left.named[name], right.named[name]
        if differing := sum(ours.cells[row] != theirs.cells[partner] for row, partner in pairs):
            twin = f"{identifier(right.name)}.{identifier(theirs.name)}"
            claim = f"differs from {twin} in {percent(differing / len(pairs))} of joined rows"
            sampled = left.sampled or right.sampled
            yield (
                ours.name,
                Finding(
                    kind="look-alike", claim=claim, evidence=f"{len(pairs)} rows compared", sampled=sampled
                ),
            )
