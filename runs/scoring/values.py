"""Reading the text of a cell, as far as the rules agree. What cannot be read raises `ValueError`."""

import re
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Context, Decimal, DecimalException

NULL_WORDS = frozenset({"", "null", "none", "nan", "nat", "<na>"})
NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,6})?")

# Enough digits for the largest float at the most decimal places that a config may ask for.
EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


def is_null(text: str) -> bool:
    return text.casefold() in NULL_WORDS


def number(text: str) -> Decimal:
    if not NUMBER.fullmatch(text):
        raise ValueError("is not a number")
    return Decimal(text)


def rounded(value: Decimal, places: int) -> Decimal:
    """Round half away from zero."""
    try:
        return EXACT.quantize(value, EXACT.scaleb(1, -places))
    except DecimalException:
        raise ValueError("is out of range") from None


def moment(text: str) -> datetime:
    """An ISO date or time, in UTC if it has a zone."""
    try:
        value = datetime.fromisoformat(text)
        return value.astimezone(UTC) if value.tzinfo else value
    except (ValueError, OverflowError):
        raise ValueError("is not an ISO date") from None
