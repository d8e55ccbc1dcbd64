"""What a document says of each record, clause by clause."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from prose.document import Document, Passage
from prose.errors import ProseError
from prose.extraction.columns import Measure, declared_measure
from prose.extraction.cutting import MASK, masked, part_numbers, spans
from prose.extraction.days import Calendar, Day
from prose.extraction.ids import Ids, Mention
from prose.extraction.mentions import Sentence, mentions
from prose.extraction.names import Name, Names
from prose.text import pieces, sentences, words
from scouting.notation.words import HAN

MAX_RECORDS = 1_000
SENTENCE_CHARS = 1_000
BESIDE = 3
"""A name within this many characters of an id is that record's name."""
MINOR_SHARE = 1 / 3
COMMON = 3
LED = 0.7
"""If this share of passages open with a record, a sentence that names none is about the last one named."""

_POINTS_BACK = re.compile(r"(It|Its|This|That|He|She|They)\b|[这该其它]")
_HAN_RUN = re.compile(f"(?=([{HAN}]{{4}}))")
_AMENDS = re.compile(r"[\W\d]*(\w+ )?(corrections?|errat|corrigend)|.{0,6}(更正|勘误)", re.I)


@dataclass(eq=False)
class Part:
    """A stretch that goes through the records once. A document has one for each group of attributes."""

    heading: str = ""
    lead: str = ""
    """What it says before its first record, such as the unit of all its figures."""
    records: set[str] = field(default_factory=set)

    @cached_property
    def measure(self) -> Measure:
        return declared_measure(f"{self.heading}. {self.lead}")

    @property
    def amends(self) -> bool:
        """Whether it is headed as a list of corrections."""
        return bool(_AMENDS.match(self.heading))


@dataclass(frozen=True, eq=False)
class Clause:
    text: str
    masked: str
    """The text with ids blotted out, so that they are not read as values."""
    sentence: str
    names: list[Name]
    days: list[Day]
    passage: Passage
    part: Part
    own: bool = False
    """False for a sentence that merely stands beside the record's own, in a passage about several."""

    def is_dated(self, at: int) -> bool:
        return any(day.covers(at) for day in self.days)

    def cut(self, start: int, end: int, own: bool) -> "Clause":
        names = [replace(name, start=name.start - start) for name in self.names if start <= name.start < end]
        days = [replace(day, start=day.start - start) for day in self.days if start <= day.start < end]
        text, masked = self.text[start:end], self.masked[start:end]
        return replace(self, text=text, masked=masked, names=names, days=days, own=own)


@dataclass(eq=False)
class Record:
    id: str
    alias: str = ""
    clauses: list[Clause] = field(default_factory=list)
    surroundings: list[Clause] = field(default_factory=list)
    """Every sentence of the passages that mention it."""
    called: dict[int, str] = field(default_factory=dict)
    """How each of those passages, by its `id()`, first refers to it."""


class Records:
    """The records of one document: those with `ids`, or else those with the given names.

    `named` has ids by the records' own names, where code finds none.
    """

    def __init__(self, document: Document, ids: Ids | Sequence[str], named: Mapping[str, str] = {}) -> None:
        self.ids = ids if isinstance(ids, Ids) else None
        self._found = ids.found if isinstance(ids, Ids) else ids
        if len(self._found) > MAX_RECORDS:
            count = f"{len(self._found)} records, over the limit of {MAX_RECORDS}"
            raise ProseError(f'{document.name} has {count}; use mode="answer".')
        self.passages = document.passages
        self._text = _marked(document, self.ids)
        self.all = self._read({} if self.ids else {name: name for name in self._found}, {})
        if self.ids:
            own, others = _own_names(self.all)
            own = own if 2 * len(own) > len(self.all) else {}
            own |= {name: id_ for name, id_ in named.items() if id_ not in own.values()}
            self.all = self._read(own, others | _chinese_names(self.all, document))
            by_id = {id_: name for name, id_ in own.items()}
            for record in self.all:
                record.alias = by_id.get(record.id, "")
        parts = dict.fromkeys(clause.part for record in self.all for clause in record.clauses)
        large = [part for part in parts if len(part.records) > MINOR_SHARE * len(self.all)]
        self.major = [part for part in large if part is large[0] or not part.amends]
        """The parts that cover many records. The others are addenda."""

    @cached_property
    def common_words(self) -> set[str]:
        """The words, or pairs of Chinese characters, that several records have."""
        texts = (" ".join(clause.text for clause in record.clauses) for record in self.all)
        users = Counter(word for text in texts for word in set(words(text)))
        return {word for word, count in users.items() if count >= COMMON}

    def _read(self, names: Mapping[str, str], others: Mapping[str, str]) -> list[Record]:
        records = {id_: Record(id_) for id_ in self._found}
        found = mentions(self._text, self.ids, names, others)
        about = [{mention.id for sentence in passage for mention in sentence} for passage in found]
        parts: dict[int, Part] = defaultdict(Part)
        titled: set[str] = set()
        openings = [bool(passage[0]) for passage in found if any(passage) and passage[1:]]
        trails = sum(openings) >= LED * len(openings)
        for at, number in enumerate(part_numbers([passage.section for passage, _ in self._text], about)):
            (passage, own), part = self._text[at], parts[number]
            if passage.kind == "heading":
                titled = about[at] if len(about[at]) == 1 else set()
                part.heading = part.heading if part.records or about[at] else passage.text
            elif not part.records:
                first = next((index for index, each in enumerate(found[at]) if each), len(own))
                part.lead = " ".join([part.lead, *(s.text for s in own[:first])]).strip()[-SENTENCE_CHARS:]
            if owners := about[at] or titled:
                whole_sentences = [
                    Clause(s.text, s.masked, s.text, s.names, s.days, passage, part) for s in own
                ]
                _deal(whole_sentences, found[at], {id_: records[id_] for id_ in owners}, trails)
        return [record for record in records.values() if record.clauses]


