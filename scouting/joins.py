"""Joins: the declared ones, and for each other column the best candidate that its values bear out."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from scouting.briefing import Cardinality, Join
from scouting.candidates import Candidate, Clue, Index
from scouting.keys import Key, Overlap, overlap
from scouting.names import subject
from scouting.profiles import TableProfile
from scouting.sample import ColumnSample, TableSample, sampled
from scouting.spelling import identifier, identifiers, literal

# The share of values that must match: the less the names say, the more the values must.
NAMED_ID_SHARE, NAMED_SHARE, UNNAMED_SHARE = 0.3, 0.7, 0.9
CARDINALITIES: dict[tuple[bool, bool], Cardinality] = {
    (True, True): "one-to-one",
    (True, False): "one-to-many",
    (False, True): "many-to-one",
    (False, False): "many-to-many",
}


def find_joins(database: Path, tables: list[TableProfile]) -> list[Join]:
    """The joins alone, as `scout` would report them."""
    with sampled(database, tables) as samples:
        return joins_among(samples)


def joins_among(tables: list[TableSample]) -> list[Join]:
    keys = {column: Key(column) for table in tables for column in table.columns}
    joins = list(declared_joins(tables, keys))
    settled = {(join.left_table, join.left_column) for join in joins}
    linked = {
        frozenset([(join.left_table, join.left_column), (join.right_table, join.right_column)])
        for join in joins
    }
    joinable = [key for key in keys.values() if key.is_joinable]
    index = Index(joinable)
    chosen = [
        (left, *best)
        for left in joinable
        if place(left) not in settled and (best := best_candidate(left, index))
    ]
    related = {frozenset([join.left_table, join.right_table]) for join in joins}
    for left, candidate, shared in sorted(
        chosen, key=lambda choice: (-choice[1].clue, not choice[0].says.is_id)
    ):
        right = candidate.right
        columns, pair = frozenset([place(left), place(right)]), frozenset([left.table.name, right.table.name])
        is_copy = candidate.clue <= Clue.VALUES and (left.is_unique or left.says.words == right.says.words)
        if columns not in linked and not (is_copy and pair in related and not left.says.is_id):
            linked.add(columns)
            related.add(pair)
            joins.append(measured(left, right, shared, candidate.clue.name.lower().replace("_", " ")))
    return joins


def place(key: Key) -> tuple[str, str]:
    return key.table.name, key.column.name


def best_candidate(left: Key, index: Index) -> tuple[Candidate, Overlap] | None:
    for clue, rivals in groupby(index.candidates(left), key=lambda candidate: candidate.clue):
        named = clue > Clue.ROLE or clue == Clue.SHARED_NAME
        needed = (
            UNNAMED_SHARE
            if not named
            else NAMED_ID_SHARE
            if left.says.is_id and clue >= Clue.KEY_NAME
            else NAMED_SHARE
        )
        tried = [(candidate, overlap(left, candidate.right)) for candidate in rivals]
        if passed := [(candidate, shared) for candidate, shared in tried if shared.share >= needed]:
            return max(passed, key=lambda pair: fit(left, pair[0].right, pair[1]))
    return None


def fit(left: Key, right: Key, shared: Overlap) -> tuple[float, ...]:
    """Among equal clues: the most matches, then the most alike names, then the fewest unused keys."""
    ours = {*left.says.words, *subject(left.table.name)}
    alike = len(ours & {*right.says.words, *subject(right.table.name)})
    return round(shared.share, 2), alike, -right.column.profile.distinct


def declared_joins(tables: list[TableSample], keys: dict[ColumnSample, Key]) -> Iterator[Join]:
    """Foreign keys whose both ends exist. A key of several columns gives a join for each."""
    named = {table.name.lower(): table for table in tables}
    for table in tables:
        constraints: dict[int, list[tuple[ColumnSample, ColumnSample]]] = defaultdict(list)
        for number, position, target, source, to, *_ in table.pragma("foreign_key_list"):
            if parent := named.get(target.lower()):
                implied = parent.primary_key[position] if position < len(parent.primary_key) else None
                left, right = table.named.get(source.lower()), parent.named.get(to.lower()) if to else implied
                constraints[number] += [(left, right)] if left and right else []
        for pairs in dict.fromkeys(map(tuple, constraints.values())):
            for left, right in pairs:
                join = measured(keys[left], keys[right], overlap(keys[left], keys[right]), "declared")
                join.declared = True
                if len(pairs) > 1:
                    join.warning = (
                        f"multiplies rows unless joined on all of {identifiers(c.name for c, _ in pairs)}"
                    )
                yield join


def measured(left: Key, right: Key, shared: Overlap, reason: str) -> Join:
    checks = [key.is_unique and key.column.is_unique() for key in (left, right)]
    left_once, right_once = (
        check is not False or not key.counts for check, key in zip(checks, (left, right), strict=True)
    )
    warnings = []
    if left.is_list:
        warnings.append(f"join through json_each({identifier(left.column.name)}), a row for each item")
    if not right_once:
        most = max(right.counts.values())
        rows = "several" if right.table.sampled else f"up to {most}"
        warnings.append(f"multiplies rows: {identifier(right.table.name)} has {rows} rows for one value")
    if shared.respelt:
        remedy = "CAST(... AS INTEGER)" if left.is_number else "lower(trim(...))"
        warnings.append(f"{' against '.join(map(literal, shared.respelt))}: compare with {remedy}")
    return Join(
        left_table=left.table.name,
        left_column=left.column.name,
        right_table=right.table.name,
        right_column=right.column.name,
        cardinality=CARDINALITIES[left_once, right_once],
        matched=shared.rows,
        evidence=f"{reason}; {shared.found} of {shared.tried} values match",
        sampled=left.table.sampled or shared.tried < len(left.counts) - ("" in left.counts) or None in checks,
        warning="; ".join(warnings) or None,
    )
