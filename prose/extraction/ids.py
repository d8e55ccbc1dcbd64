"""The ids by which a document refers to its records: codes like K-204, or numbers after a label."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from prose.document import Document
from prose.text import STOP_WORDS
from scouting.notation.dates import MONTHS
from scouting.notation.measures import SCALES, UNITS
from scouting.notation.ordinals import ordinals
from scouting.notation.words import HAN

LEAST_IDS = 3
LEAST_RECURRING = 5

_CODE = re.compile(
    r"(?<![A-Za-z0-9-])(?:[A-Z][A-Za-z]{0,5}(?:-[A-Z]{1,5})?[-_]?\d+(?:[-/]\d+)*[A-Z]?|[a-z]{2,8}[-_]\d+"
    r"|[a-z]{2,4}(?=[a-z]{0,20}[A-Z0-9])[A-Za-z0-9]{10,24})(?![A-Za-z0-9]|\.\d)"
)
_NUMBER = re.compile(r"(?<!\d)(?<!\d[.,:/-])\d{1,12}(?![A-Za-z0-9%]|[.,:/-]\d)")
_LABEL = re.compile(rf"(?:(?:([A-Za-z]+) )?([A-Za-z]{{2,}})[.:]? #?|(#)|([{HAN}]{{2}})[为是：]? ?)$")
_LABEL_CHARS = 40
_NOUN = re.compile(r" ([a-z]{3,})")
_AFTER_A_NAME = re.compile(r"[A-Z][a-z]+[\"”]?(,[\"”]? | \()$")
_BEFORE_A_NAME = re.compile(r"(,| \() ?(the )?[\"“]?[A-Z][a-z]")
APPOSED = "("
"""The label of a number that stands beside a name, as in Red Hen (107)."""
_MEASURE = re.compile(" ?(?:" + "|".join(map(re.escape, [*SCALES, *UNITS])) + ")(?![a-z])")
_APPOSED_DIGITS = 3
_LONG_NUMBER = 4
"""A numeric id with this many digits is recognised without its label, unless it could be a year."""
_YEAR = re.compile(r"(1[5-9]|20)\d\d")
_GENERIC = {"#", "id", "identifier", "no", "number", "ref", "reference", "code", "编号", "序号", "代码"}
"""These mark a record's id, and also a code that is one of its attributes."""
_LABELS = _GENERIC | {"record", "file", "case", "entry", "档案", "记录"}
_NOT_LABELS = {"page", "figure", "table", "section", "chapter", "part", "step", "paragraph", "note", "week"}
_NOT_LABELS |= {*MONTHS, *UNITS, *STOP_WORDS} - _LABELS


class Mention(NamedTuple):
    start: int
    end: int
    id: str


class _Labelled(NamedTuple):
    mention: Mention
    label: str
    qualifier: str
    """The "publisher" of "publisher ID 4"."""


@dataclass(frozen=True)
class Ids:
    found: list[str]
    """In order of first appearance."""
    labels: frozenset[str] = frozenset()
    """The words that mark a number as an id. Codes need none."""

    def mentions(self, sentences: list[str]) -> list[list[Mention]]:
        """For each sentence of one passage."""
        if not self.labels:
            known = self._known.intersection(_subjects(" ".join(sentences)))
            return [[Mention(*m.span(), m[0]) for m in _CODE.finditer(s) if m[0] in known] for s in sentences]
        numbered = [list(_labelled(sentence)) for sentence in sentences]
        subjects = set(_numbered_subjects([one for found in numbered for one in found], self.labels))
        return [[one.mention for one in found if self._marks(one, subjects)] for found in numbered]

    def _marks(self, number: _Labelled, subjects: set[str]) -> bool:
        id_ = number.mention.id
        labelled = id_ in subjects and number.label.lower() in self.labels
        is_apposed = number.label.lower() in (APPOSED, "number") and len(id_) >= _APPOSED_DIGITS
        return id_ in self._known and (labelled or is_apposed or _is_long(id_))

    @cached_property
    def _known(self) -> set[str]:
        return set(self.found)


def find_ids(document: Document, hint: str = "") -> Ids | None:
    """The largest family of ids, or the one that `hint` has an example of."""
    texts = [passage.text for passage in document.passages]
    families = [*map(Ids, _code_families(texts)), _numbered(texts, hint), _counted(texts)]
    examples = {_prefix(code) for code in _CODE.findall(hint)}
    hinted = [ids for ids in families if ids.found and _prefix(ids.found[0]) in examples]
    quarters = {"Q1", "Q2", "Q3", "Q4"}
    plausible = [
        ids for ids in families if len(ids.found) >= LEAST_IDS and not quarters.issuperset(ids.found)
    ]
    return max(hinted or plausible, key=lambda ids: len(ids.found), default=None)


def _code_families(texts: list[str]) -> list[list[str]]:
    by_prefix, by_shape = defaultdict(list), defaultdict(list)
    for code in dict.fromkeys(code for text in texts for code in _subjects(text)):
        by_prefix[_prefix(code)].append(code)
        by_shape[re.sub(r"\d", "0", re.sub(r"[A-Z]", "A", code))].append(code)
    # Codes of one shape are one family if their letters vary, as in flight numbers.
    mixed = [family for family in by_shape.values() if len(set(map(_prefix, family))) >= LEAST_IDS]
    return [*by_prefix.values(), *mixed]


def _subjects(passage: str) -> list[str]:
    """A passage's codes. Of opaque keys only the first is its subject, and the rest are links."""
    codes = _CODE.findall(passage)
    opaque = [code for code in codes if _is_opaque(code)]
    return [code for code in codes if code in opaque[:1] or not _is_opaque(code)]


