"""A parsed query beside the schema, for pointed edits. Each edit leaves a sentence saying what changed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from sqlglot import exp

from harness.query.focus import ends, likeness, route
from harness.query.view import View
from scouting.briefing import Briefing, Column, Join, Table
from scouting.notation.names import identifier
from scouting.relevance import terms

T = TypeVar("T")


@dataclass
class Context:
    asked: str
    """The question alone. The view's has the notes that bear on it too."""
    briefing: Briefing
    view: View
    titles: Mapping[str, str] = field(default_factory=dict)
    """Of the documents that tables were read from, by table. What one says holds for all the rows."""
    wanted: Callable[[], Sequence[str]] = tuple
    """The things that the question asks to be told, in its own words. It may cost a call of the model."""
    changes: list[str] = field(default_factory=list)
    guesses: int = 0
    """How many changes replace a name that the data does not have."""
    choices: list[int] = field(default_factory=list)
    """For each choice that an edit has met, how many options it had."""
    turned: int | None = None
    """The one choice at which the second option is to be taken."""

    @cached_property
    def tables(self) -> dict[str, Table]:
        """By lower-case name, the most relevant first."""
        return {table.name.lower(): table for table in [*self.view.tables, *self.briefing.tables]}

    def links(self, one: str, other: str) -> list[Join]:
        """The keys between two tables, those that the question names first."""
        asked = terms(self.view.question)
        found = [join for join in self.briefing.joins if set(ends(join)) == {one, other}]
        return sorted(found, key=lambda join: -sum(likeness(join.left_column, asked).values()))

    def choose(self, options: Sequence[T]) -> T:
        """The first, unless this edit is made again to try another."""
        self.choices.append(len(options))
        return options[len(self.choices) - 1 == self.turned]


def column_of(table: Table, name: str) -> Column | None:
    return next((column for column in table.columns if column.name.lower() == name.lower()), None)


def name_of(text: str) -> exp.Identifier:
    return exp.to_identifier(text, quoted=identifier(text) != text)


def reference(table: str, column: str) -> exp.Column:
    return exp.Column(this=name_of(column), table=name_of(table))


def equality(join: Join) -> exp.EQ:
    return exp.EQ(
        this=reference(join.left_table, join.left_column),
        expression=reference(join.right_table, join.right_column),
    )


def conjuncts(where: exp.Expr | None) -> list[exp.Expr]:
    if where is None:
        return []
    return list(where.this.flatten(unnest=False)) if isinstance(where.this, exp.And) else [where.this]


class Scope:
    """One SELECT over known tables, each used once. Its aliases are replaced by the tables' names."""

    def __init__(self, select: exp.Select, context: Context, tables: list[Table]) -> None:
        self.select = select
        self.context = context
        self.tables = tables

    @classmethod
    def of(cls, select: exp.Select, context: Context) -> "Scope | None":
        start = select.args.get("from_")
        sources = [part.this for part in [start, *select.args.get("joins", [])]] if start else []
        known = [context.tables.get(s.name.lower()) if isinstance(s, exp.Table) else None for s in sources]
        common = {cte.alias.lower() for cte in select.root().find_all(exp.CTE)}
        tables = [table for table in known if table and table.name.lower() not in common]
        if (
            not tables
            or len(tables) < len(known)
            or len({s.alias_or_name.lower() for s in sources}) > len({t.name for t in tables})
        ):
            return None
        aliases = {s.alias.lower(): table for s, table in zip(sources, tables, strict=True) if s.alias}
        inner = {s.alias_or_name.lower() for s in select.find_all(exp.Table) if s.parent_select is not select}
        if aliases and not inner.isdisjoint([*aliases, *(table.name.lower() for table in aliases.values())]):
            return None
        spelt = Counter(source.alias.lower() for source in sources)
        for source in sources:
            source.set("alias", None)
        for column in select.find_all(exp.Column):
            if table := aliases.get(column.table.lower()):
                column.set("table", name_of(table.name) if spelt[column.table.lower()] == 1 else None)
        return cls(select, context, tables)

    def say(self, change: str) -> None:
        self.context.changes.append(change)

    def find(self, kind: type[exp.Expr], within: exp.Expr | None = None) -> Iterator[exp.Expr]:
        """Nodes of this SELECT, and not of one inside it."""
        return (
            node for node in list((within or self.select).find_all(kind)) if node.parent_select is self.select
        )

    def columns(self, within: exp.Expr | None = None) -> list[exp.Column]:
        """The columns that are used, apart from those that tables are joined on."""
        found = [node for node in self.find(exp.Column, within) if isinstance(node, exp.Column)]
        return [node for node in found if not isinstance(node.find_ancestor(exp.Join, exp.Select), exp.Join)]

    def owners(self, node: exp.Column) -> list[Table]:
        """The tables of this scope that the column could be read from."""
        named = [table for table in self.tables if node.table.lower() in ("", table.name.lower())]
        return [table for table in named if node.is_star or column_of(table, node.name)]

    def resolve(self, node: exp.Expr) -> tuple[Table, Column] | None:
        owners = self.owners(node) if isinstance(node, exp.Column) else []
        column = column_of(owners[0], node.name) if owners else None
        return (owners[0], column) if column else None

    def set_where(self, tests: list[exp.Expr]) -> None:
        self.select.set("where", exp.Where(this=exp.and_(*tests)) if tests else None)

    def way_to(self, table: Table) -> list[Join] | None:
        return route(self.context.briefing.joins, [known.name for known in self.tables], table.name)

    def join(self, table: Table) -> None:
        """Join a table, and any on the way to it, along the known keys."""
        for link in self.way_to(table) or []:
            self.follow(self.context.choose(self.context.links(*ends(link))))

    def follow(self, link: Join) -> None:
        for node in self.columns():  # a name that was clear may not be any longer
            if not node.table and len(owners := self.owners(node)) == 1:
                node.set("table", name_of(owners[0].name))
        if not (missing := set(ends(link)) - {known.name for known in self.tables}):
            return
        (new,) = missing
        self.select.append("joins", exp.Join(this=exp.Table(this=name_of(new)), on=equality(link)))
        self.tables.append(self.context.tables[new.lower()])
        self.say(f"joined {new} on {equality(link).sql()}")

    def rejoin(self, tables: list[Table]) -> None:
        """Start from the first of these tables, and join the others."""
        self.select.set("from_", exp.From(this=exp.Table(this=name_of(tables[0].name))))
        self.select.set("joins", None)
        self.tables = tables[:1]
        said = len(self.context.changes)
        for table in tables[1:]:
            self.join(table)
        del self.context.changes[said:]
