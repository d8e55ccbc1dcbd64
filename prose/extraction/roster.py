"""Fixing the records before anything is extracted: by their ids, or else by their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from prose.document import Document
from prose.errors import ProseError
from prose.extraction.candidates import candidates
from prose.extraction.cell import ask_cell
from prose.extraction.chinese import chinese_names
from prose.extraction.columns import Column
from prose.extraction.cues import prefer
from prose.extraction.ids import Ids, find_ids
from prose.extraction.names import Names, short_forms, untitled
from prose.extraction.records import MINOR_SHARE, Record, Records
from prose.reader import Reader, any_of, json_object
from prose.replies import bare, field, json_in, rows_in
from prose.text import pieces, sentences, whole
from scouting.notation.words import is_chinese

MAX_STRETCHES = 100
STRETCH_CHARS = 4_000
SHORT_STRETCH_CHARS = 700
NAME_CHARS = 80
NAMES_A_REPLY = 12
FEW_NAMES = 5
MOST_USES = 2
"""A record's name is in fewer passages of a section than this, on average."""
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
        return key or Column("id"), with_ids(reader, document, ids)
    named = key or next((column for column in columns if column.kind in ("alias", None)), Column("name"))
    names = recurring(document, named)
    if not (names and reader.options.cell_by_cell):
        listed = listed_names(reader, document, named, request)
        # The model's list is checked for coverage, unless it shows those names to be of something else.
        names = [*listed, *names] if not listed or set(listed) & set(names) else listed
    if ids and (not names or set(names) <= set(ids.found)):
        return named if names else Column("id"), Records(document, ids)
    if not names:
        raise ProseError(
            f'No records were found in {document.name}; see it with mode="preview", or use mode="answer".'
        )
    return named, Records(document, list(dict.fromkeys(names)))


def with_ids(reader: Reader, document: Document, ids: Ids) -> Records:
    """A small model names the records that code could not: no capitals mark a Chinese name."""
    records = Records(document, ids)
    taken = {record.alias for record in records.all} - {""}
    in_chinese = bool(records.all) and is_chinese(records.all[0].clauses[0].text)
    if not reader.options.cell_by_cell or not (taken or in_chinese):
        return records
    column = Column("名称" if in_chinese else "name")

    def name(record: Record) -> str:
        first = [clause for clause in record.clauses if clause.passage is record.clauses[0].passage]
        found = [
            each
            for each in candidates(record, first, column, "name" if taken else "words")
            if each.text not in taken
            and records.common_words.isdisjoint([each.text.lower(), *[each.text[:2]] * (not taken)])
        ]
        chosen = ask_cell(reader, record, column, prefer(found, lambda each: each.quoted), optional=False)
        return chosen.text if chosen else ""

    unnamed = [record for record in records.all if not record.alias]
    names = reader.each(name, unnamed)
    own = {
        name: record.id
        for name, record in zip(names, unnamed, strict=True)
        if name and names.count(name) == 1
    }
    return Records(document, ids, own) if own else records


def recurring(document: Document, key: Column) -> list[str]:
    """The proper names that come up about once in each section. A category's values come up more often."""
    body = [
        (p.section, sentences(" ".join(p.text.split()))) for p in document.passages if p.kind != "heading"
    ]
    proper = Names([sentence for _, texts in body for sentence in texts])
    written = [{n.text: None for text in texts for n in proper.within(text)} for _, texts in body]
    long = {untitled(name) for names in written for name in names if " " in name}
    parts = {part for name in long for part in short_forms({name: name}) if part != name}
    full = short_forms({name: name for name in long - parts})
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for (section, _), names in zip(body, written, strict=True):
        for name in dict.fromkeys(full.get(untitled(name), name) for name in names):
            uses[name][section] += 1
    spread = {name: used for name, used in uses.items() if 1 < len(used) > used.total() / MOST_USES}
    sizes = Counter(section for used in spread.values() for section in used)
    major = {section for section, size in sizes.items() if size > MINOR_SHARE * len(spread)}
    found = [name for name, used in spread.items() if 2 * len(major & used.keys()) > len(major)]
    found = max(found, chinese_names(document), key=len)
    exemplified = not key.examples or not set(key.examples).isdisjoint(found)
    return found if exemplified and len(found) >= FEW_NAMES else []


def listed_names(reader: Reader, document: Document, key: Column, request: str) -> list[str]:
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
    record = json_object({key.name: {"type": "string"}})
    small = reader.options.cell_by_cell
    reply = reader.ask(
        "names",
        len(text) // (3 if small else 1) + 40,
        {"names": {"type": "array", "items": {"type": "string"} if small else record}},
        pattern if offered and small else None,
        text=text,
        key=key,
        request=request,
    )
    found = json_in(reply)
    if isinstance(found, dict):
        found = next(iter(found.values()), None)
    said = [field(row, key.name) or field(row, "name") for row in rows_in(reply, [key.name, "name"])] or (
        found if isinstance(found, list) else re.split(r'[",\n]', bare(reply))
    )
    unlisted = (re.sub(r"^\s*(\d+[.)] |[-*])", "", str(item)).strip("* ") for item in said)
    names = [name for name in unlisted if 1 < len(name) <= NAME_CHARS]
    matches = (re.search(whole(name), text) or re.search(whole(name), text, re.I) for name in names)
    return [match[0] for match in matches if match]
