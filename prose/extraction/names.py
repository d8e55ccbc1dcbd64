"""Proper names, told from words that are capitalised only because they open a sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from prose.text import STOP_WORDS
from scouting.notation.dates import MONTHS
from scouting.notation.measures import UNITS

_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
_WORD = rf"(?:(?:St|Dr|Mrs?|Ms|\p{{Lu}})\.(?= )|\p{{Lu}}{_LETTER}*+(?:[-'’](?!s\b){_LETTER}++)*)(?!\d)"
_LINK = "(?:of the|of|de|la|van|von|der|&)"
_RUN = regex.compile(rf"(?<![\p{{Latin}}\d]){_WORD}(?:(?:['’]s)? (?:{_LINK} )?{_WORD})*")
_CONTRACTION = re.compile(r"['’](t|m|d|ll|ve|re)$")
_CALENDAR = {*MONTHS, "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
_NEVER = STOP_WORDS | _CALENDAR | {"id"}


@dataclass(frozen=True)
class Name:
    text: str
    start: int
    sure: bool


class Names:
    """Knows how one document capitalises."""

    def __init__(self, sentences: Sequence[str]) -> None:
        self._sentences = sentences
        self._lower_case: set[str] = set()
        self._inside: set[str] = set()
        self._runs = {run[0] for sentence in sentences for run in _RUN.finditer(sentence)}
        for sentence in sentences:
            self._lower_case.update(re.findall(r"\b[a-z]+\b", sentence))
            self._inside.update(run[0] for run in _RUN.finditer(sentence) if run.start())

    def within(self, sentence: str) -> list[Name]:
        found = []
        for run, end in self._split(sentence):
            text = self._without_opener(run) if len(run) == end else run
            start = end - len(text)
            sure = start > 0 or " " in text or text in self._inside
            if _could_be_a_name(text) and (sure or text.lower() not in self._lower_case):
                found.append(Name(text, start, sure))
        return found

    def short_forms(self, names: Sequence[str]) -> dict[str, str]:
        """Each name by itself, and by a first or last word that the text uses alone and in no other name."""
        written = {name.text for sentence in self._sentences for name in self.within(sentence)}
        untitled = {re.sub(r"^(Mrs?|Ms|Dr)\.? ", "", name) for name in written.union(names)}
        uses = Counter(word for name in untitled if " " in name for word in name.split())
        ends = [(word, name) for name in names for word in (name.split()[0], name.split()[-1])]
        short = {word: name for word, name in ends if uses[word] == 1 and word in untitled}
        return short | {name: name for name in names}

    def _split(self, sentence: str) -> Iterator[tuple[str, int]]:
        """Each run of capitals, with its end. "Ada's Ford" is two names if Ada is also named alone."""
        for run in _RUN.finditer(sentence):
            owner, *owned = re.split(r"['’]s ", run[0], maxsplit=1)
            if owned and (owner in self._runs or owner.lower() in _NEVER):
                yield from ((owner, run.start() + len(owner)), (owned[0], run.end()))
            else:
                yield run[0], run.end()

    def _without_opener(self, run: str) -> str:
        first, _, rest = run.partition(" ")
        if run not in self._inside and (first.lower() in STOP_WORDS or rest in self._inside):
            return re.sub(r"^([a-z]+ )+", "", rest)
        return run


def _could_be_a_name(text: str) -> bool:
    """Miles could, and MWh could not."""
    if _CONTRACTION.search(text):
        return False
    return len(text) > 1 and text.lower() not in _NEVER and (text.istitle() or text.lower() not in UNITS)
