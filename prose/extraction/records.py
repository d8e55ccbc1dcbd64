"""What a document says of each record, cut out clause by clause."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise

from prose.document import Document, Passage
from prose.errors import ProseError
from prose.extraction.columns import Measure, declared_measure
from prose.extraction.ids import Ids
from prose.extraction.names import Name, Names
from prose.text import pieces, sentences, whole

MAX_RECORDS = 1_000
SENTENCE_CHARS = 1_000
MASK = "□"
BESIDE = 3
"""A name within this many characters of an id is that record's name."""
MINOR_SHARE = 1 / 3
REPEATS = 3
"""Without a heading, so many passages in a row about earlier records open a new part."""

Mention = tuple[int, int, str]
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"[;；]",
        r",? (?:while|whereas|but) |, and |，(?:而|但)",
        r" and ",
        r", |，|: ",
        r" than ",
    )
]
_LIST = re.compile(rf"(?<!{MASK}){MASK}+(?:(?:, {MASK}+)+,?)? and {MASK}")


@dataclass(eq=False)
class Part:
    """A stretch that goes through the records once. A document has one for each group of attributes."""

    heading: str = ""
    """The one above its first record."""
    lead: str = ""
    """What it says before its first record, such as the unit of all its figures."""
    records: set[str] = field(default_factory=set)

    @cached_property
    def measure(self) -> Measure:
        return declared_measure(f"{self.heading}. {self.lead}")


@dataclass(frozen=True, eq=False)
class Clause:
    text: str
    masked: str
    """The text with ids blotted out, so that they are not read as values."""
    sentence: str
    names: list[Name]
    passage: Passage
    part: Part
    own: bool
    """False for a sentence that merely stands beside the record's own, in a passage about several."""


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
        found = ids.found if isinstance(ids, Ids) else ids
        if len(found) > MAX_RECORDS:
            raise ProseError(
                f'{document.name} has {len(found)} records, over the limit of {MAX_RECORDS}; use mode="answer".'
            )
        self._passages = [(passage, _sentences(passage)) for passage in document.passages]
        self._names = Names(text for p, texts in self._passages if p.kind != "heading" for text in texts)
        self.title = next((passage.text for passage in document.passages if passage.kind == "heading"), "")
        known = set(found)
        self._ids = (
            (lambda text: ids.mentions(text, known)) if isinstance(ids, Ids) else _finder(self._short(found))
        )
        self.all = self._cut(found, {})
        if isinstance(ids, Ids) and (aliases := self._aliases()):
            self.all = self._cut(found, aliases)
        parts = dict.fromkeys(clause.part for record in self.all for clause in record.clauses)
        self.major = [part for part in parts if len(part.records) > MINOR_SHARE * len(self.all)]
        """The parts that cover many records. The others are addenda."""

    def opening(self, part: Part) -> str:
        """A part's heading and lead. The first part's lead is left out, as it introduces them all."""
        return part.heading if part is self.major[0] else f"{part.heading} {part.lead}".strip()

    def _cut(self, found: Sequence[str], aliases: dict[str, str]) -> list[Record]:
        alias_of = {id_: alias for alias, id_ in aliases.items()}
        records = {id_: Record(id_, alias_of.get(id_, "")) for id_ in found}
        by_alias = _finder(aliases)
        mentions = [
            [sorted(self._ids(text) + by_alias(text)) for text in texts] for _, texts in self._passages
        ]
        about = [{id_ for sentence in passage for *_, id_ in sentence} for passage in mentions]
        parts = _parts([passage.section for passage, _ in self._passages], about)
        titled: set[str] = set()
        for (passage, texts), within, ids, part in zip(self._passages, mentions, about, parts, strict=True):
            if passage.kind == "heading":
                titled = ids if len(ids) == 1 else set()
                part.heading = part.heading if part.records or ids else passage.text
            self._deal(
                passage, list(zip(texts, within, strict=True)), part, [records[id_] for id_ in ids or titled]
            )
        return [record for record in records.values() if record.clauses]

    def _deal(
        self, passage: Passage, texts: list[tuple[str, list[Mention]]], part: Part, about: list[Record]
    ) -> None:
        """Give each clause of a passage to its records. A sentence that names none goes to its neighbours."""
        by_id = {record.id: record for record in about}
        last = list(by_id) if len(about) == 1 else []
        for at, (text, mentions) in enumerate(texts):
            if not (mentions or part.records or passage.kind == "heading"):
                part.lead = f"{part.lead} {text}"[-SENTENCE_CHARS:]
            if not about:
                continue
            following = [id_ for _, later in texts[at + 1 : at + 2] for *_, id_ in later[:1]]
            spans = list(_spans(text, mentions)) if mentions else [(0, len(text), [*last, *following])]
            for start, end, owners in spans:
                clause = self._clause(text, start, end, passage, part, bool(mentions) or len(about) == 1)
                for id_ in dict.fromkeys(owners):
                    by_id[id_].clauses.append(clause)
                if clause.own:
                    part.records.update(last := owners)
            sentence = self._clause(text, 0, len(text), passage, part, False)
            for record in about:
                record.surroundings.append(sentence)

    def _clause(self, sentence: str, start: int, end: int, passage: Passage, part: Part, own: bool) -> Clause:
        masked = _masked(sentence, self._ids(sentence))
        names = [
            Name(n.text, n.start - start, n.sure)
            for n in self._names.within(masked)
            if start <= n.start < end
        ]
        return Clause(sentence[start:end], masked[start:end], sentence, names, passage, part, own)

    def _short(self, names: Sequence[str]) -> dict[str, str]:
        """Each name, and its first or last word where that stands alone and is in no other, as a surname."""
        proper = {
            name.text for _, texts in self._passages for text in texts for name in self._names.within(text)
        }
        longer = [re.sub(r"^(Mrs?|Ms|Dr)\.? ", "", name) for name in proper | set(names)]
        uses = Counter(word for name in set(longer) if " " in name for word in name.split())
        ends = [(word, name) for name in names for word in (name.split()[0], name.split()[-1])]
        short = {word: name for word, name in ends if uses[word] == 1 and word in longer}
        return short | {name: name for name in names}

    def _aliases(self) -> dict[str, str]:
        """For each record, the name that stands where it first appears and with no other record."""
        users = defaultdict(set)
        for record in self.all:
            for clause in record.clauses:
                for name in clause.names if clause.own else ():
                    users[name.text].add(record.id)
        aliases = {}
        for record in self.all:
            first = [c for c in record.clauses if c.own and c.passage is record.clauses[0].passage]
            ranked = [
                (gap > BESIDE, " " not in name.text, gap, name.text)
                for clause in first
                for name in clause.names
                if len(users[name.text]) == 1 and ((gap := _gap(clause, name)) <= BESIDE or name.sure)
            ]
            if ranked:
                aliases[min(ranked)[-1]] = record.id
        return aliases


