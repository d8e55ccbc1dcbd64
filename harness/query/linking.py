"""What a question's words may point at: stored values, numbers, and lines of the notes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from scouting import tokens
from scouting.briefing import Briefing, Column
from scouting.notation.dates import month_number
from scouting.notation.quantities import quantities
from scouting.relevance import STOP_WORDS, mentioned, terms

MOST_VALUES, MOST_PLACES = 6, 3
LEAST_MISSPELT_CHARS, NEARLY = 6, 0.86


@dataclass(frozen=True)
class Place:
    """Where a value is stored."""

    value: str
    table: str
    column: str


def texts(column: Column) -> list[str]:
    return [value for value in (*column.values, *column.more_values) if isinstance(value, str)]


def find_values(briefing: Briefing, question: str) -> list[Place]:
    """The longest first, less those that only occur inside a longer one. A typing slip is forgiven."""
    columns = [(table.name, column) for table in briefing.tables for column in table.columns]
    found = [Place(value, table, c.name) for table, c in columns for value in mentioned(c, question)]
    named = {term for table, column in columns for term in terms(table) | terms(column.name)}
    exact = " ".join(place.value.lower() for place in found)
    phrases = [
        p for p in _phrases(question) if not terms(p) & named and not any(w in exact for w in p.split())
    ]
    for table, column in columns if phrases else ():
        stored = {text.lower(): text for text in texts(column)}
        for phrase in phrases:
            alike = [text for text in stored if text[:1] == phrase[0] and abs(len(text) - len(phrase)) < 2]
            found += [
                Place(stored[near], table, column.name)
                for near in get_close_matches(phrase, alike, 1, NEARLY)
            ]
    values = sorted({place.value.lower() for place in found}, key=lambda value: (-len(value), value))
    lowered = question.lower()
    kept = [
        value
        for value in values
        if lowered.count(value) > sum(value in other for other in values if other != value)
        or value not in lowered
    ]
    return [
        place
        for value in kept[:MOST_VALUES]
        for place in [place for place in dict.fromkeys(found) if place.value.lower() == value][:MOST_PLACES]
    ]


def _phrases(question: str) -> Iterator[str]:
    words = re.findall(r"[^\W\d_]+", question.lower())[:200]
    for size in (1, 2, 3):
        for run in (words[at : at + size] for at in range(len(words) - size + 1)):
            if len(phrase := " ".join(run)) >= LEAST_MISSPELT_CHARS and STOP_WORDS.isdisjoint(run):
                yield phrase


def holds(briefing: Briefing, thing: str) -> bool:
    """Whether columns' names and values have half of the words for a thing, apart from tables' names."""
    wanted = terms(thing).difference(*(terms(table.name) for table in briefing.tables))
    columns = [column for table in briefing.tables for column in table.columns]
    known = {term for c in columns for text in (c.name, *texts(c)) for term in terms(text) & wanted}
    return 2 * len(known) >= len(wanted)


def numbers(text: str) -> set[str]:
    """The numbers that a query might take from this text, as SQL spells them."""
    found = {f"{float(quantity.value):.12g}" for quantity in quantities(text)}
    found |= {str(month) for word in re.findall(r"[A-Za-z]{3,}", text) if (month := month_number(word, "en"))}
    return found | set(re.findall(r"(?<![\d.])\d+(?:\.\d+)?", text))


def bearing(question: str, notes: str, budget: int, narrow: bool = False) -> list[str]:
    """The lines of some notes: all if they fit, or else those that share the most words with the question.

    `narrow` leaves out the definitions of terms that the question does not use, which lead a model astray.
    """
    lines = [line.strip(" -*\t").replace("**", "") for line in notes.splitlines() if not line.startswith("#")]
    asked = terms(question)

    def defines_another(line: str) -> bool:
        term = terms(found[1]) if (found := re.match(r"(.{1,50}?)(?:: |：)", line)) else frozenset()
        return bool(term) and 2 * len(term & asked) <= len(term)

    lines = [line for line in dict.fromkeys(lines) if terms(line) and not (narrow and defines_another(line))]
    if tokens.count("\n".join(lines)) <= budget:
        return lines

    def score(line: str) -> float:
        head = terms(re.split("[:：=]", line)[0])
        return len(head & asked) / max(len(head), 1) + len(terms(line) & asked) / len(asked or [0])

    kept: list[str] = []
    for line in sorted(lines, key=score, reverse=True):
        if score(line) >= 1 / 2 and tokens.count("\n".join([*kept, line])) <= budget:
            kept.append(line)
    return [line for line in lines if line in kept]
