"""Names and values, spelt so that they can be copied into SQL."""

import re
from collections.abc import Iterable

from scouting.profiles import Value

SHOWN_CHARACTERS = 60
RESERVED = re.compile(
    "add|all|alter|and|as|autoincrement|between|case|cast|check|collate|commit|constraint|create"
    "|current_(date|time|timestamp)|default|deferrable|delete|distinct|drop|else|escape|except|exists"
    "|foreign|from|group|having|in|index|insert|intersect|into|is|isnull|join|limit|not|nothing|notnull"
    "|null|on|or|order|primary|raise|references|returning|select|set|table|then|to|transaction|union"
    "|unique|update|using|values|when|where",
    re.IGNORECASE,
)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quoted_text(text: str) -> str:
    """Whole, unlike a `literal`."""
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    """Quoted only where SQL needs it."""
    return name if name.isidentifier() and not RESERVED.fullmatch(name) else quoted(name)


def identifiers(names: Iterable[str]) -> str:
    return ", ".join(map(identifier, names))


def literal(value: Value) -> str:
    """On one line. Text that was cut is followed by an ellipsis, outside its quotes."""
    if not isinstance(value, str):
        return f"{value:.12g}" if isinstance(value, float) else str(value)
    text = value[:SHOWN_CHARACTERS].replace("'", "''").replace("\n", "\\n").replace("\r", "\\r")
    return f"'{text}'" + "..." * (len(value) > SHOWN_CHARACTERS)


def literals(values: Iterable[Value]) -> str:
    return ", ".join(map(literal, values))


def percent(share: float) -> str:
    """Never rounded to none or all."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"
