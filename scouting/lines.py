"""The wording of a briefing: a line for a table, a column, a finding or a join."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from scouting.briefing import Column, Finding, Join, Table
from scouting.dates import FORMATS, ISO
from scouting.notation.names import identifier, identifiers
from scouting.notes import Note
from scouting.profiles import EXACT_ROWS, Value
from scouting.spelling import literal, literals, percent

EXAMPLES = 3
EXAMPLE_CHARACTERS, CATEGORY_CHARACTERS = 45, 400
FEW_VALUES = 6
REPEATING = 0.7  # a category has at most this many values a row
NOTES, NOTE_CHARACTERS = 6, 300
PARTS = 4
SERIAL = re.compile(r"[A-Z]+[-_]?\d{2,}")  # a few of these show the pattern


def heading(table: Table, everything: bool = False) -> str:
    facts = [f"{table.rows} row{'s' * (table.rows != 1)}"]
    if table.key:
        facts.append(f"key {' + '.join(map(identifier, table.key))}")
    if table.parts:
        parts = table.parts if everything else table.parts[:PARTS]
        facts.append(f"stacks {identifiers(parts)}{', ...' * (len(parts) < len(table.parts))}")
    elif everything or letters(PurePath(table.source).stem) != letters(table.name):
        facts.append(f"from {table.source}")
    return f"{identifier(table.name)} ({', '.join(facts)})"


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def remarks(table: Table, everything: bool = False) -> list[str]:
    """The lines under a table's columns."""
    said = [finding_text(finding, everything) for finding in table.findings]
    return [f"  Note: {text}" for text in [*notes(table.notes, everything), *said]]


def notes(found: list[Note], everything: bool) -> list[str]:
    flat = [" ".join(str(note).split()) for note in found]
    if everything:
        return flat
    cut = [text[:NOTE_CHARACTERS] + "..." * (len(text) > NOTE_CHARACTERS) for text in flat[:NOTES]]
    return cut + [f"{len(flat) - NOTES} more notes in schema(table)"] * (len(flat) > NOTES)


def finding_text(finding: Finding, everything: bool) -> str:
    asides = [finding.evidence] * everything + ["from a sample"] * finding.sampled
    return finding.claim + (f" ({'; '.join(asides)})" if asides else "")


def column_line(table: Table, column: Column, mentioned: Sequence[str] = (), everything: bool = False) -> str:
    facts = [contents(table, column, mentioned, everything)]
    if 0 < column.nulls < table.rows:
        facts.append(f"{column.nulls if everything else percent(column.nulls / table.rows)} null")
    if everything and not column.complete:
        facts.append(f"{'about ' * (table.rows > EXACT_ROWS)}{column.distinct} distinct")
    facts += notes(column.notes, everything)
    facts += [finding_text(finding, everything) for finding in column.findings]
    said = "; ".join(filter(None, facts))
    return f"  {identifier(column.name)} {column.type}".rstrip() + (f": {said}" if said else "")


def contents(table: Table, column: Column, mentioned: Sequence[str], everything: bool) -> str:
    """Every value of a category, the range of numbers and dates, or else examples."""
    if not column.values:
        return "all null" if column.nulls == table.rows > 0 else ""
    if not everything and any(finding.kind == "json" for finding in column.findings):
        return ""
    low, high = column.minimum, column.maximum
    is_number = not any(isinstance(value, str) for value in (low, high, *column.values))
    is_ordered = is_number or all(FORMATS[ISO].fullmatch(str(end)) for end in (low, high))
    if column.complete and (everything or is_category(table, column, is_ordered)):
        listed = literals(sorted(column.values) if is_number else column.values)
        return f"always {listed}" if len(column.values) == 1 and not column.nulls else f"only {listed}"
    if is_ordered and low is not None and high is not None:
        return f"{literal(low)} to {literal(high)}"
    return f"e.g. {literals(column.values if everything else examples(column, mentioned))}"


def is_category(table: Table, column: Column, is_ordered: bool) -> bool:
    count, filled = len(column.values), table.rows - column.nulls
    if is_ordered:
        return count == 1 or count <= min(FEW_VALUES, filled / 2)
    if count > FEW_VALUES and all(SERIAL.fullmatch(str(value)) for value in column.values):
        return False
    is_short = sum(len(literal(value)) for value in column.values) <= CATEGORY_CHARACTERS
    return is_short and (count <= max(FEW_VALUES, REPEATING * filled) or table.key == [column.name])


def examples(column: Column, mentioned: Sequence[str]) -> list[Value]:
    """What the question mentions, and as many others as a short line holds."""
    shown: list[Value] = list(mentioned[: 2 * EXAMPLES])
    for value in column.values:
        fits = len(shown) < EXAMPLES and len(literals([*shown, value])) <= EXAMPLE_CHARACTERS
        if value not in shown and (fits or not shown):
            shown.append(value)
    return shown


def join_line(join: Join, everything: bool = False) -> str:
    """Most joins are many-to-one and match every row, so only a departure from that is said."""
    facts: list[str] = [join.cardinality] if everything or join.cardinality != "many-to-one" else []
    if everything or join.matched < 1:
        facts.append(f"{percent(join.matched)} of rows match{' in a sample' * join.sampled}")
    facts += [join.evidence] * everything + ([join.warning] if join.warning else [])
    left = f"{identifier(join.left_table)}.{identifier(join.left_column)}"
    right = f"{identifier(join.right_table)}.{identifier(join.right_column)}"
    return f"  {left} = {right}" + (f" ({'; '.join(facts)})" if facts else "")