def _sentences(passage: Passage) -> list[str]:
    return [
        piece for text in sentences(" ".join(passage.text.split())) for piece in pieces(text, SENTENCE_CHARS)
    ]


def _masked(sentence: str, mentions: list[Mention]) -> str:
    for start, end, _ in mentions:
        sentence = sentence[:start] + MASK * (end - start) + sentence[end:]
    return sentence


def _gap(clause: Clause, name: Name) -> int:
    end = name.start + len(name.text)
    gaps = (
        max(mask.start() - end, name.start - mask.end()) for mask in re.finditer(f"{MASK}+", clause.masked)
    )
    return min(gaps, default=SENTENCE_CHARS)


def _finder(ids: dict[str, str]) -> Callable[[str], list[Mention]]:
    pattern = re.compile("|".join(map(whole, sorted(ids, key=len, reverse=True))) or "(?!)")
    return lambda text: [(*match.span(), ids[match[0]]) for match in pattern.finditer(text)]


def _spans(sentence: str, mentions: list[Mention]) -> Iterator[tuple[int, int, list[str]]]:
    """Cut between the mentions of different records, at the strongest break. "A, B and C" stay together."""
    lists = [range(*found.span()) for found in _LIST.finditer(_masked(sentence, mentions))]
    start, owners = 0, [mentions[0][2]]
    for (_, left, _), (right, _, id_) in pairwise(mentions):
        if id_ in owners:
            continue
        breaks = next(filter(None, (list(kind.finditer(sentence, left, right)) for kind in _BREAKS)), None)
        if breaks and not any(left in span for span in lists):
            yield start, breaks[-1].start(), owners
            start, owners = breaks[-1].end(), []
        owners.append(id_)
    yield start, len(sentence), owners


def _parts(sections: list[str], about: list[set[str]]) -> list[Part]:
    """Each passage's part. A new one opens where the records of the present one begin to come round again."""
    parts: list[Part] = []
    part = Part()
    seen: set[str] = set()
    for _, section in groupby(zip(sections, about, strict=True), key=lambda pair: pair[0]):
        passages = [ids for _, ids in section]
        everyone = set().union(*passages)
        if 2 * len(everyone & seen) > len(everyone):
            part, seen = Part(), set()
        coming = [ids for ids in reversed(passages) if ids]
        for ids in passages:
            ahead = coming[-REPEATS:]
            again = set().union(*ahead)
            if len(ahead) == REPEATS <= len(again) and again <= seen:
                part, seen = Part(), set()
            if ids:
                seen |= coming.pop()
            parts.append(part)
    return parts
