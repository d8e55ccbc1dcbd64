"""Values and shares, spelt briefly for a briefing."""

from collections.abc import Iterable

from scouting.profiles import Value

SHOWN_CHARACTERS = 60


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
