"""Text that differs only in its capitals, and words in double quotes that may be a value or a column."""

from collections.abc import Sequence

from sqlglot import exp

from harness.session.meaning.comparisons import EQUALITIES, comparing
from harness.session.meaning.query import Query, Rules
from harness.session.meaning.syntax import bare, call_name, holder, literal

MOST_VARIANTS = 8


def _variants(query: Query, subject: exp.Expr, other: exp.Expr) -> list[str]:
    """The column's values that are this text but for case and outer spaces."""
    column, text = query.names.stored(subject), query.string(other)
    if not column or not text or query.kind(subject) not in ("text", "truth"):
        return []
    test = "trim({0}) = ? COLLATE NOCASE" if text.isascii() else "unicode_lower(trim({0})) = ?"
    table, name = column.parts
    search = f"SELECT DISTINCT {name} FROM {table} WHERE {test.format(name)} LIMIT {MOST_VARIANTS}"
    return [value for (value,) in query.evidence.rows(search, text.strip().lower())]


def other_case(query: Query, test: exp.Expr, subject: exp.Expr, others: Sequence[exp.Expr]) -> None:
    for other in others if isinstance(test, EQUALITIES) else ():
        found = _variants(query, subject, other) if query.text(subject) == query.written(subject) else []
        if found and other.name not in found and query.text(other) == query.written(other):
            query.edit(other, literal(found[0]), "spelling", test)


def several_cases(query: Query, test: exp.Expr, subject: exp.Expr, others: Sequence[exp.Expr]) -> None:
    if isinstance(test, EQUALITIES) and all(query.string(other) for other in others):
        found = [_variants(query, subject, other) or [other.name] for other in others]
        if any(len(variants) > 1 for variants in found):
            listed = ", ".join(literal(value) for variants in found for value in variants)
            is_negated = isinstance(test, exp.NEQ) or " NOT IN" in query.written(test).upper()
            query.edit(
                test, f"{query.atom(subject)} {'NOT ' * is_negated}IN ({listed})", "variants", doubt=True
            )


def value_or_column(query: Query, test: exp.Expr, subject: exp.Expr, others: Sequence[exp.Expr]) -> None:
    column = query.names.stored(subject)
    for other in others if column and isinstance(test, EQUALITIES) else ():
        is_column = query.is_double_quoted(other) and query.string(other) is None
        if column and is_column and query.evidence.holds(column, "{0} = ?", other.name):
            query.edit(other, literal(other.name), "value_or_column", test, doubt=True)


def _has_accents(query: Query, node: exp.Expr) -> bool:
    column = query.names.stored(node)
    values = query.evidence.values(column, head=True) if column else [query.string(node) or ""]
    return any(isinstance(value, str) and not value.isascii() for value in values)


def capitals(query: Query, node: exp.Expr) -> None:
    name = call_name(node)
    if name in ("lower", "upper") and node.expressions and _has_accents(query, node.expressions[0]):
        query.edit(node, f"unicode_{name}({query.text(node.expressions[0])})", "alphabet")


def like(query: Query, node: exp.Expr) -> None:
    subject, pattern = node.this, node.expression
    column = query.names.stored(subject)
    if column and query.evidence.holds(column, "typeof({0}) = 'blob'"):
        query.edit(subject, f"CAST({query.text(subject)} AS TEXT)", "types", node)
    if any(not part.name.isascii() for part in pattern.walk() if query.string(part)):
        for side in (subject, pattern):
            if not (text := query.text(side)).startswith("unicode_lower("):
                query.edit(side, f"unicode_lower({text})", "alphabet", node)
        return
    spelling, wanted = query.spelling(subject), query.string(pattern)
    if spelling and column and wanted and not query.evidence.holds(column, "{0} LIKE ?", wanted):
        query.edit(subject, f"coalesce({spelling}, {query.text(subject)})", "spelling", node)


def written(query: Query, node: exp.Expr) -> None:
    """written(amount) is a cell's text in the source."""
    if call_name(node) == "written" and len(node.expressions) == 1:
        (column,) = node.expressions
        query.edit(
            node, f"coalesce({query.spelling(column) or 'NULL'}, CAST({query.text(column)} AS TEXT))", None
        )


def words_apart(query: Query, node: exp.Expr) -> None:
    """The words in a column of numbers are all NULL, but are no more one group than they were one value."""
    select, parent = node.find_ancestor(exp.Select), holder(node)
    if not select or not isinstance(parent, exp.Group | exp.Distinct):
        return
    key = bare(query.names.key(node, select))
    entry, spelling = query.entry(key), query.spelling(key)
    if entry and entry.has_words and spelling and call_name(parent.parent) in ("", "count"):
        query.edit(node, f"coalesce({query.text(key)}, lower(trim({spelling})))", None)


SENSELESS: tuple[Rules, ...] = (
    comparing(other_case),
    {exp.Anonymous: [written], exp.Column: [words_apart], exp.Literal: [words_apart]},
)
SECOND_READINGS: tuple[Rules, ...] = (
    comparing(several_cases, value_or_column),
    {exp.Anonymous: [capitals], exp.Like: [like]},
)
