"""Proper names, told from words that are capitalised only because they open a sentence."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import regex

from prose.text import STOP_WORDS
from scouting.notation.dates import MONTHS
from scouting.notation.measures import UNITS
from scouting.notation.words import HAN

_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
_WORD = (
    rf"(?!I [a-z])(?:(?:St|Dr|Mrs?|Ms|\p{{Lu}})\.(?= )|\p{{Lu}}{_LETTER}*+(?:[-'’](?!s\b){_LETTER}++)*)(?!\d)"
)
_LINK = "(?:of the|of|de|la|van|von|der|&)"
_RUN = regex.compile(rf"(?<![\p{{Latin}}\d]){_WORD}(?:(?:['’]s|(?<=s)['’])? (?:{_LINK} )?{_WORD})*")
_QUOTED = re.compile(r'(?<=[“《「])[^“”《》「」]{2,60}(?=[”》」])|(?:(?<=^")|(?<=[ (]"))[A-Z][^"]{1,60}(?=")')
_TITLE = re.compile(r"^(Mrs?|Ms|Dr)\.? ")
_CONTRACTION = re.compile(r"['’](t|m|d|ll|ve|re)$")
_CALENDAR = {*MONTHS, "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
_NEVER = STOP_WORDS | _CALENDAR | {"id"}


@dataclass(frozen=True)
class Name:
    text: str
    start: int
    sure: bool
    quoted: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Names:
    """Knows how one document capitalises."""

    def __init__(self, sentences: Sequence[str]) -> None:
        self._lower_case: set[str] = set()
        self._inside: set[str] = set()
        self._runs = {run[0] for sentence in sentences for run in _RUN.finditer(sentence)}
        for sentence in sentences:
            self._lower_case.update(re.findall(r"\b[a-z]+\b", sentence))
            self._inside.update(run[0] for run in _RUN.finditer(sentence) if run.start())
        self._parts = {word for run in self._runs if " " in run for word in run.split()}
        self._surnames = Counter(run.split()[-1] for run in self._runs if " " in run)

    def within(self, sentence: str) -> list[Name]:
        titles = [match for match in _QUOTED.finditer(sentence) if not match[0][0].islower()]
        found = [Name(match[0].rstrip(",."), match.start(), True, True) for match in titles]
        for run, end in self._split(sentence):
            if any(match.start() < end <= match.end() for match in titles):
                continue
            text = self._without_opener(run) if len(run) == end else run
            start = end - len(text)
            sure = start > 0 or " " in text or text in self._inside
            sure |= text in self._parts and text.lower() not in self._lower_case
            if _could_be_a_name(text) and (sure or text.lower() not in self._lower_case):
                found.append(Name(text, start, sure))
        return sorted(found, key=lambda name: name.start)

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
        is_ordinary = rest in self._inside and (
            " " in rest or first.lower() in self._lower_case or self._surnames[rest] > 1
        )
        if run not in self._inside and (first.lower() in STOP_WORDS or is_ordinary):
            return re.sub(r"^([a-z]+ )+", "", rest)
        return run


def short_forms(owners: Mapping[str, str]) -> dict[str, str]:
    """The runs of words in these names that only one owner has. In Chinese, a name's start and end."""
    users = defaultdict(set)
    for name, owner in owners.items():
        words = _TITLE.sub("", name).split()
        runs = {" ".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)}
        if re.fullmatch(f"[{HAN}]+", name):
            runs = {part for size in range(2, len(name) + 1) for part in (name[:size], name[-size:])}
        for run in runs:
            users[re.sub(r"['’]s?$", "", run)].add(owner)
    return {run: min(own) for run, own in users.items() if len(own) == 1 and run.lower() not in _NEVER}


def untitled(name: str) -> str:
    return _TITLE.sub("", name)


def _could_be_a_name(text: str) -> bool:
    """Miles could, and MWh could not."""
    if _CONTRACTION.search(text):
        return False
    return len(text) > 1 and text.lower() not in _NEVER and (text.istitle() or text.lower() not in UNITS)
