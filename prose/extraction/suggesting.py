"""Which of a document's fields a question needs, and in what units."""

import re
from collections.abc import Collection, Iterator, Mapping

from prose.document import Document
from prose.extraction.columns import MAX_COLUMNS, Column, Measure, declared_measure
from prose.extraction.fields import COVERAGE, Field, propose
from prose.extraction.ids import Ids, find_ids
from prose.extraction.records import MAX_RECORDS, Records
from prose.extraction.roster import listed_names, recurring, with_ids
from prose.reader import Reader, any_of
from prose.replies import field_in
from prose.text import excerpt, stems, whole
from scouting.notation.measures import SCALES
from scouting.notation.quantities import quantities

FEW_FIELDS = 8
"""Up to here all are extracted, which the later questions then share."""
NOTES_CHARS, OPENING_CHARS = 2_000, 1_200
LEAST_RECORDS = 5
SHORT_CHARS = 12_000
"""A longer document without ids is not read whole for names, unless its table is asked for."""


def suggest(
    reader: Reader, document: Document, question: str, notes: str, samples: Mapping[str, Collection[object]]
) -> dict[str, str] | None:
    """Descriptions by column name, the key first."""
    ids, texts = find_ids(document), [p.text for p in document.passages if p.kind in ("text", "heading")]
    if ids and (len(ids.found) > MAX_RECORDS or not _in_prose(ids, texts)):
        return None
    names = [] if ids else recurring(document, Column("name")) or _series(reader, document, texts)
    if not ids and len(names) < LEAST_RECORDS:
        return None
    records = with_ids(reader, document, ids) if ids else Records(document, names)
    if not (proposed := propose(reader, records)):
        return None
    question = f"{question}\n{_definitions(question, notes)}".strip()
    if not (fields := _needed(reader, records, proposed, question, samples)):
        return None
    key = _holder(records, samples) or proposed[0].name
    columns = {key: f"record {'id' if ids else 'name'}, such as {records.all[0].id}"}
    for name, description in (column for field in fields for column in _columns(field, question)):
        columns[f"other_{name}" if name == key else name] = description
    return dict(list(columns.items())[:MAX_COLUMNS])


def _in_prose(ids: Ids, texts: list[str]) -> bool:
    """And not in a drawn table, which is in the database already."""
    text = "\n".join(texts)
    return sum(id_ in text for id_ in ids.found) >= COVERAGE * len(ids.found)


def _series(reader: Reader, document: Document, texts: list[str]) -> list[str]:
    """The names in a short document, if the model finds that it goes through records."""
    if len(texts) < LEAST_RECORDS or len(text := "\n".join(texts)) > SHORT_CHARS:
        return []
    fields = {"series": {"type": "string", "enum": ["Yes", "No"]}}
    reply = reader.ask("series", 16, fields, "Yes|No", text=excerpt(text, OPENING_CHARS))
    is_series = field_in(reply, "series").lower().startswith("yes")
    return listed_names(reader, document, Column("name"), "") if is_series else []


def _needed(
    reader: Reader,
    records: Records,
    proposed: list[Field],
    question: str,
    samples: Mapping[str, Collection[object]],
) -> list[Field]:
    """The model chooses, and the question's words add to its choice. No table's name hides a field."""
    key, *fields = proposed
    asked = stems(question)
    named = [
        field for field in fields if asked & stems(" ".join([field.name.replace("_", " "), *field.examples]))
    ]
    known = (
        name for record in records.all for name in (record.id, record.alias) if name and not name.isdigit()
    )
    titles = [
        *(p.text for p in records.passages[:1]),
        *(f"{part.heading} {part.lead}" for part in records.major),
    ]
    bears = (
        named
        or asked & stems(" ".join(titles)) - stems(" ".join(samples).replace("_", " "))
        or not samples
        or asked & stems(key.name.replace("_", " ")) - {"id", "name"}
        or any(re.search(whole(n), question, re.I) for n in known)
    )
    if not fields or (bears and len(fields) <= FEW_FIELDS):
        return fields
    one = any_of(field.name for field in fields)
    reply = reader.ask(
        "needed",
        10 * len(fields),
        {"columns": {"type": "array", "items": {"type": "string", "enum": [field.name for field in fields]}}},
        f"none|{one}(, {one}){{0,{len(fields) - 1}}}",
        fields=fields,
        question=question,
    )
    chosen = [field for field in fields if field in named or re.search(rf"\b{field.name}\b", reply)]
    if chosen and len(fields) <= FEW_FIELDS:
        return fields
    return [field for field in fields if field in chosen or (chosen and field.kind == "alias")]


def _columns(field: Field, question: str) -> Iterator[tuple[str, str]]:
    """In the question's unit. Its figures are in ones, so a scale may need a second column."""
    if not field.unit or field.unit.dimension == "share":
        yield field.column()
        return
    spoken = [found for found in quantities(question) if found.unit and not found.like_a_year]
    measures = [
        *map(declared_measure, re.split("[,，;；\n]", question)),
        *(Measure(found.unit) for found in spoken),
    ]
    own = (m for m in measures if m.unit and m.unit.dimension == field.unit.dimension)
    wanted = next(own, Measure())
    yield field.column(wanted)
    if wanted.scale > 1 and any(found.scale >= SCALES["thousand"] for found in spoken):
        yield field.column(Measure(wanted.unit))


def _holder(records: Records, samples: Mapping[str, Collection[object]]) -> str:
    """The column that holds these ids. Numbers could be anything, so theirs must sound like a key."""
    known, are_numbers = {record.id for record in records.all}, records.ids and records.ids.labels
    shared = {
        name: len(known.intersection(map(str, values))) / len(values)
        for name, values in samples.items()
        if values and (not are_numbers or Column(name).like_a_key)
    }
    return max((name for name in shared if shared[name] >= COVERAGE), key=shared.__getitem__, default="")


def _definitions(question: str, notes: str) -> str:
    """The lines of the notes that define a term of the question, as in "**Term**: meaning"."""
    asked = stems(question)
    lines = [(stems(re.split(r"[:：=]| means | is ", line)[0]), line) for line in notes.splitlines()]
    return "\n".join(line for term, line in lines if term and term <= asked)[:NOTES_CHARS]
