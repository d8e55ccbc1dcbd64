"""The ids by which a document refers to its records: codes like K-204, or numbers after a label."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from prose.document import Document
from prose.extraction.units import SCALES, UNITS
from prose.text import HAN, STOP_WORDS

LEAST_IDS = 3
LONG_NUMBER = 5
"""A numeric id with this many digits is recognised without its label."""

_CODE = re.compile(
    r"(?<![A-Za-z0-9-])(?:[A-Z][A-Za-z]{0,5}(?:-[A-Z]{1,5})?[-_]?\d+(?:[-/]\d+)*[A-Z]?|[a-z]{2,8}[-_]\d+"
    r"|[a-z]{2,4}(?=[a-z]{0,20}[A-Z0-9])[A-Za-z0-9]{10,24})(?![A-Za-z0-9]|\.\d)"
)
_LABELLED = re.compile(
    rf"(?:(?<![A-Za-z])([A-Za-z]{{2,20}})[.:]? #?|(#)|([{HAN}]{{2}})[为是：]? ?)(\d{{1,12}})(?![A-Za-z0-9%]|[.,:/-]\d)"
)
_LABELS = frozenset(
    re.findall(
        r"\S+", "# id identifier no number ref reference record file case code entry 编号 档案 记录 序号 代码"
    )
)
_NOT_LABELS = re.compile(
    r"page|figure|table|section|chapter|part|step|paragraph|note|week|(jan|febr)uary|march|april|may|june|july"
    r"|august|(septem|octo|novem|decem)ber|usd|eur|gbp|cny|rmb"
)
_MEASURE = re.compile(" ?(?:" + "|".join(map(re.escape, [*SCALES, *UNITS])) + ")(?![a-z])")


@dataclass(frozen=True)
class Ids:
    found: list[str]
    """In order of first appearance."""
    labels: frozenset[str] = frozenset()
    """The words that mark a number as an id. Codes need none."""

    def mentions(self, text: str, known: set[str]) -> list[tuple[int, int, str]]:
        """The start, end and id of each mention."""
        if not self.labels:
            return [(*match.span(), match[0]) for match in _CODE.finditer(text) if match[0] in known]
        spans = {match.span(4) for label, match in _labelled(text) if label.lower() in self.labels}
        spans |= {match.span() for match in re.finditer(rf"(?<![\d.,])\d{{{LONG_NUMBER},}}(?![.,]?\d)", text)}
        return [(start, end, text[start:end]) for start, end in sorted(spans) if text[start:end] in known]


def find_ids(document: Document, hint: str = "") -> Ids | None:
    """The largest family of ids, or the one that `hint` has an example of."""
    texts = [passage.text for passage in document.passages]
    families = [Ids(codes) for codes in _code_families(texts)] + [_numbered(texts, hint)]
    examples = {_prefix(code) for code in _CODE.findall(hint)}
    hinted = [ids for ids in families if ids.found and _prefix(ids.found[0]) in examples]
    plausible = [ids for ids in families if len(ids.found) >= LEAST_IDS and not _quarters(ids.found)]
    return max(hinted or plausible, key=lambda ids: len(ids.found), default=None)


def _code_families(texts: list[str]) -> list[list[str]]:
    codes = dict.fromkeys(code for text in texts for code in _CODE.findall(text))
    by_prefix, by_shape = defaultdict(list), defaultdict(list)
    for code in codes:
        by_prefix[_prefix(code)].append(code)
        by_shape[re.sub(r"\d", "0", re.sub(r"[A-Z]", "A", code))].append(code)
    # Codes of one shape are one family if their letters vary, as in flight numbers.
    mixed = [family for family in by_shape.values() if len(set(map(_prefix, family))) >= LEAST_IDS]
    return [*by_prefix.values(), *mixed]


def _prefix(code: str) -> str:
    opaque = code[0].islower() and code.isalnum()
    return code[:2] if opaque else re.split(r"\d", code)[0]


def _quarters(codes: list[str]) -> bool:
    return set(codes) <= {"Q1", "Q2", "Q3", "Q4"}


def _labelled(text: str) -> Iterable[tuple[str, re.Match[str]]]:
    for match in _LABELLED.finditer(text):
        if not _MEASURE.match(text, match.end()):
            yield match[1] or match[2] or match[3], match


def _numbered(texts: list[str], hint: str) -> Ids:
    """Numbers after a known label, a capitalised word, or the noun in a column such as `patient_id`."""
    seen = [(label, match[4]) for text in texts for label, match in _labelled(text)]
    numbers: dict[str, set[str]] = defaultdict(set)
    for label, number in seen:
        word = label.lower()
        if word in _LABELS or not (word in STOP_WORDS or _NOT_LABELS.fullmatch(word)):
            numbers[word].add(number)
    named = _LABELS | set(re.findall(r"([a-z]+)[_ ]?(?:id|no|number)\b", hint.lower()))
    titled = {label.lower() for label, _ in seen if label.istitle()}
    labels = {
        word for word in numbers if word in named or (word in titled and len(numbers[word]) >= LEAST_IDS)
    }
    known = {number for word in labels for number in numbers[word]}
    # A later section may use another label for the same numbers.
    labels |= {word for word, after in numbers.items() if len(after) >= LEAST_IDS and after <= known}
    return Ids(
        list(dict.fromkeys(number for label, number in seen if label.lower() in labels)), frozenset(labels)
    )
