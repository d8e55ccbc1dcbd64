"""One spelling for each value of a text column, so that it can be grouped by."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from prose.extraction.candidates import Candidate
from prose.extraction.cell import ask_cell
from prose.extraction.columns import Column
from prose.extraction.names import short_forms, untitled
from prose.extraction.records import Record, Records
from prose.reader import Reader
from prose.text import stems

CATEGORY = 0.5
"""If more than this share of the values recur, the column holds categories."""


def alike(
    reader: Reader, records: Records, column: Column, picks: Sequence[Candidate | None]
) -> list[Candidate | None]:
    """A short name is given in full, and a lone wording of a category becomes the usual one."""
    texts = [pick.text for pick in picks if pick]
    named = (name.text for record in records.all for clause in record.clauses for name in clause.names)
    long = {
        text
        for text in (*texts, *(named if column.kind == "name" else ()))
        if text.isascii() and " " in text and text.istitle()
    }
    full = short_forms({name: name for name in long})
    spelt = {text: text if text in long else full.get(untitled(text), _usual(text, texts)) for text in texts}
    counts = Counter(map(spelt.__getitem__, texts))
    usual = [text for text, count in counts.items() if count > 1]
    are_categories = sum(counts[text] for text in usual) > CATEGORY * len(texts)

    def settle(pair: tuple[Record, Candidate | None]) -> Candidate | None:
        record, pick = pair
        if not pick:
            return None
        text = spelt[pick.text]
        if pick.kind == "words" and are_categories and text not in usual:
            akin = [other for other in usual if stems(other) and stems(other) <= stems(text)]
            offered = [replace(pick, text=other, kind="choice") for other in [*usual, text]]
            chosen = None if len(akin) == 1 else ask_cell(reader, record, column, offered, optional=False)
            text = chosen.text if chosen else akin[0] if akin else text
        return replace(pick, plain=text)

    return reader.each(settle, zip(records.all, picks, strict=True))


def _usual(text: str, texts: Sequence[str]) -> str:
    """Without a capital that only opens a sentence, or a last character in which Chinese wordings differ."""
    if text.isascii():
        return text.lower() if text.lower() in texts else text
    shared = text[:2]
    forms = {other for other in texts if other[:2] == shared and len(other) <= 3}
    return shared if len(text) <= 3 and shared in forms else text
