"""Joins: the declared ones, and for each other column the best candidate that its values bear out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from scouting.briefing import Cardinality, Join
from scouting.candidates import Index
from scouting.clues import Clue
from scouting.keys import Key, Overlap, overlap
from scouting.names import subject
from scouting.notation.names import identifier, identifiers
from scouting.profiles import TableProfile
from scouting.sample import ColumnSample, TableSample, sampled
from scouting.spelling import literal

# The share of values that must match: the less the names say, the more the values must.
NAMED_ID_SHARE, NAMED_SHARE, UNNAMED_SHARE = 0.3, 0.7, 0.9
CARDINALITIES: dict[tuple[bool, bool], Cardinality] = {
    (True, True): "one-to-one",
    (True, False): "one-to-many",
    (False, True): "many-to-one",
    (False, False): "many-to-many",
}


@dataclass(frozen=True)
class Link:
    left: Key
    right: Key
    shared: Overlap
    clue: Clue


def find_joins(database: Path, tables: list[TableProfile]) -> list[Join]:
    """The joins alone, as `scout` would report them."""
    with sampled(database, tables) as samples:
        return joins_among(samples)


def joins_among(tables: list[TableSample]) -> list[Join]:
    keys = {column: Key(column) for table in tables for column in table.columns}
    joins, links = [], []
    for pairs in foreign_keys(tables):
        for left, right in pairs:
            links.append(Link(keys[left], keys[right], overlap(keys[left], keys[right]), Clue.DECLARED))
            joins.append(measured(links[-1]))
            if len(pairs) > 1:
                together = identifiers(column.name for column, _ in pairs)
                joins[-1].warning = f"multiplies rows unless joined on all of {together}"
    declared = {link.left for link in links}
    joinable = [key for key in keys.values() if key.is_joinable]
    index = Index(joinable)
    links += filter(None, (best_link(key, index) for key in joinable if key not in declared))
    return joins + [measured(link) for link in without_echoes(links) if link.clue != Clue.DECLARED]


def foreign_keys(tables: list[TableSample]) -> Iterator[tuple[tuple[ColumnSample, ColumnSample], ...]]:
    """The column pairs of each declared key whose both ends exist."""
    named = {table.name.lower(): table for table in tables}
    for table in tables:
        constraints = defaultdict(list)
        for number, place, target, source, to, *_ in table.pragma("foreign_key_list"):
            if parent := named.get(target.lower()):
                implied = parent.primary_key[place] if place < len(parent.primary_key) else None
                left, right = table.named.get(source.lower()), parent.named.get(to.lower()) if to else implied
                if left and right:
                    constraints[number].append((left, right))
        yield from dict.fromkeys(map(tuple, constraints.values()))


def best_link(left: Key, index: Index) -> Link | None:
    """The strongest clue that the values bear out, unless telling values match elsewhere far better."""
    best = None
    for clue, rivals in groupby(index.candidates(left), key=lambda candidate: candidate.clue):
        if best and (best.shared.share >= UNNAMED_SHARE or clue != Clue.VALUES):
            continue
        tried = [Link(left, rival.right, overlap(left, rival.right), clue) for rival in rivals]
        passed = [link for link in tried if link.shared.share >= needed_share(left, clue)]
        best = max(passed, key=lambda link: fit(link, index), default=best)
    return best


def needed_share(left: Key, clue: Clue) -> float:
    if clue >= Clue.KEY_NAME and left.says.is_id:
        return NAMED_ID_SHARE
    return NAMED_SHARE if clue > Clue.ROLE or clue == Clue.SHARED_NAME else UNNAMED_SHARE


def fit(link: Link, index: Index) -> tuple[float, ...]:
    """Among equal clues: the most matches, a table's own id, the most alike names, the fewest unused keys."""
    ours, theirs = ({*key.says.words, *subject(key.table.name)} for key in (link.left, link.right))
    unused = link.right.column.profile.distinct - link.shared.found
    return round(link.shared.share, 2), link.right in index.own_ids, len(ours & theirs), -unused


def without_echoes(links: list[Link]) -> Iterator[Link]:
    """Drop a link seen from its other end, and a column that was merely copied between joined tables."""
    joined_columns, joined_tables = set(), set()
    for link in sorted(links, key=lambda link: (-link.clue, not link.left.says.is_id)):
        left, right = link.left, link.right
        columns, tables = frozenset([left, right]), frozenset([left.table, right.table])
        is_copy = link.clue <= Clue.VALUES and (left.is_unique or left.says.words == right.says.words)
        if columns not in joined_columns and not (
            is_copy and tables in joined_tables and not left.says.is_id
        ):
            joined_columns.add(columns)
            joined_tables.add(tables)
            yield link


def measured(link: Link) -> Join:
    left, right, shared = link.left, link.right, link.shared
    left_unique, right_unique = left.check_unique(), right.check_unique()
    reason = link.clue.name.lower().replace("_", " ")
    return Join(
        left_table=left.table.name,
        left_column=left.column.name,
        right_table=right.table.name,
        right_column=right.column.name,
        cardinality=CARDINALITIES[left_unique is not False, right_unique is not False],
        matched=shared.rows,
        declared=link.clue == Clue.DECLARED,
        evidence=f"{reason}; {shared.found} of {shared.tried} values match",
        sampled=shared.sampled or None in (left_unique, right_unique),
        warning="; ".join(warnings(link)) or None,
    )


def warnings(link: Link) -> Iterator[str]:
    left, right = link.left, link.right
    if left.is_list:
        yield f"join through json_each({identifier(left.column.name)}), a row for each item"
    if right.check_unique() is False:
        rows = "several" if right.table.sampled else f"up to {max(right.counts.values())}"
        yield f"multiplies rows: {identifier(right.table.name)} has {rows} rows for one value"
    if link.shared.respelt:
        remedy = "CAST(... AS INTEGER)" if left.is_number else "lower(trim(...))"
        yield f"{' against '.join(map(literal, link.shared.respelt))}: compare with {remedy}"