def _marked(document: Document, ids: Ids | None) -> list[tuple[Passage, list[Sentence]]]:
    """Without the stock sentences that come up in several sections."""
    passages = [(passage, _sentences(passage)) for passage in document.passages]
    sections = defaultdict(list)
    for passage, texts in passages:
        for text in texts:
            sections[text].append(passage.section)
    filler = {
        text
        for text, own in sections.items()
        if len(own) >= COMMON and len(set(own)) > 1 and not _POINTS_BACK.match(text)
    }
    filler = {text for text in filler if not (ids and any(ids.mentions([text])))}
    passages = [
        (p, [text for text in texts if text not in filler or p.kind == "heading"]) for p, texts in passages
    ]
    names = Names([text for passage, texts in passages if passage.kind != "heading" for text in texts])
    calendar = Calendar([passage.text for passage in document.passages])

    labels = ids.labels if ids else frozenset()

    def marked(text: str, found: list[Mention]) -> Sentence:
        blotted = masked(text, found)
        named = [name for name in names.within(blotted) if name.text.lower() not in labels]
        return Sentence(text, blotted, found, named, calendar.within(blotted))

    return [
        (passage, list(map(marked, texts, ids.mentions(texts) if ids else [[] for _ in texts])))
        for passage, texts in passages
    ]


def _deal(
    passage: list[Clause], mentions: list[list[Mention]], records: dict[str, Record], trails: bool
) -> None:
    """Give each clause of a passage to its records. A sentence that names none goes to its neighbours."""
    last = list(records) if len(records) == 1 else []
    for at, (sentence, found) in enumerate(zip(passage, mentions, strict=True)):
        coming = mentions[at + 1][:1] if mentions[at + 1 :] else []
        is_trailing = trails and bool(last) and not (coming and _POINTS_BACK.match(passage[at + 1].text))
        for start, end, id_ in found:
            label = (
                re.search(r"[A-Za-z]{3,} $", sentence.text[:start])
                if sentence.text[start:end].isdigit()
                else None
            )
            records[id_].called.setdefault(
                id(sentence.passage), sentence.text[label.start() if label else start : end]
            )
        neighbours = last if is_trailing else [*last, *(mention.id for mention in coming)]
        for start, end, owners in (
            spans(sentence.text, found) if found else [(0, len(sentence.text), neighbours)]
        ):
            clause = sentence.cut(start, end, own=bool(found) or is_trailing or len(records) == 1)
            for id_ in set(owners):
                records[id_].clauses.append(clause)
            if clause.own:
                last = list(dict.fromkeys(owners))
                sentence.part.records.update(owners)
    for record in records.values():
        record.surroundings += passage


def _own_names(records: list[Record]) -> tuple[dict[str, str], dict[str, str]]:
    """Ids by the names that stand where a record first appears and with no other: its best, and all."""
    users = defaultdict(set)
    for record in records:
        for clause in record.clauses:
            for name in clause.names if clause.own and clause.part is records[0].clauses[0].part else ():
                users[name.text].add(record.id)
    best: dict[str, str] = {}
    others: dict[str, str] = {}
    for record in records:
        ranked = [
            (not name.quoted, gap > BESIDE, " " not in name.text, gap, name.text)
            for clause in record.clauses
            if clause.passage is record.clauses[0].passage
            and (MASK in clause.masked or clause is record.clauses[0])
            for name in clause.names
            if clause.own and not clause.is_dated(name.start)
            if users[name.text] | users[name.text.split()[-1]] <= {record.id}
            if (gap := _gap(clause, name)) <= BESIDE or name.sure
        ]
        others |= {name: record.id for *_, name in ranked}
        if ranked:
            best[min(ranked)[-1]] = record.id
    return best, others


def _chinese_names(records: list[Record], document: Document) -> dict[str, str]:
    """No capitals mark them, but they open passages without ids, and introduce one record alone."""
    clauses = [(clause, record) for record in records for clause in record.clauses]
    taken = {id(clause.passage) for clause, _ in clauses}
    texts = (p.text for p in document.passages if id(p) not in taken and p.kind != "heading")
    openings = {found[1] for found in map(_HAN_RUN.match, texts) if found}
    uses = defaultdict(list)
    for clause, record in clauses if openings else ():
        for opening in openings.intersection(_HAN_RUN.findall(clause.text)):
            uses[opening].append((record, clause))
    return {
        opening: record.id
        for opening, ((record, clause), *others) in uses.items()
        if clause is record.clauses[0] and all(other is record for other, _ in others)
    }


def _gap(clause: Clause, name: Name) -> int:
    """The characters between a name and the nearest id. A semicolon between them counts as far."""
    ids = re.finditer(f"{MASK}+", clause.masked)
    end = name.start + len(name.text)
    between = (clause.text[end : id_.start()] or clause.text[id_.end() : name.start] for id_ in ids)
    return min((len(text) for text in between if ";" not in text), default=SENTENCE_CHARS)


def _sentences(passage: Passage) -> list[str]:
    texts = sentences(" ".join(passage.text.split()))
    return [piece for text in texts for piece in pieces(text, SENTENCE_CHARS)]
