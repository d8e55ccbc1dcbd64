"""The values that a line of text could set for each column of the data."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from prose.extraction.columns import Measure, parse_columns
from prose.extraction.days import Calendar
from prose.text import stems, whole
from scouting.notation.quantities import Quantity, quantities
from scouting.notation.words import is_chinese

FEW_VALUES, LEAST_ROOT = 12, 4

Value = str | int | float


@dataclass(frozen=True)
class Attribute:
    """A column that a rule may test."""

    name: str
    values: Sequence[str] = ()
    """Of a column of text."""
    span: tuple[float, float] | None = None
    """Of a column of numbers."""
    is_date: bool = False

    @cached_property
    def measure(self) -> Measure:
        return parse_columns({self.name: ""}, "")[0].measure

    def is_named_in(self, line: str) -> bool:
        return not stems(line).isdisjoint(stems(self.name.replace("_", " ")))


def offers(line: str, attribute: Attribute, calendar: Calendar) -> dict[str, Value]:
    """Each value in the column's unit, by its spelling in a reply."""
    days = calendar.within(line)
    if attribute.is_date:
        return {f"'{day.iso}'": day.iso for day in days if day.iso}
    if not attribute.span:
        return {f"'{value}'": value for value in _texts(line, attribute)}
    for day in days:
        line = line.replace(day.text, "")
    found = quantities(line)
    low, high = attribute.span
    return {
        f"{float(figure.value):.12g}": int(value) if value.is_integer() else value
        for figure, following in zip(found, [*found[1:], None], strict=False)
        if (value := _converted(figure, following, line, attribute)) is not None
        if low <= value <= high or attribute.is_named_in(line)
    }


def _texts(line: str, attribute: Attribute) -> Iterator[str]:
    """Those that stand in the line. In another script any may, and the model must tell."""
    for value in attribute.values:
        pattern = whole(value) if len(value) < LEAST_ROOT else rf"(?<![A-Za-z]){re.escape(value)}"
        is_foreign = is_chinese(value) != is_chinese(line)
        spaced = pattern.replace("_", "[_ ]").replace(r"\ ", " ?")
        if re.search(spaced, line, re.I if value[2:] else 0) or (
            is_foreign and len(attribute.values) <= FEW_VALUES and not re.search(r"[\d.。]", line)
        ):
            yield value


def _converted(figure: Quantity, following: Quantity | None, line: str, attribute: Attribute) -> float | None:
    """In "2 to 3 tonnes", the first figure has the second's unit."""
    shares = following and not figure.unit and len(line[figure.end : following.start].strip()) <= len("and")
    unit, wanted = following.unit if following and shares else figure.unit, attribute.measure
    value = figure.value
    if following and shares and figure.scale == 1 and value * following.scale <= following.value:
        value *= following.scale
    if unit and wanted.unit:
        if unit.dimension != wanted.unit.dimension:
            return None
        value *= unit.size / wanted.unit.size
    elif unit and unit.dimension == "share" and attribute.span and attribute.span[1] <= 1:
        value *= unit.size
    return float(value / wanted.scale if unit or figure.scale > 1 else value)
