"""What a name in a query stands for: a stored column, or an expression elsewhere in the query."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from harness.session.meaning.evidence import Evidence, Stored
from harness.session.meaning.syntax import bare

Origin = Stored | exp.Expr


@dataclass(frozen=True, eq=False)
class Source:
    """A table, view or subquery in FROM."""

    alias: str
    table: str
    """Empty for a subquery."""
    columns: list[tuple[str, Origin]]
    join: exp.Join | None

    def get(self, name: str) -> Origin | None:
        return next((origin for known, origin in self.columns if known.lower() == name.lower()), None)


def leftmost(query: exp.Expr) -> exp.Expr:
    """The SELECT that names a query's columns."""
    while isinstance(query, exp.SetOperation | exp.Subquery):
        query = query.this
    return query


class Names:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._sources: dict[int, list[Source]] = {}

    def sources(self, select: exp.Expr) -> list[Source]:
        if id(select) not in self._sources:
            parts = [select.args.get("from_"), *(select.args.get("joins") or [])]
            self._sources[id(select)] = [self._source(part) for part in parts if part]
        return self._sources[id(select)]

    def outputs(self, query: exp.Expr) -> Iterator[tuple[str, Origin, Source | None]]:
        """Each column of the result, with stars spelt out, and the source that it is taken straight from."""
        select = leftmost(query)
        for output in select.expressions if isinstance(select, exp.Select) else []:
            if not (isinstance(output, exp.Star | exp.Column) and output.is_star):
                yield output.alias_or_name, bare(output), self.source_of(bare(output))
                continue
            for source in self.sources(select):
                using = source.join.args.get("using") if source.join and not output.text("table") else None
                shared = [name.name.lower() for name in using or []]
                if output.text("table").lower() in ("", source.alias.lower()):
                    yield from (
                        (name, it, source) for name, it in source.columns if name.lower() not in shared
                    )

    def source_of(self, node: exp.Expr) -> Source | None:
        if not isinstance(node, exp.Column) or (_is_sort_key(node) and self._aliased(node)):
            return None
        for select in _scopes(node):
            for source in self.sources(select):
                if node.table.lower() in ("", source.alias.lower()) and source.get(node.name):
                    return source
        return None

    def origin(self, node: Origin) -> Origin:
        """Past every name. A name that stands for nothing is returned as it is."""
        if isinstance(node, Stored) or not isinstance(node := bare(node), exp.Column):
            return node
        source = self.source_of(node)
        found = source.get(node.name) if source else self._aliased(node)
        return self.origin(found) if found else node

    def stored(self, node: Origin) -> Stored | None:
        origin = self.origin(node)
        return origin if isinstance(origin, Stored) else None

    def key(self, node: exp.Expr, select: exp.Expr) -> exp.Expr:
        """What a term of ORDER BY or GROUP BY stands for: it may name an output, or give its number."""
        outputs = select.expressions
        if node.is_int and 0 < int(node.name) <= len(outputs) and not select.is_star:
            return bare(outputs[int(node.name) - 1])
        named = isinstance(node, exp.Column) and not self.source_of(node) and self._aliased(node)
        return named or bare(node)

    def _aliased(self, column: exp.Column) -> exp.Expr | None:
        node: exp.Expr = column
        while node.parent and not isinstance(node.parent, exp.Select | exp.SetOperation):
            node = node.parent
        if column.table or node.arg_key == "expressions" or not node.parent:
            return None
        outputs = leftmost(node.parent).expressions
        return next((bare(output) for output in outputs if output.alias.lower() == column.name.lower()), None)

    def _source(self, part: exp.Expr) -> Source:
        node, join = part.this, part if isinstance(part, exp.Join) else None
        inner = _common_table(node) if isinstance(node, exp.Table) else node
        if inner is None:
            names = self._evidence.columns(node.name) if isinstance(node.this, exp.Identifier) else []
            return Source(node.alias_or_name, node.name, [(n, Stored(node.name, n)) for n in names], join)
        columns = [(name, origin) for name, origin, _ in self.outputs(inner.this)] if inner.this else []
        if renamed := inner.alias_column_names:
            columns = [(name, origin) for name, (_, origin) in zip(renamed, columns, strict=False)]
        return Source(node.alias_or_name, "", columns, join)


def _common_table(table: exp.Table) -> exp.Expr | None:
    node = table.parent
    while node:
        for common in node.args["with_"].expressions if node.args.get("with_") else []:
            if common.alias.lower() == table.name.lower() and not table.db:
                return common  # type: ignore[no-any-return]
        node = node.parent
    return None


def _scopes(node: exp.Expr) -> Iterator[exp.Select]:
    """The SELECTs whose tables a name can see. A subquery in FROM or WITH does not see its parent's."""
    hidden = False
    while node.parent:
        hidden |= node.arg_key == "this" and isinstance(node.parent, exp.From | exp.Join | exp.CTE)
        node = node.parent
        if isinstance(node, exp.Select):
            if not hidden:
                yield node
            hidden = False


def _is_sort_key(node: exp.Expr) -> bool:
    order = node.parent.parent if isinstance(node.parent, exp.Ordered) else None
    return order is not None and isinstance(order.parent, exp.Query)
