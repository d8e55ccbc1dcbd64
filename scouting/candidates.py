"""Which columns a column might refer to, by names first and then by values. `joins` checks each."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

from scouting.keys import Key
from scouting.names import Words, lexicon, subject, tails, words
from scouting.sample import TableSample

RIVALS = 6  # the most columns that are tried for one clue
CHANCE = 1e-4  # numbers join by value alone when their overlap is less likely than this
SERIAL_ROWS = 30  # from here on, two row counts are seldom equal by chance
DIRECTIONS = lexicon("from to src dst source target origin dest destination home away a b")
VAGUE = lexicon("name title label type value description text index row unnamed column rank 名 称")
STAFF = "employee emp staff worker agent teacher faculty instructor professor doctor physician 员工 职工 教师"
PEOPLE = "user person member customer client account player student 用户 客户 会员 学生"
BOSSES = "manager mgr supervisor boss reportto head lead leader mentor advisor chair 上级 经理 主管 负责人"
AGENTS = "rep representative salesperson assignee assignedto approver cashier clerk operator 经办人 审批人"
ACTORS = (
    "by author owner creator editor reviewer reporter sender receiver recipient buyer seller follower "
    "followee friend winner loser captain host guest payer payee 创建人 作者 买家 卖家"
)
ANCESTORS = "parent prev previous next predecessor successor replyto 父 父级 上级"


def terms(text: str) -> frozenset[str]:
    return frozenset("".join(words(term)) for term in text.split())


ROLES = [
    (terms(f"{BOSSES} {AGENTS}"), terms(STAFF)),
    (terms(f"{BOSSES} {AGENTS} {ACTORS}"), terms(f"{STAFF} {PEOPLE}")),
]
HIERARCHY = terms(ANCESTORS)


class Clue(IntEnum):
    """Why two columns might join, weakest first."""

    SHARED_NAME = 1
    SAME_ROW_NUMBERS = 2
    VALUES = 3
    ROLE = 4
    ABBREVIATED_TABLE_NAME = 5
    PART_OF_TABLE_NAME = 6
    KEY_NAME = 7
    TABLE_NAME = 8


@dataclass(frozen=True)
class Candidate:
    right: Key
    clue: Clue


def aliases(table: str) -> dict[str, Clue]:
    """What a column that refers to `table` may call it."""
    parts = tuple(word for word in subject(table) if not word.isdigit()) or subject(table)
    whole = "".join(parts)
    short = [whole[:end] for end in range(3 if whole.isascii() else 2, len(whole))]
    short += [whole[start:] for start in range(3, len(whole) - 3)]  # hero, of superhero
    short += ["".join(word[0] for word in parts)] * (len(parts) > 2)
    leading = {"".join(parts[:end]) for end in range(1, len(parts))}  # customer_orders holds no customers
    return (
        {alias: Clue.ABBREVIATED_TABLE_NAME for alias in short if alias not in leading}
        | dict.fromkeys(tails(parts), Clue.PART_OF_TABLE_NAME)
        | {"".join(subject(table)): Clue.TABLE_NAME}
    )


def nouns(key: Key) -> list[str]:
    """What the column may be naming, the most exact first."""
    stem: Words = key.says.stem
    numbered = tuple(word for word in key.says.words if word in stem or word.isdigit())
    return tails(numbered)[:1] + tails(stem) + (tails(stem[:-1]) if stem and stem[-1] in DIRECTIONS else [])


class Index:
    """Finds a column's candidates without comparing every pair of columns."""

    def __init__(self, keys: list[Key]) -> None:
        self.aliases = {table: aliases(table.name) for table in {key.table for key in keys}}
        self.subjects = {"".join(subject(table.name)) for table in self.aliases}
        self.standing = {key: self.standing_of(key, place) for place, key in enumerate(keys)}
        self.own_ids = {key: None for key in keys if self.is_own_id(key)}
        self.row_counts = Counter(table.rows for table in self.aliases)
        self.by_alias: dict[str, list[Candidate]] = defaultdict(list)
        self.by_name: dict[str, list[Key]] = defaultdict(list)
        self.by_value: dict[object, list[Key]] = defaultdict(list)
        for key in sorted(keys, key=self.standing.__getitem__, reverse=True):
            self.add(key)

    def add(self, key: Key) -> None:
        if key.is_list:
            return
        self.by_name["".join(key.says.words)].append(key)
        if not key.identifies or key.is_time:
            return
        is_own_id, is_telling = key in self.own_ids, not key.is_number or key.density() < 0.5
        if is_own_id or (
            is_telling and (key.says.is_id or not key.column.is_measure or self.names_own_table(key))
        ):
            for alias, clue in self.aliases[key.table].items():
                self.by_alias[alias].append(Candidate(key, clue))
        if is_own_id and key.says.is_id and key.says.stem and not VAGUE.issuperset(key.says.stem):
            self.by_alias["".join(key.says.stem)].append(Candidate(key, Clue.PART_OF_TABLE_NAME))
        if is_telling and (is_own_id or not key.is_number):
            for value in key.counts:
                self.by_value[value].append(key)

    def names_own_table(self, key: Key) -> int:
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
        return leads and "".join(key.says.stem) not in self.subjects - {"".join(subject(key.table.name))}

    def candidates(self, left: Key) -> list[Candidate]:
        """The strongest clues first."""
        found = [*self.by_table_name(left), *self.by_column_name(left), *self.by_role(left)]
        found += [*self.by_values(left), *self.by_row_numbers(left)]
        return sorted((c for c in found if may_join(left, c.right)), key=lambda c: -c.clue)

    def by_table_name(self, left: Key) -> Iterator[Candidate]:
        for noun in dict.fromkeys(nouns(left)):
            for candidate in sorted(self.by_alias.get(noun, ()), key=lambda c: -c.clue)[:RIVALS]:
                guessed = candidate.clue == Clue.ABBREVIATED_TABLE_NAME or noun in VAGUE
                if guessed and left.is_number and not left.says.is_id:
                    continue
                if left in self.own_ids and self.names_own_table(left) >= candidate.clue:
                    continue
                if candidate.right.table is left.table and noun == "".join(left.says.words[:-1]):
                    continue  # orders.order_number is a second id, and no reference to orders.id
                yield candidate

    def by_column_name(self, left: Key) -> Iterator[Candidate]:
        if VAGUE.issuperset(left.says.stem) and left.is_number:
            return
        for right in self.by_name["".join(left.says.words)][:RIVALS]:
            if self.standing[right] <= self.standing[left] and not left.is_list:
                break
            is_named = left.says.is_id or self.names_own_table(right)
            if right.identifies and (is_named or not left.is_number or left.is_time):
                if not left.is_time or right in self.own_ids:
                    yield Candidate(right, Clue.KEY_NAME if is_named else Clue.VALUES)
            elif is_named and len(right.counts) > 2 and not same_columns(left.table, right.table):
                yield Candidate(right, Clue.SHARED_NAME)

    def by_role(self, left: Key) -> Iterator[Candidate]:
        """A manager is an employee, and a parent is a row of the same table."""
        said = {*tails(left.says.stem), "".join(left.says.stem)}
        if left in self.own_ids or not said.isdisjoint(self.subjects):
            return
        if not said.isdisjoint(HIERARCHY):
            yield from (Candidate(key, Clue.ROLE) for key in self.own_ids if key.table is left.table)
        for roles, holders in ROLES:
            if said.isdisjoint(roles):
                continue
            keys = [key for key in self.own_ids if not holders.isdisjoint(tails(subject(key.table.name)))]
            yield from (Candidate(key, Clue.ROLE) for key in keys[:RIVALS])
            if keys:
                return

    def by_values(self, left: Key) -> Iterator[Candidate]:
        """Texts, or numbers so scattered that they would not coincide."""
        if left.is_time or len(left.counts) < 2:
            return
        shared = islice(filter(self.by_value.__contains__, left.counts), RIVALS)
        holders = (self.by_value[value] for value in shared if len(str(value)) > 1)
        for right in dict.fromkeys(key for keys in holders if len(keys) <= RIVALS for key in keys):
            if left.identifies and (right.table is left.table or self.standing[right] < self.standing[left]):
                continue
            if right.density() ** len(left.counts) < CHANCE if left.is_number else len(left.counts) > 2:
                yield Candidate(right, Clue.VALUES)

    def by_row_numbers(self, left: Key) -> Iterator[Candidate]:
        """One table split by columns: two tables with related names, and a length that no third has."""
        rows = left.table.rows
        if left not in self.own_ids or rows < SERIAL_ROWS or rows % 10 == 0 or self.row_counts[rows] != 2:
            return
        for right in self.own_ids:
            if right.table.rows != rows or self.standing[right] <= self.standing[left]:
                continue
            related = set(tails(subject(left.table.name)[:2][::-1])) & set(
                tails(subject(right.table.name)[:2][::-1])
            )
            if related and left.says.is_id and right.says.is_id and not same_columns(left.table, right.table):
                yield Candidate(right, Clue.SAME_ROW_NUMBERS)


def same_columns(one: TableSample, other: TableSample) -> bool:
    return one.named.keys() == other.named.keys()


def may_join(left: Key, right: Key) -> bool:
    stacked = left.table.name in right.table.profile.parts or right.table.name in left.table.profile.parts
    return left is not right and not stacked
