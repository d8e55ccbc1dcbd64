"""Names and text, spelt for SQL."""

import re
from collections.abc import Iterable

RESERVED = re.compile(
    "add|all|alter|and|as|autoincrement|between|case|cast|check|collate|commit|constraint|create"
    "|current_(date|time|timestamp)|default|deferrable|delete|distinct|drop|else|escape|except|exists"
    "|foreign|from|group|having|in|index|insert|intersect|into|is|isnull|join|limit|not|nothing|notnull"
    "|null|on|or|order|primary|raise|references|returning|select|set|table|then|to|transaction|union"
    "|unique|update|using|values|when|where",
    re.IGNORECASE,
)


def quote(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark


def quote_all(names: Iterable[str]) -> str:
    return ", ".join(map(quote, names))


def quote_text(text: str) -> str:
    return quote(text, "'")


def identifier(name: str) -> str:
    """Quoted only where SQL needs it."""
    return name if name.isidentifier() and not RESERVED.fullmatch(name) else quote(name)


def identifiers(names: Iterable[str]) -> str:
    return ", ".join(map(identifier, names))
