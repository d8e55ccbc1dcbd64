"""The loaders' notes, made short for a briefing. `schema(table)` shows them as they were."""

from collections import defaultdict
from dataclasses import replace

from scouting.briefing import Table
from scouting.notation.names import identifier, identifiers
from scouting.notes import Note

FEWEST_ALIKE = 4


def condensed(table: Table) -> Table:
    """Say once what was done to many columns alike, and put a title's lines together."""
    alike: dict[Note, dict[str, Note]] = defaultdict(dict)
    for column in table.columns:
        for note in column.notes:
            alike[replace(note, detail="")].setdefault(column.name, note)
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


def said_once(notes: dict[str, Note], names: list[str]) -> Note:
    first, *others = notes
    is_run = names.index(others[-1]) - names.index(first) == len(others)
    which = f"{identifier(others[0])} to {identifier(others[-1])}" if is_run else identifiers(others)
    return Note(notes[first].kind, identifier(first), f"{notes[first]}; likewise {which}")


def by_place(notes: list[Note]) -> list[Note]:
    details: dict[Note, list[str]] = defaultdict(list)
    for note in notes:
        details[replace(note, detail="") if note.kind == "quoted" else note].append(note.detail)
    return [replace(note, detail="; ".join(dict.fromkeys(lines))) for note, lines in details.items()]