def _is_opaque(code: str) -> bool:
    return code[0].islower() and code.isalnum()


def _prefix(code: str) -> str:
    return code[:2] if _is_opaque(code) else re.split(r"\d", code)[0]


def _labelled(text: str) -> Iterator[_Labelled]:
    """Every whole number without a unit, with the words before it."""
    for number in _NUMBER.finditer(text):
        if not _MEASURE.match(text, number.end()):
            lead = _LABEL.search(text[max(number.start() - _LABEL_CHARS, 0) : number.start()])
            label, qualifier = (lead[2] or lead[3] or lead[4], lead[1] or "") if lead else ("", "")
            if _AFTER_A_NAME.search(text, max(number.start() - _LABEL_CHARS, 0), number.start()):
                label = APPOSED if text[number.end() : number.end() + 1] in (")", ",") else label
            if label.lower() in _NOT_LABELS | {""} and _BEFORE_A_NAME.match(text, number.end()):
                label = APPOSED
            yield _Labelled(Mention(*number.span(), number[0]), label, qualifier.lower())


def _numbered_subjects(passage: list[_Labelled], labels: frozenset[str]) -> list[str]:
    """The first id, and later ones unless they read as its attributes: "ID 7 has the publisher code 4"."""
    numbers = [number for number in passage if number.label.lower() in labels]
    return [
        number.mention.id
        for number in numbers
        if number.label.lower() not in _GENERIC
        or f"{number.qualifier} {number.label.lower()}" in labels
        or (number.label == numbers[0].label and number.qualifier in ("", "and", numbers[0].qualifier))
    ]


def _numbered(texts: list[str], hint: str) -> Ids:
    """Numbers after a known label and the key's noun or example, or else after a capitalised word.

    Failing those, after any word whose numbers all come round again, and only if ids were asked for.
    """
    passages = [list(_labelled(text)) for text in texts]
    after: dict[str, set[str]] = defaultdict(set)
    titled = set()
    uses: Counter[str] = Counter()
    for number in (number for passage in passages for number in passage):
        if (word := number.label.lower()) and word not in _NOT_LABELS and word != APPOSED:
            after[word].add(number.mention.id)
            uses[word] += 1
            titled |= {word} if number.label.istitle() else set()
    repeated = {word for word, numbers in after.items() if len(numbers) >= LEAST_IDS}
    nouns = set(re.findall(r"([a-z]+)[_ ]?(?:id|no|number)\b", hint.lower()))
    examples = set(_NUMBER.findall(hint))
    hinted = {word for word in after if word in nouns or (word in repeated and after[word] & examples)}
    marks = {word for word in after if word in _LABELS or (word in repeated and word.endswith("号"))}
    recurring = {
        word for word in repeated if hint and uses[word] >= 2 * len(after[word]) >= 2 * LEAST_RECURRING
    }
    labels = frozenset(marks | hinted | (set() if hinted & repeated else titled & repeated) or recurring)
    if any(len(after[word]) >= LEAST_RECURRING for word in labels):  # then "the number 38 bus" is by the way
        labels = frozenset(
            word for word in labels if uses[word] > 1 or word in hinted or _is_long(min(after[word]))
        )
    firsts = (next((n for n in passage if n.label.lower() in labels), None) for passage in passages)
    forms = Counter(
        f"{first.qualifier} {first.label.lower()}" for first in firsts if first and first.qualifier
    )
    labels |= {form for form, count in forms.items() if count >= LEAST_IDS}  # as in "play No. 3"
    marked = {id_ for passage in passages for id_ in _numbered_subjects(passage, labels)}
    apposed = {
        number.mention.id
        for passage in passages
        for number in passage
        if number.label.lower() in (APPOSED, "number")
    }
    marked |= {
        id_
        for id_ in apposed
        if len(id_) >= _APPOSED_DIGITS and not _YEAR.fullmatch(id_) and _fits(id_, marked)
    }
    every = Counter(number.mention.id for passage in passages for number in passage)
    found = dict.fromkeys(
        id_
        for id_, count in every.items()
        if id_ in marked or (count > 1 and _is_long(id_) and _fits(id_, marked))
    )
    # A later section may use another label for the same numbers.
    top = max(map(int, found), default=0)
    counts_up = LEAST_RECURRING <= len(found) >= top / 2  # then any small number is among them
    others = {
        word
        for word in repeated
        if after[word] <= found.keys() and not (counts_up and 4 * len(after[word]) < top)
    }
    if counts_up:
        others = {word for word in others if uses[word] < 1.2 * len(after[word])}
        return Ids([str(number) for number in range(min(1, *map(int, found)), top + 1)], labels | others)
    return Ids(list(found), labels | others)


def _counted(texts: list[str]) -> Ids:
    """Records that only go by ordinals: the first play, the second play."""
    numbers = defaultdict(set)
    for text in texts:
        for match, number in ordinals(text):
            if after := _NOUN.match(text, match.end()):
                numbers[after[1]].add(number)
    nouns = {
        word: own for word, own in numbers.items() if word not in _NOT_LABELS and len(own) >= max(own) / 2
    }
    noun = max(nouns, key=lambda word: len(nouns[word]), default="")
    if len(nouns.get(noun, ())) < 2 * LEAST_RECURRING:
        return Ids([])
    return Ids([str(number) for number in range(1, max(nouns[noun]) + 1)], frozenset({noun}))


def _is_long(number: str) -> bool:
    return len(number) >= _LONG_NUMBER and not _YEAR.fullmatch(number)


def _fits(number: str, ids: set[str]) -> bool:
    """Whether an unlabelled number lies among ids that all start alike."""
    return len(ids) >= LEAST_IDS and all(len(id_) == len(number) and id_[0] == number[0] for id_ in ids)
