"""Which columns a column might refer to, by names first and then by values. `joins` checks each."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from scouting.clues import ANCESTORS, CLASSES, VAGUE, Clue, aliases, nouns, role_holders
from scouting.keys import Key
from scouting.names import subject, tails
from scouting.sample import TableSample

RIVALS = 6  # the most columns that are tried for one clue
PROBES = 40  # values of each column that are sought in all keys
CHANCE = 1e-4  # numbers join by value alone when their overlap is less likely than this
SPARSE = 0.5  # numbers that fill less of their span than this are no row numbers
COVERED = 0.25  # a reference uses at least this share of the keys that it could
ROOT_LETTERS = 4
SERIAL_ROWS = 30  # from here on, two row counts are seldom equal by chance
PLURAL = re.compile(r"[^su]s$", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    right: Key
    clue: Clue


class Index:
    """Finds a column's candidates without comparing every pair of columns."""

    def __init__(self, keys: list[Key]) -> None:
        self.aliases = {table: aliases(table.name) for table in {key.table for key in keys}}
        self.subjects = {"".join(subject(table.name)) for table in self.aliases}
        self.row_counts = Counter(table.rows for table in self.aliases)
        self.standing = {key: self.standing_of(key, place) for place, key in enumerate(keys)}
        self.own_ids = dict.fromkeys(filter(self.is_own_id, keys))
        self.probes = {value for key in keys for value in islice(key.counts, PROBES)}
        self.by_alias: dict[str, list[Candidate]] = defaultdict(list)
        self.by_name: dict[str, list[Key]] = defaultdict(list)
        self.by_value: dict[object, list[Key]] = defaultdict(list)
        for key in sorted(keys, key=self.standing.__getitem__, reverse=True):
            if not key.is_list:
                self.add(key)

    def add(self, key: Key) -> None:
        self.by_name["".join(key.says.words)].append(key)
        if not key.identifies or key.is_time:
            return
        is_own_id, is_telling = key in self.own_ids, not key.is_number or key.density() < SPARSE
        if is_own_id or is_telling:
            for alias, clue in self.aliases[key.table].items():
                self.by_alias[alias].append(Candidate(key, clue))
        if is_own_id and key.says.is_id and not VAGUE.issuperset(key.says.stem):
            self.by_alias["".join(key.says.stem)].append(Candidate(key, Clue.PART_OF_TABLE_NAME))
        if is_telling and (is_own_id or not key.is_number):
            for value in self.probes.intersection(key.counts):
                self.by_value[value].append(key)

    def names_own_table(self, key: Key) -> int:
        """How closely, as a `Clue`; zero for not at all."""
        noun = "".join(key.says.stem)
        return self.aliases[key.table].get(noun, int(len(noun) > 2 and noun in subject(key.table.name)))

    def standing_of(self, key: Key, place: int) -> tuple[int, ...]:
        """Of two columns that hold the same things, the one that stands higher is referred to."""
        is_first = key.column is key.table.columns[0]
        return key.identifies, self.names_own_table(key), key.column.profile.distinct, is_first, -place

    def is_own_id(self, key: Key) -> bool:
        """Whether the column identifies its own table's rows, and not another's."""
        if not key.identifies:
            return False
        if key.says.is_id and (not key.says.stem or self.names_own_table(key)):
            return True
        leads = [key.column] == (key.table.primary_key or key.table.columns[:1])
        return leads and bool(self.names_own_table(key) or "".join(key.says.stem) not in self.subjects)

    def candidates(self, left: Key) -> list[Candidate]:
        """The strongest clues first."""
        by_names = self.by_table_name, self.by_root, self.by_column_name, self.by_role
        rules = *by_names, self.by_values, self.by_row_numbers
        found = [
            candidate for rule in rules for candidate in rule(left) if self.may_join(left, candidate.right)
        ]
        return sorted(found, key=lambda candidate: -candidate.clue)

    def may_join(self, left: Key, right: Key) -> bool:
        if left.table is right.table:  # a table's second id, unique and never null, refers to nothing
            return right in self.own_ids and not (left.identifies and not left.column.profile.nulls)
        return (
            left.table.name not in right.table.profile.parts
            and right.table.name not in left.table.profile.parts
        )

    def by_table_name(self, left: Key) -> Iterator[Candidate]:
        for noun in nouns(left.says):
            for candidate in sorted(self.by_alias.get(noun, ()), key=lambda c: -c.clue)[:RIVALS]:
                is_owner = left in self.own_ids and self.names_own_table(left) >= candidate.clue
                if not is_owner and not (left.is_number and coincides(left, noun, candidate)):
                    yield candidate

    def by_root(self, left: Key) -> Iterator[Candidate]:
        """A word that a table's name grows from, as print is of printers, on a column of just its ids."""
        roots = [word for word in left.says.words if len(word) >= ROOT_LETTERS]
        for right in self.own_ids if left.is_number and not left.identifies and len(left.counts) > 1 else ():
            grown = any("".join(subject(right.table.name)).startswith(root) for root in roots)
            if grown and right.table is not left.table and left.counts.keys() == right.counts.keys():
                yield Candidate(right, Clue.ROLE)

    def by_column_name(self, left: Key) -> Iterator[Candidate]:
        is_vague = VAGUE.issuperset(left.says.stem)
        if is_vague and (left.is_number or len(left.counts) < 3):
            return
        for right in self.by_name["".join(left.says.words)][:RIVALS]:
            if self.standing[right] <= self.standing[left] and not left.is_list:
                is_subset = left.identifies and right.column.profile.distinct > left.column.profile.distinct
                if is_subset and left.says.is_id and not is_vague:  # returns that name some of the orders
                    yield Candidate(right, Clue.SHARED_NAME)
                continue
            refers = right in self.own_ids and not (left.identifies or left.is_time)
            if not is_vague and (left.says.is_id or self.names_own_table(right) or refers):
                if right.identifies:
                    yield Candidate(right, Clue.KEY_NAME)
                elif len(right.counts) > 2 and not same_columns(left.table, right.table):
                    yield Candidate(right, Clue.SHARED_NAME)
            elif right in self.own_ids if left.is_time else right.identifies and not left.is_number:
                yield Candidate(right, Clue.VALUES)

    def by_role(self, left: Key) -> Iterator[Candidate]:
        """A manager is an employee, and a parent is a row of the same table."""
        if left in self.own_ids or not self.subjects.isdisjoint(tails(left.says.stem)):
            return
        if not ANCESTORS.isdisjoint(tails(left.says.stem)):
            yield from (Candidate(key, Clue.ROLE) for key in self.own_ids if key.table is left.table)
        for holders in role_holders(left.says):
            if keys := [
                key for key in self.own_ids if not holders.isdisjoint(tails(subject(key.table.name)))
            ]:
                yield from (Candidate(key, Clue.ROLE) for key in keys[:RIVALS])
                return

    def by_values(self, left: Key) -> Iterator[Candidate]:
        """Texts, or numbers so scattered that they would not coincide."""
        if left.is_time or len(left.counts) < 3:
            return
        shared = islice(filter(self.by_value.__contains__, islice(left.counts, PROBES)), RIVALS)
        holders = (self.by_value[value] for value in shared if len(str(value)) > 1)
        for right in dict.fromkeys(key for keys in holders if len(keys) <= RIVALS for key in keys):
            if right is left or (left.identifies and self.standing[right] < self.standing[left]):
                continue
            expected = len(left.counts) * right.table.size / right.table.rows
            is_likely = len(left.counts.keys() & right.counts.keys()) >= expected / 2
            if is_likely and (not left.is_number or right.density() ** len(left.counts) < CHANCE):
                yield Candidate(right, Clue.VALUES)

    def by_row_numbers(self, left: Key) -> Iterator[Candidate]:
        """One table split by columns: two tables with related names, and a length that no third has."""
        rows = left.table.rows
        if left not in self.own_ids or rows < SERIAL_ROWS or rows % 10 == 0 or self.row_counts[rows] != 2:
            return
        for right in self.own_ids:
            if (
                right.table.rows == rows
                and left.says.is_id
                and right.says.is_id
                and self.standing[right] > self.standing[left]
                and subject(left.table.name)[:1] == subject(right.table.name)[:1]
                and not same_columns(left.table, right.table)
            ):
                yield Candidate(right, Clue.SAME_ROW_NUMBERS)


def coincides(left: Key, noun: str, candidate: Candidate) -> bool:
    """Whether numbers that are named like a table are something else, since small numbers always match."""
    if noun in CLASSES and candidate.clue < Clue.TABLE_NAME and noun != "".join(left.says.stem):
        return True  # product_type_id is no payment_type
    if left.says.is_id or left.is_list:
        return False
    if candidate.clue == Clue.ABBREVIATED_TABLE_NAME or PLURAL.search(left.column.name):
        return True  # a school's `students` is a count
    reachable = min(left.column.known, candidate.right.column.profile.distinct)
    return candidate.right.density() >= SPARSE and len(left.counts) < COVERED * reachable  # a film's `rating`


def same_columns(one: TableSample, other: TableSample) -> bool:
    return one.named.keys() == other.named.keys()
