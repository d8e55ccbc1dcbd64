"""One of the given labels for each row of a query."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from prose.errors import ProseError
from prose.reader import Reader, any_of
from prose.replies import Row, bare, json_in, rows_in
from prose.results import Result, Table, Value
from prose.text import excerpt, whole

MAX_TEXTS = 5_000
MAX_LABELS = 100
ECHO_CHARS = 40
EXAMPLES = 3
EXAMPLES_IN_ALL = 24
EXAMPLE_CHARS = 120
KEY = re.compile(r"(^|[_ ])(id|key|rowid)$", re.I)


def label(reader: Reader, request: str, rows: object, labels: object, name: str) -> Result:
    table, meanings = _table(rows), _meanings(labels)
    texts = [_text(table.columns, row) for row in table.rows]
    distinct = [text for text in dict.fromkeys(texts) if text]
    if len(distinct) > MAX_TEXTS:
        raise ProseError(
            f"The query gives {len(distinct)} different rows, over {MAX_TEXTS}; narrow it with WHERE."
        )
    if too_long := [text for text in distinct if not reader.options.fits(text)]:
        raise ProseError(
            f"A row of {len(too_long[0]):,} characters is more than the model can read at once;"
            " select fewer columns, or a part with substr()."
        )
    given: dict[str, str] = {}
    for size in (reader.options.label_batch, 1):  # rows that a reply skipped are asked again, alone
        batches = _batches(
            [text for text in distinct if text not in given], size, reader.options.reading_chars
        )
        for found in reader.each(lambda batch: _ask(reader, request, batch, meanings), batches):
            given |= found
    column = "label"
    while column in map(str.lower, table.columns):
        column = f"new_{column}"
    labelled = [[*row, given.get(text)] for row, text in zip(table.rows, texts, strict=True)]
    return Result(
        _report(name, texts, given, list(meanings)), {name: Table([*table.columns, column], labelled)}
    )


def _table(rows: object) -> Table:
    if not isinstance(rows, Mapping) or not rows.get("columns"):
        raise ProseError('mode="label" needs query="SELECT id, text FROM ...", whose rows it labels.')
    return Table([str(column) for column in rows["columns"]], [list(row) for row in rows["rows"]])


def _meanings(labels: object) -> dict[str, str]:
    """Each label with its description, from a dict, a list or a string with commas."""
    if isinstance(labels, str):
        labels = re.split(r"[,|，、\n]", labels)
    if isinstance(labels, list | tuple):
        labels = dict.fromkeys(map(str, labels), "")
    pairs = labels.items() if isinstance(labels, Mapping) else ()
    meanings = {
        " ".join(str(name).split()): str(meaning or "") for name, meaning in pairs if str(name).strip()
    }
    if not 2 <= len(meanings) <= MAX_LABELS:
        raise ProseError(
            f'mode="label" needs 2 to {MAX_LABELS} labels, such as labels=["complaint", "other"].'
        )
    return meanings


def _text(columns: list[str], row: Sequence[Value]) -> str:
    """What the model sees of a row. Without its key, equal rows are labelled once and alike."""
    cells = list(zip(columns, row, strict=True))
    cells = [(column, value) for column, value in cells if not KEY.search(column)] or cells
    shown = [
        f"{column}: {value}" if len(cells) > 1 else str(value) for column, value in cells if value is not None
    ]
    return " ".join("; ".join(shown).split())


def _batches(texts: list[str], size: int, chars: int) -> list[list[str]]:
    batches: list[list[str]] = []
    for text in texts:
        if not batches or len(batches[-1]) >= size or sum(map(len, batches[-1])) + len(text) > chars:
            batches.append([])
        batches[-1].append(text)
    return batches


def _ask(reader: Reader, request: str, texts: list[str], meanings: dict[str, str]) -> dict[str, str]:
    numbered = {str(number): text for number, text in enumerate(texts, 1)}
    # A small model labels a row far better right after repeating it, and forced text costs it little.
    echoes = [f"{number}: {text[:ECHO_CHARS]} => " for number, text in numbered.items()]
    longest = max(len(name.encode()) for name in meanings)
    reply = reader.ask(
        "label",
        sum(len(echo.encode()) + longest + 10 for echo in echoes),
        {number: {"type": "string", "enum": list(meanings)} for number in numbered},
        r"\n".join(any_of([echo]) + any_of(meanings) for echo in echoes),
        request=request,
        labels=meanings,
        rows=numbered,
    )
    said = _by_number(reply, numbered)
    return {text: found for number, text in numbered.items() if (found := _named(said.get(number), meanings))}


def _by_number(reply: str, texts: dict[str, str]) -> dict[str, object]:
    if echoed := re.findall(r"^(\d+): .* => (.+)", reply, re.M):
        return dict(echoed)
    if records := rows_in(reply, ["label"]):
        return _of_records(records, texts)
    found = json_in(reply)
    if isinstance(found, dict) and len(found) == 1 and "1" not in found:
        (found,) = found.values()
    if isinstance(found, dict):
        return found
    if not isinstance(found, list):
        if numbered := re.findall(r"^\W*(\d+)[\"*]*[:.)]\s*(.+)", bare(reply), re.M):
            return dict(numbered)
        found = bare(reply).splitlines()
    return {str(number): item for number, item in enumerate(found, 1)} if len(found) == len(texts) else {}


def _of_records(records: list[Row], texts: dict[str, str]) -> dict[str, object]:
    """A record is known by the text that it repeats, by its number, or by its place in a full list."""
    numbers = {text: number for number, text in texts.items()}
    said: dict[str, object] = {}
    for place, record in enumerate(records, 1):
        others = [value for name, value in record.items() if name != "label"]
        claims = [numbers[value] for value in others if value in numbers]
        claims += [value for value in others if value in texts]
        claims += [str(place)] * (len(records) == len(texts))
        said |= dict.fromkeys(claims[:1], record["label"])
    return said


def _named(said: object, labels: Mapping[str, str]) -> str | None:
    """The label that a reply gives, unless it names none or several."""
    if said is None or str(said) in labels:
        return None if said is None else str(said)
    named = [name for name in labels if re.search(whole(name), str(said), re.I)]
    longest = max(named, key=len, default="")
    return longest if named and all(name.casefold() in longest.casefold() for name in named) else None


def _report(name: str, texts: list[str], given: dict[str, str], labels: list[str]) -> str:
    counts = Counter(given.get(text) for text in texts)
    each = max(min(EXAMPLES, EXAMPLES_IN_ALL // len(labels)), 1)
    lines = [f"Table {name} has {len(texts)} labelled rows. Check these examples:"]
    for wanted in labels:
        examples = [text for text, found in given.items() if found == wanted][:each]
        lines += [f"{wanted}: {counts[wanted]}", *(f"  {excerpt(text, EXAMPLE_CHARS)}" for text in examples)]
    if counts[None]:
        lines.append(f"{counts[None]} row(s) are empty or got no valid label, and have NULL.")
    return "\n".join(lines)
