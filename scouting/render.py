"""A briefing as text, within a token budget."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from scouting import lines
from scouting.briefing import Briefing, Table
from scouting.condensing import condensed
from scouting.notation.names import identifier, identifiers
from scouting.relevance import Match, rank
from scouting.tokens import count

JOINS = "Joins (many-to-one unless marked):"
OTHERS = "Other tables (see schema(table) or schema(search=words)): "
ALSO = "  Also: "
OUTLINES_SHARE = 0.5  # of the budget, the most that is held back for the columns of further tables
MOST_FOUND = 12
NAMES_SHARE = 0.25  # of the budget, the most that is held back for the other tables' names
SMALLEST_SHARE = 250  # tokens: the least that is worth spending on a table cut short
FAIR_SHARE = 3  # a table that is too long leaves room for this many tables, itself included

Meanings = Callable[[], Mapping[str, float]]
"""Gives what `rank` takes. It may be slow, so it is called only if the tables do not all fit."""


def render(briefing: Briefing, question: str, tokens: int, meanings: Meanings = dict) -> str:
    """Everything, if it fits. Else what the question touches in full, and the rest as room allows."""
    page = Page(briefing, tokens)
    if all(page.add(found.table, full(found)) for found in ranked(briefing, question)):
        return page.text()
    matches, page = ranked(briefing, question, meanings()), Page(briefing, tokens)
    touched = [found for found in matches if found.score] or affordable(briefing, matches, tokens)
    outlines = [cost([outline(found.table)]) for found in matches]
    for place, found in enumerate(touched):
        held = min(sum(outlines[place + 1 :]), int(tokens * OUTLINES_SHARE)) * (place >= FAIR_SHARE)
        room = page.room(found.table) - held
        block = full(found)
        waiting = sum(cost(full(later)) for later in touched[place + 1 : place + FAIR_SHARE])
        share = max(room // FAIR_SHARE, room - waiting, min(room, SMALLEST_SHARE))
        if cost(block) > share:
            block = abridged(found, share)
        if (place and share < SMALLEST_SHARE and block != full(found)) or not page.add(found.table, block):
            break
    page.outline(found.table for found in matches)
    return page.text([found.table for found in matches])


def ranked(briefing: Briefing, question: str, meanings: Mapping[str, float] | None = None) -> list[Match]:
    return [replace(found, table=condensed(found.table)) for found in rank(briefing, question, meanings)]


def search(briefing: Briefing, words: str, tokens: int, meanings: Mapping[str, float]) -> str:
    """The tables that match best, with their columns: the touched first, and fewer of a later table."""
    entries: list[str] = []
    for found in [found for found in ranked(briefing, words, meanings) if found.score][:MOST_FOUND]:
        names = sorted(
            (column.name for column in found.table.columns), key=lambda name: name not in found.columns
        )
        opening = f"{identifier(found.table.name)} ({found.table.rows} rows): "
        entries += listing(opening, names, cost([opening]) + tokens // (FAIR_SHARE + 2 * len(entries)))
    return "\n".join(within(entries, tokens)) or "No table matches; try other words, or schema()."


def affordable(briefing: Briefing, matches: list[Match], tokens: int) -> list[Match]:
    """With nothing to go by: the first tables, as long as all the others keep their columns' names."""
    if len(matches) <= FAIR_SHARE:
        return matches
    tokens -= cost([JOINS, OTHERS, *map(outline, briefing.entries), *map(lines.join_line, briefing.joins)])
    for place, found in enumerate(matches):
        tokens -= cost(full(found)) - cost([outline(found.table)])
        if tokens < 0:
            return matches[:place]
    return matches


def overview(briefing: Briefing, tokens: int) -> str:
    """Every table in brief: its size, its columns' names and its joins."""
    page = Page(briefing, tokens)
    if all(page.add(table, [outline(table)]) for table in briefing.entries):
        return page.text()
    page = Page(briefing, tokens, names_share=1)
    page.outline(briefing.entries)
    return page.text(briefing.entries)


def describe(briefing: Briefing, table: str) -> str:
    """All that is known of one table, with the evidence."""
    found = find(briefing, table)
    block = [lines.heading(found, everything=True)]
    block += [lines.column_line(found, column, everything=True) for column in found.columns]
    block += lines.remarks(found, everything=True)
    joins = [
        lines.join_line(j, everything=True)
        for j in briefing.joins
        if found.name in (j.left_table, j.right_table)
    ]
    return "\n".join([*block, "Joins:", *joins] if joins else block)


