"""Which columns a question needs from a document."""

import re
from collections.abc import Collection, Mapping

from pydantic import BaseModel

from prose.document import Document
from prose.extraction.cache import kept
from prose.extraction.columns import MAX_COLUMNS
from prose.extraction.filling import evidence
from prose.extraction.ids import find_ids
from prose.extraction.records import MAX_RECORDS, Records
from prose.extraction.survey import COVERAGE, Attribute, survey
from prose.reader import Reader, field_in, json_in, json_object
from prose.text import HAN, excerpt, stems, whole

SAMPLES = 3
NOTES_CHARS = 2_000
MAX_TOKENS = 600
NAME_TOKENS = 16
NAME = r"[a-z]{2,14}(_[a-z]{2,14}){0,2}"
ASKING_WORDS = stems(
    "give return list show number total name one two decimal place average 返回 多少 一个 数字"
)
"""Any question may have these, so they point to no column."""


class Suggestion(BaseModel):
    columns: dict[str, str]


def suggest(
    reader: Reader, document: Document, question: str, notes: str, samples: Mapping[str, Collection[object]]
) -> dict[str, str] | None:
    """Descriptions by column name, the key first. With no question, every column that is found."""
    ids = find_ids(document)
    if ids and len(ids.found) > MAX_RECORDS:
        return None
    records = Records(document, ids) if ids else None
    notes = _definitions(question, notes)
    if not reader.options.cell_by_cell:
        job = ("suggest", question, notes)
        columns = kept(
            reader, document, job, Suggestion, lambda: _ask(reader, document, records, question, notes)
        ).columns
    else:
        columns = _surveyed(reader, document, records, f"{question} {notes}".strip()) if records else {}
    if not columns or not ids:
        return columns or None
    known = set(ids.found)
    shared = {
        name: len(known & set(map(str, values))) / max(len(values), 1) for name, values in samples.items()
    }
    key = max((name for name in shared if shared[name] >= COVERAGE), key=shared.__getitem__, default="id")
    return {key: f"record id, such as {ids.found[0]}"} | {
        name: note for name, note in columns.items() if name != key
    }


def _definitions(question: str, notes: str) -> str:
    """The lines of the notes that define a term of the question, as in "**Term**: meaning"."""
    asked = stems(question)
    lines = [(stems(re.split(r"[:：=]| means | is ", line)[0]), line) for line in notes.splitlines()]
    return "\n".join(line for term, line in lines if term and term <= asked)[:NOTES_CHARS]


def _ask(
    reader: Reader, document: Document, records: Records | None, question: str, notes: str
) -> Suggestion:
    chars = reader.options.reading_chars // 2
    if records:
        blocks = [block for record in records.all[:2] for block in evidence(record, chars // 2)]
    else:
        spread = document.passages[:: max(len(document.passages) // 12, 1)]
        blocks = [excerpt(passage.text, chars // len(spread)) for passage in spread]
    column = json_object({"name": {"type": "string"}, "description": {"type": "string"}})
    fields = {"columns": {"type": "array", "items": column}}
    values = {"document": document.name, "blocks": blocks, "question": question, "notes": notes}
    found = json_in(reader.ask("columns", MAX_TOKENS, fields, None, has_ids=bool(records), **values))
    found = found.get("columns") if isinstance(found, dict) else found
    items = (
        [item if isinstance(item, dict) else {"name": item} for item in found]
        if isinstance(found, list)
        else []
    )
    named = [item for item in items[: MAX_COLUMNS - 1] if item.get("name")]
    return Suggestion(columns={str(item["name"]): str(item.get("description") or "") for item in named})


def _surveyed(reader: Reader, document: Document, records: Records, question: str) -> dict[str, str]:
    attributes = survey(records)
    named = kept(reader, document, "survey", Suggestion, lambda: _named(reader, attributes)).columns
    asked = stems(question) - ASKING_WORDS
    columns = {
        name: description
        for (name, description), attribute in zip(named.items(), attributes, strict=True)
        if asked & (attribute.cues | stems(name.removesuffix(attribute.suffix).replace("_", " ")))
    }
    mentions = (name for record in records.all for name in (record.id, record.alias) if name)
    if not columns and (not question or any(re.search(whole(name), question) for name in mentions)):
        columns = named
    aliased = sum(bool(record.alias) for record in records.all) >= COVERAGE * len(records.all)
    chinese = re.search(f"[{HAN}]", records.all[0].clauses[0].text)
    return {"name": ""} | columns if columns and (aliased or chinese) else columns


def _named(reader: Reader, attributes: list[Attribute]) -> Suggestion:
    """The model's one job here is to name each attribute."""
    columns: dict[str, str] = {}
    for attribute in attributes:
        plainest = sorted(
            attribute.samples,
            key=lambda sample: (
                -len(stems(sample.clause.text) & attribute.cues) / (len(sample.clause.text) + 100)
            ),
        )
        reply = reader.ask(
            "naming",
            NAME_TOKENS,
            {"name": {"type": "string"}},
            NAME,
            context=attribute.context,
            samples=plainest[:SAMPLES],
        )
        words = re.findall(r"[a-z]+", field_in(reply, "name").lower())[:3]
        words = [
            word for word in words if word not in ("name", "id", "in") and word[:4] != attribute.suffix[:4]
        ]
        name = "_".join([*words, attribute.suffix]).strip("_") or "value"
        while name in columns:
            name = f"other_{name}"
        columns[name] = attribute.description
    return Suggestion(columns=columns)
