"""Which columns a question needs from a document."""

import re
from collections.abc import Collection, Iterable, Mapping

from prose.document import Document
from prose.extraction.columns import MAX_COLUMNS, Column
from prose.extraction.filling import evidence
from prose.extraction.ids import Ids, find_ids
from prose.extraction.records import MAX_RECORDS, Records
from prose.extraction.survey import COVERAGE, TELLING, Attribute, survey
from prose.reader import Reader, json_object
from prose.replies import json_in
from prose.text import excerpt, stems, whole, words
from scouting.notation.measures import SCALES, UNITS
from scouting.notation.words import HAN

NOTES_CHARS = 2_000
MAX_TOKENS = 600
NAME_WORDS = 2
ASKING_WORDS = stems(
    "give return list show number total name one two decimal place average 返回 多少 一个 数字"
)
"""Any question may have these, so they point to no column."""


def suggest(
    reader: Reader, document: Document, question: str, notes: str, samples: Mapping[str, Collection[object]]
) -> dict[str, str] | None:
    """Descriptions by column name, the key first."""
    ids = find_ids(document)
    if ids and len(ids.found) > MAX_RECORDS:
        return None
    records = Records(document, ids) if ids else None
    notes = _definitions(question, notes)
    if reader.options.cell_by_cell:
        columns = _surveyed(records, f"{question} {notes}", samples) if records else {}
    else:
        columns = _ask(reader, document, records, question, notes)
    if not columns or not ids:
        return columns or None
    key = _key_name(ids, samples)
    columns.pop(key, None)
    return {key: f"record id, such as {ids.found[0]}"} | columns


def _key_name(ids: Ids, samples: Mapping[str, Collection[object]]) -> str:
    """The column that holds these ids. Plain numbers could be anything, so theirs must sound like a key."""
    known = set(ids.found)
    shared = {
        name: len(known.intersection(map(str, values))) / len(values)
        for name, values in samples.items()
        if values and (not ids.labels or Column(name).like_a_key)
    }
    return max((name for name in shared if shared[name] >= COVERAGE), key=shared.__getitem__, default="id")


def _definitions(question: str, notes: str) -> str:
    """The lines of the notes that define a term of the question, as in "**Term**: meaning"."""
    asked = stems(question)
    lines = [(stems(re.split(r"[:：=]| means | is ", line)[0]), line) for line in notes.splitlines()]
    return "\n".join(line for term, line in lines if term and term <= asked)[:NOTES_CHARS]


def _ask(
    reader: Reader, document: Document, records: Records | None, question: str, notes: str
) -> dict[str, str]:
    chars = reader.options.reading_chars // 2
    if records:
        blocks = [
            block for record in records.all[:2] for block in evidence(record, record.clauses, chars // 2)
        ]
    else:
        spread = document.passages[:: max(len(document.passages) // 12, 1)]
        blocks = [excerpt(passage.text, chars // len(spread)) for passage in spread]
    column = json_object({"name": {"type": "string"}, "description": {"type": "string"}})
    fields = {"columns": {"type": "array", "items": column}}
    values = {"document": document.name, "blocks": blocks, "question": question, "notes": notes}
    found = json_in(reader.ask("columns", MAX_TOKENS, fields, None, has_ids=bool(records), **values))
    found = found.get("columns") if isinstance(found, dict) else found
    if not isinstance(found, list):
        return {}
    items = [item if isinstance(item, dict) else {"name": item} for item in found]
    named = [item for item in items[: MAX_COLUMNS - 1] if item.get("name")]
    return {str(item["name"]): str(item.get("description") or "") for item in named}


def _surveyed(records: Records, question: str, elsewhere: Iterable[str]) -> dict[str, str]:
    """The attributes that the question's words point to.

    If there are none, but it names a record or has no word of the columns `elsewhere`, then all of them.
    """
    attributes = survey(records)
    asked = {
        stem: word for word in words(question) for stem in stems(word) - ASKING_WORDS if not stem.isdigit()
    }
    claims: list[dict[str, str]] = [{} for _ in attributes]
    for stem, word in asked.items():
        weights = [attribute.weights[stem] for attribute in attributes]
        if any(weights):
            claims[weights.index(max(weights))][stem] = word
    pairs = list(zip(attributes, claims, strict=True))
    needed = [(found, own) for found, own in pairs if any(found.weights[stem] >= TELLING for stem in own)]
    mentions = (name for record in records.all for name in (record.id, record.alias) if name)
    homeless = not asked.keys() & stems(" ".join(elsewhere))
    if not needed and (homeless or any(re.search(whole(name), question) for name in mentions)):
        needed = pairs
    aliased = sum(bool(record.alias) for record in records.all) >= COVERAGE * len(records.all)
    chinese = re.search(f"[{HAN}]", records.all[0].clauses[0].text)
    columns = {"name": ""} if needed and (aliased or chinese) else {}
    for attribute, own in needed:
        name = _name(attribute, own, question)
        while name in columns:
            name = f"other_{name}"
        columns[name] = attribute.description
    return columns


def _name(attribute: Attribute, own: dict[str, str], question: str) -> str:
    """In the question's own words, which a small model finds easiest to match."""
    if attribute.suffix is None:
        return attribute.noun
    telling = (word for stem, word in own.items() if attribute.weights[stem] >= TELLING)
    said = [word for word in telling if word not in UNITS and word not in SCALES][:NAME_WORDS]
    if said and not said[0].isascii():
        said = [_longest_run(question, own.values())]
    return "_".join(filter(None, [*(said or [attribute.noun]), attribute.suffix])) or "quantity"


def _longest_run(question: str, pairs: Iterable[str]) -> str:
    """Overlapping pairs of Chinese characters, joined up again."""
    starts_a_pair = f"(?=(?:{'|'.join(map(re.escape, pairs))}))"
    return max(re.findall(f"(?:{starts_a_pair}.)+.", question), key=len, default="")