def find(briefing: Briefing, name: str) -> Table:
    folded = {table.name.casefold(): table for table in briefing.tables}
    exact = next((table for table in briefing.tables if table.name == name), None)
    if found := exact or folded.get(name.casefold()) or folded.get(name.strip(" \"'`[]").casefold()):
        return found
    nearest = [
        folded[near].name for near in difflib.get_close_matches(name.casefold(), folded, n=5, cutoff=0)
    ]
    raise LookupError(
        f"No table is named {name!r}." + f" The nearest: {identifiers(nearest)}." * bool(nearest)
    )


def cost(block: Iterable[str]) -> int:
    return sum(count(line) + 1 for line in block)


def full(found: Match) -> list[str]:
    table = found.table
    columns = [
        lines.column_line(table, column, found.columns.get(column.name, ())) for column in table.columns
    ]
    return [lines.heading(table), *columns, *lines.remarks(table)]


def abridged(found: Match, tokens: int) -> list[str]:
    """The table within `tokens`: the columns that matter most in full, then names, then a count."""
    table, touched = found.table, found.columns
    ordered = sorted(
        table.columns, key=lambda c: (not touched.get(c.name), c.name not in table.key, c.name not in touched)
    )
    names = [column.name for column in ordered]
    heading = lines.heading(table)
    tokens -= cost([heading])
    remarks = list(within(lines.remarks(table), tokens // 4))
    tokens -= cost(remarks)
    held = min(cost([ALSO + identifiers(names)]), tokens // 2)
    details = (lines.column_line(table, column, touched.get(column.name, ())) for column in ordered)
    shown = list(within(details, tokens - held))
    return [heading, *shown, *listing(ALSO, names[len(shown) :], tokens - cost(shown)), *remarks]


def within(block: Iterable[str], tokens: int) -> Iterator[str]:
    for line in block:
        tokens -= count(line) + 1
        if tokens < 0:
            return
        yield line


def outline(table: Table) -> str:
    columns = identifiers(column.name for column in table.columns)
    return f"{identifier(table.name)} ({table.rows} rows): {columns}"


def listing(opening: str, names: list[str], tokens: int) -> list[str]:
    """One line of as many names as fit and a count of the rest, or no line."""
    whole = opening + identifiers(names)
    if not names or cost([whole]) <= tokens:
        return [whole] if names else []
    shown = list(within(map(identifier, names), tokens - cost([f"{opening} and {len(names)} more"])))
    line = opening + (f"{', '.join(shown)} and " if shown else "") + f"{len(names) - len(shown)} more"
    return [line] if cost([line]) <= tokens else []


class Page:
    """Tables are added while they fit, each with its joins to the tables before it."""

    def __init__(self, briefing: Briefing, tokens: int, names_share: float = NAMES_SHARE) -> None:
        self.briefing, self.tokens = briefing, tokens
        self.most_held = int(tokens * names_share)
        self.unshown = {table.name: count(f", {identifier(table.name)}") for table in briefing.entries}
        self.blocks: list[str] = []
        self.joins: list[str] = []

    def joins_of(self, table: Table) -> list[str]:
        found = [
            lines.join_line(join)
            for join in self.briefing.joins
            if table.name in (ends := (join.left_table, join.right_table))
            and all(end == table.name or end not in self.unshown for end in ends)
        ]
        return [JOINS, *found] if found and not self.joins else found

    def room(self, table: Table) -> int:
        """The tokens left for `table`, after its joins and the names of the tables yet to come."""
        names = sum(self.unshown.values()) - self.unshown[table.name]
        held = min(names + cost([OTHERS]), self.most_held) if names else 0
        return self.tokens - held - cost(self.joins_of(table))

    def add(self, table: Table, block: list[str]) -> bool:
        if cost(block) > self.room(table):
            return False
        joins = self.joins_of(table)
        self.blocks += block
        self.joins += joins
        self.tokens -= cost([*block, *joins])
        del self.unshown[table.name]
        return True

    def outline(self, tables: Iterable[Table]) -> None:
        for table in tables:
            if table.name in self.unshown:
                self.add(table, [outline(table)])

    def text(self, order: Iterable[Table] = ()) -> str:
        rest = [table.name for table in order if table.name in self.unshown]
        return "\n".join([*self.blocks, *self.joins, *listing(OTHERS, rest, self.tokens)])
