"""What a document says of each record, clause by clause."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from prose.document import Document, Passage
from prose.errors import ProseError
from prose.extraction.columns import Measure, declared_measure
from prose.extraction.cutting import MASK, masked, part_numbers, spans
from prose.extraction.ids import Ids, Mention
from prose.extraction.names import Name, Names
from prose.text import pieces, sentences, whole, words
from scouting.notation.words import HAN

MAX_RECORDS = 1_000
SENTENCE_CHARS = 1_000
BESIDE = 3
"""A name within this many characters of an id is that record's name."""
MINOR_SHARE = 1 / 3
COMMON = 3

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
    passage: Passage
    part: Part
    own: bool = False
    """False for a sentence that merely stands beside the record's own, in a passage about several."""

    def cut(self, start: int, end: int, own: bool) -> "Clause":
        names = [replace(name, start=name.start - start) for name in self.names if start <= name.start < end]
        return replace(self, text=self.text[start:end], masked=self.masked[start:end], names=names, own=own)


@dataclass(eq=False)
class Record:
    id: str
    alias: str = ""
    clauses: list[Clause] = field(default_factory=list)
    surroundings: list[Clause] = field(default_factory=list)
    """Every sentence of the passages that mention it."""


class Records:
    """The records of one document: those with `ids`, or else those with the given names."""

    def __init__(self, document: Document, ids: Ids | Sequence[str]) -> None:
        self._found = ids.found if isinstance(ids, Ids) else ids
        if len(self._found) > MAX_RECORDS:
            count = f"{len(self._found)} records, over the limit of {MAX_RECORDS}"
            raise ProseError(f'{document.name} has {count}; use mode="answer".')
        self.title = next((passage.text for passage in document.passages if passage.kind == "heading"), "")
        self._passages = [(passage, _sentences(passage)) for passage in document.passages]
        self._names = Names([text for p, texts in self._passages if p.kind != "heading" for text in texts])
        find = ids.mentions if isinstance(ids, Ids) else _finder(self._names.short_forms(ids))
        self._mentions = [find(texts) for _, texts in self._passages]
        self.all = self._read({}, {})
        if isinstance(ids, Ids) and any(names := (_aliases(self.all), _chinese_names(self.all, document))):
            self.all = self._read(*names)
        parts = dict.fromkeys(clause.part for record in self.all for clause in record.clauses)
        large = [part for part in parts if len(part.records) > MINOR_SHARE * len(self.all)]
        self.major = [part for part in large if part is large[0] or not part.amends]
        """The parts that cover many records. The others are addenda."""

    def opening(self, part: Part) -> str:
        """A part's heading and lead. The first part's lead is left out, as it introduces them all."""
        return part.heading if part is self.major[0] else f"{part.heading} {part.lead}".strip()

    @cached_property
    def common_words(self) -> set[str]:
        """The words, or pairs of Chinese characters, that several records have."""
        texts = (" ".join(clause.text for clause in record.clauses) for record in self.all)
        users = Counter(word for text in texts for word in set(words(text)))
        return {word for word, count in users.items() if count >= COMMON}

    def _read(self, aliases: dict[str, str], other_names: dict[str, str]) -> list[Record]:
        alias_of = {id_: alias for alias, id_ in aliases.items()}
        records = {id_: Record(id_, alias_of.get(id_, "")) for id_ in self._found}
        by_alias = _finder(aliases | other_names)
        mentions = [
            [sorted(coded + named) for coded, named in zip(by_id, by_alias(texts), strict=True)]
            for (_, texts), by_id in zip(self._passages, self._mentions, strict=True)
        ]
        about = [{mention.id for sentence in passage for mention in sentence} for passage in mentions]
        parts: dict[int, Part] = defaultdict(Part)
        titled: set[str] = set()
        for at, number in enumerate(part_numbers([passage.section for passage, _ in self._passages], about)):
            (passage, texts), part = self._passages[at], parts[number]
            if passage.kind == "heading":
                titled = about[at] if len(about[at]) == 1 else set()
                part.heading = part.heading if part.records or about[at] else passage.text
            elif not part.records:
                first = next((index for index, found in enumerate(mentions[at]) if found), len(texts))
                part.lead = " ".join([part.lead, *texts[:first]]).strip()[-SENTENCE_CHARS:]
            if owners := about[at] or titled:
                blotted = map(masked, texts, self._mentions[at])
                whole_sentences = [
                    Clause(text, blot, text, self._names.within(blot), passage, part)
                    for text, blot in zip(texts, blotted, strict=True)
                ]
                _deal(whole_sentences, mentions[at], {id_: records[id_] for id_ in owners})
        return [record for record in records.values() if record.clauses]


def _deal(passage: list[Clause], mentions: list[list[Mention]], records: dict[str, Record]) -> None:
    """Give each clause of a passage to its records. A sentence that names none goes to its neighbours."""
    last = list(records) if len(records) == 1 else []
    for sentence, found, coming in zip(passage, mentions, [*mentions[1:], []], strict=False):
        neighbours = [*last, *(mention.id for mention in coming[:1])]
        for start, end, owners in (
            spans(sentence.text, found) if found else [(0, len(sentence.text), neighbours)]
        ):
            clause = sentence.cut(start, end, own=bool(found) or len(records) == 1)
            for id_ in set(owners):
                records[id_].clauses.append(clause)
            if clause.own:
                last = list(dict.fromkeys(owners))
                sentence.part.records.update(owners)
    for record in records.values():
        record.surroundings += passage


def _aliases(records: list[Record]) -> dict[str, str]:
    """For each record, the name that stands where it first appears and with no other record."""
    users = defaultdict(set)
    for record in records:
        for clause in record.clauses:
            for name in clause.names if clause.own else ():
                users[name.text].add(record.id)
    aliases = {}
    for record in records:
        ranked = [
            (gap > BESIDE, " " not in name.text, gap, name.text)
            for clause in record.clauses
            if clause.own and clause.passage is record.clauses[0].passage
            for name in clause.names
            if len(users[name.text]) == 1 and ((gap := _gap(clause, name)) <= BESIDE or name.sure)
        ]
        if ranked:
            aliases[min(ranked)[-1]] = record.id
    return aliases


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


def _finder(ids: dict[str, str]) -> Callable[[list[str]], list[list[Mention]]]:
    """Finds in each sentence the names that stand for ids."""
    pattern = re.compile("|".join(map(whole, sorted(ids, key=len, reverse=True))) or "(?!)")
    return lambda texts: [[Mention(*m.span(), ids[m[0]]) for m in pattern.finditer(text)] for text in texts]
