"""The names and values that a question's words mean, where one side is Chinese and the other is not."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from harness.query.linking import texts
from scouting.briefing import Briefing
from scouting.notation.words import HAN, is_chinese, segments
from scouting.relevance import STOP_WORDS

LEAST_FOR_A_NAME, LEAST_FOR_A_VALUE = 0.8, 0.9
MOST_HELD, MOST_WORDS, VALUE_CHARS = 5_000, 100, 30

Cosines = Callable[[Sequence[str], Sequence[str]], list[list[float]]]


@dataclass(frozen=True)
class Gloss:
    said: str
    meant: str
    is_value: bool


def glosses(question: str, briefing: Briefing, cosines: Cosines) -> list[Gloss]:
    columns = [column for table in briefing.tables for column in table.columns]
    names = [*(table.name for table in briefing.tables), *(column.name for column in columns)]
    values = (text for c in sorted(columns, key=lambda c: c.distinct) for text in texts(c))
    return [
        *(Gloss(*pair, False) for pair in pairs(question, names, LEAST_FOR_A_NAME, cosines)),
        *(
            Gloss(*pair, True)
            for pair in pairs(question, filter(is_wording, values), LEAST_FOR_A_VALUE, cosines)
        ),
    ]


def pairs(question: str, held: Iterable[str], least: float, cosines: Cosines) -> Iterator[tuple[str, str]]:
    """A phrase of the question and a text in the other script, where each is the other's nearest."""
    in_chinese = is_chinese(question)
    if not (foreign := [text for text in dict.fromkeys(held) if is_chinese(text) != in_chinese][:MOST_HELD]):
        return
    phrases = list(dict.fromkeys(_chinese(question) if in_chinese else _english(question)))[:MOST_WORDS]
    rows = cosines(phrases, list(map(_in_words, foreign)))
    for phrase, row in zip(phrases, rows, strict=False):
        best = row.index(nearest := max(row))
        if nearest >= least and nearest == max(other[best] for other in rows):
            yield phrase, foreign[best]


def _chinese(question: str) -> Iterator[str]:
    for run in re.findall(f"[{HAN}]+", question):
        cut = segments(run)
        yield from (word for word, is_content in cut if is_content and word[1:])
        yield from (one + other for (one, first), (other, second) in pairwise(cut) if first and second)


def _english(question: str) -> Iterator[str]:
    words = re.findall(r"[^\W\d_]{2,}", question.lower())
    yield from (word for word in words if word not in STOP_WORDS)
    yield from (" ".join(pair) for pair in pairwise(words) if STOP_WORDS.isdisjoint(pair))


def is_wording(value: str) -> bool:
    return 1 < len(value) <= VALUE_CHARS and not re.search(r"\d", value)


def _in_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\s]+", " ", name).strip().lower()
