"""Fixing the records before anything is extracted: by their ids, or else by names that the model lists."""

import re
from collections.abc import Sequence

from prose.document import Document
from prose.errors import ProseError
from prose.extraction.columns import Column
from prose.extraction.ids import find_ids
from prose.extraction.names import Names
from prose.extraction.records import Records
from prose.reader import Reader, any_of, bare, json_in
from prose.text import pieces, sentences, whole

MAX_STRETCHES = 100
STRETCH_CHARS = 4_000
SHORT_STRETCH_CHARS = 700
NAME_CHARS = 80
NAMES_A_REPLY = 12
FEW_IDS = 8
"""Fewer ids than this may be incidental, and count only if an id column is asked for."""


def roster(
    reader: Reader, document: Document, columns: Sequence[Column], request: str
) -> tuple[Column, Records]:
    """The key column, which is added if none was asked for, and the records."""
    keys = [column for column in columns if column.like_a_key and column.measure.unit is None]
    key = next(
        (column for column in keys if column is columns[0] or column.name.lower().endswith("id")), None
    )
    ids = find_ids(document, f"{key.name} {key.description}" if key else "")
    if ids and (key or len(ids.found) >= FEW_IDS or columns[0].kind not in ("alias", None)):
        return key or Column("id"), Records(document, ids)
    key = key or next((column for column in columns if column.kind in ("alias", None)), Column("name"))
    names = _names(reader, document, key, request)
    if not names:
        raise ProseError(
            f'No records were found in {document.name}; see it with mode="preview", or use mode="answer".'
        )
    return key, Records(document, names)


def _names(reader: Reader, document: Document, key: Column, request: str) -> list[str]:
    chars = (
        SHORT_STRETCH_CHARS
        if reader.options.cell_by_cell
        else min(STRETCH_CHARS, reader.options.reading_chars)
    )
    stretches = [""]
    for passage in document.passages:
        for text in pieces(" ".join(passage.text.split()), chars):
            if len(stretches[-1]) + len(text) > chars:
                stretches.append("")
            stretches[-1] += f"{text}\n"
    if len(stretches) > MAX_STRETCHES:
        raise ProseError(
            f'{document.name} has no record ids and is too long to read whole; use mode="answer".'
        )
    lines = [[s for line in stretch.splitlines() for s in sentences(line)] for stretch in stretches]
    proper = Names([sentence for stretch in lines for sentence in stretch])

    def listed(stretch: list[str]) -> list[str]:
        offered = dict.fromkeys(name.text for sentence in stretch for name in proper.within(sentence))
        return _ask(reader, " ".join(stretch), list(offered), key, request)

    names = list(dict.fromkeys(name for found in reader.each(listed, filter(None, lines)) for name in found))
    # A surname alone is a second mention, not a second record.
    ends = {word for name in names if " " in name for word in (name.split()[0], name.split()[-1])}
    return [name for name in names if name not in ends]


def _ask(reader: Reader, text: str, offered: list[str], key: Column, request: str) -> list[str]:
    one = f'"{any_of(offered)}"'
    pattern = rf'\{{"names": \[({one}(, {one}){{0,{min(len(offered), NAMES_A_REPLY) - 1}}})?\]\}}'
    fields = {"names": {"type": "array", "items": {"type": "string"}}}
    constraint = pattern if offered and reader.options.cell_by_cell else None
    reply = reader.ask("names", len(text) // 3 + 40, fields, constraint, text=text, key=key, request=request)
    found = json_in(reply)
    if isinstance(found, dict):
        found = next(iter(found.values()), None)
    said = found if isinstance(found, list) else re.split(r'[",\n]', bare(reply))
    names = [name for item in said if 1 < len(name := str(item).strip("-* ")) <= NAME_CHARS]
    matches = (re.search(whole(name), text) or re.search(whole(name), text, re.I) for name in names)
    return [match[0] for match in matches if match]
