"""sqlglot's parser, made to keep each call as it was written and to say where each expression stands.

sqlglot changes results when it writes a tree back, so edits are spliced into the query's own text.
"""

import logging
from collections.abc import Callable
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.sqlite import SQLite
from sqlglot.parsers.sqlite import SQLiteParser

from scouting.notation.names import quote_text

KEYWORD_CALLS = ("CAST", "TRY_CAST", "SAFE_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM")
"""Their arguments are set apart by words, as in CAST(a AS b)."""

Step = Callable[..., Any]

logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def _placing(step: Step) -> Step:
    """A step of the parser that notes the span of what it parsed."""

    def parse(self: SQLiteParser, *arguments: Any, **options: Any) -> Any:
        start = self._curr.start
        node = step(self, *arguments, **options)
        if node is not None:
            node.meta.setdefault("span", (start, self._prev.end + 1))
        return node

    return parse


def _extending(step: Step) -> Step:
    """The same for a step that is handed its first operand."""

    def parse(self: SQLiteParser, this: Any, *arguments: Any, **options: Any) -> Any:
        node = step(self, this, *arguments, **options)
        if node is not None and this is not None:
            node.meta.setdefault("span", (span(this)[0], self._prev.end + 1))
        return node

    return parse


class Parser(SQLiteParser):
    FUNCTIONS: ClassVar[dict[str, Step]] = {}
    FUNCTION_PARSERS: ClassVar[dict[str, Step]] = {
        name: SQLiteParser.FUNCTION_PARSERS[name] for name in KEYWORD_CALLS
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar[dict[str, Step]] = {
        "CASE": SQLiteParser.NO_PAREN_FUNCTION_PARSERS["CASE"]
    }

    _parse_expression = _placing(SQLiteParser._parse_expression)
    _parse_function = _placing(SQLiteParser._parse_function)
    _parse_ordered = _placing(SQLiteParser._parse_ordered)
    _parse_primary = _placing(SQLiteParser._parse_primary)
    _parse_select = _placing(SQLiteParser._parse_select)
    _parse_types = _placing(SQLiteParser._parse_types)
    _parse_unary = _placing(SQLiteParser._parse_unary)
    _parse_between = _extending(SQLiteParser._parse_between)
    _parse_in = _extending(SQLiteParser._parse_in)
    _parse_is = _extending(SQLiteParser._parse_is)

    def _parse_window(self, this: exp.Expr | None, alias: bool = False) -> exp.Expr | None:
        if isinstance(this, exp.Anonymous):  # So far it has the place of its name.
            this.meta.setdefault("span", (this.meta["start"], self._prev.end + 1))
        return super()._parse_window(this, alias)


def parse(text: str) -> exp.Query | None:
    """None unless the text is a query. Raises sqlglot's errors."""
    dialect = SQLite()
    tree = Parser(dialect=dialect).parse(dialect.tokenize(text), text)[0]
    return tree if isinstance(tree, exp.Query) else None


def span(node: exp.Expr) -> tuple[int, int]:
    meta = node.meta
    if "span" not in meta:
        spans = [(meta["start"], meta["end"] + 1)] if "start" in meta else []
        spans += [found for part in node.iter_expressions() if (found := span(part))[1]]
        meta["span"] = (
            min((start for start, _ in spans), default=0),
            max((end for _, end in spans), default=0),
        )
    return meta["span"]  # type: ignore[no-any-return]


def call_name(node: exp.Expr | None) -> str:
    """In lower case. Empty unless the node is a call with plain arguments."""
    return node.name.lower() if isinstance(node, exp.Anonymous) else ""


def bare(node: exp.Expr) -> exp.Expr:
    """Without its parentheses and its alias."""
    while isinstance(node, exp.Paren | exp.Alias):
        node = node.this
    return node


def holder(node: exp.Expr) -> exp.Expr | None:
    """The parent, past any parentheses."""
    while isinstance(node.parent, exp.Paren):
        node = node.parent
    return node.parent


def literal(value: object) -> str:
    return quote_text(value) if isinstance(value, str) else repr(value)
