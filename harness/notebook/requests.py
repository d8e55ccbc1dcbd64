"""The predictions and forecasts that the command asks for."""

import difflib
from collections.abc import Sequence
from itertools import takewhile

from harness.notebook import cleaning
from harness.notebook.book import Book
from harness.notebook.notebook import Cell, escape
from runs.errors import HarnessError
from scouting.briefing import Briefing, Table

HEADINGS = {"predict": "Predicting", "forecast": "Forecasting"}
CODE = {
    "predict": "prediction = predict({!r}, {!r})\nprediction.held_out.head().round(3)",
    "forecast": "outlook = forecast({!r}, {!r})\noutlook.table.round(3)",
}
Wanted = tuple[str, Table, str]
"""A helper, a table and a column."""


def resolve(helper: str, given: str, briefing: Briefing) -> Wanted:
    """`table.column` in any letter case, or a column that only one table has, or one stack of tables."""
    places = {f"{t.name}.{c.name}": (helper, t, c.name) for t in briefing.tables for c in t.columns}
    stacked = {part for table in briefing.tables for part in table.parts}
    bare = {name: column for name, (_, table, column) in places.items() if table.name not in stacked}
    found = [name for name in places if name.lower() == given.lower()]
    found = found or [name for name in bare if bare[name].lower() == given.lower()]
    if len(found) != 1:
        nearest = ", ".join(found[:5] or difflib.get_close_matches(given, places, cutoff=0))
        cause = f"Several tables have {given}" if found else f"There is no column {given}"
        raise HarnessError(f"{cause}; give --{helper} a table.column, such as {nearest}.")
    return places[found[0]]


def fulfil(wanted: Sequence[Wanted], book: Book) -> list[str]:
    """Returns why each that failed did."""
    failures = []
    for helper, table, column in wanted:
        book.say(f"## {HEADINGS[helper]} {escape(f'{table.name}.{column}')}")
        if error := book.add(Cell(CODE[helper].format(cleaning.source(table), column))):
            failures.append(
                f"Cannot {helper} {table.name}.{column}: {error.splitlines()[-1].removeprefix('Unfit: ')}"
            )
            book.say(escape(failures[-1]))
    return failures


def gist(output: str) -> str:
    """A report without the table under it."""
    return " ".join(takewhile(lambda line: line.endswith("."), output.splitlines())) or output
