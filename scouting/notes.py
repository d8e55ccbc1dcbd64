"""The loaders' notes, made short for a briefing. `schema(table)` shows them as they were."""

import re
from collections import defaultdict

from scouting.briefing import Table
from scouting.spelling import identifier, identifiers, quoted

FEWEST_ALIKE = 4
PARTICULARS = re.compile(r"'[^']*'(, '[^']*')*|(?<= is )\S+$|\d[\d,]* (row|value)s?")
PLACES = ("above the table", "below the table")


def condensed(table: Table) -> Table:
    """Say once what was done to many columns alike, and put a title's lines together."""
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table.columns:
        for note in column.notes:
            if quoted(column.name) not in note:  # SQL for one column stays beside it
                alike[PARTICULARS.sub("", note)].setdefault(column.name, note)
    shared = [notes for notes in alike.values() if len(notes) >= FEWEST_ALIKE]
    moved = {pair for notes in shared for pair in notes.items()}
    columns = [
        column.model_copy(update={"notes": [n for n in column.notes if (column.name, n) not in moved]})
        if moved
        else column
        for column in table.columns
    ]
    names = [column.name for column in table.columns]
    notes = [*by_place(table.notes), *(said_once(notes, names) for notes in shared)]
    return table.model_copy(update={"columns": columns, "notes": notes})


def said_once(notes: dict[str, str], names: list[str]) -> str:
    first, *others = notes
    is_run = names.index(others[-1]) - names.index(first) == len(others)
    which = f"{identifier(others[0])} to {identifier(others[-1])}" if is_run else identifiers(others)
    return f"{identifier(first)}: {notes[first]}; likewise {which}"


def by_place(notes: list[str]) -> list[str]:
    merged: dict[str, str] = {}
    for note in notes:
        place, _, text = note.partition(": ")
        key = place if place in PLACES else note
        merged[key] = f"{merged[key]}; {text}" if key == place and key in merged else note
    return list(merged.values())
