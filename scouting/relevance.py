"""Which tables a question touches: by their names, their columns, their values and the joins between them."""

import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import dropwhile, pairwise
from pathlib import PurePosixPath
from statistics import median

from scouting.briefing import LARGE_FAMILY, Briefing, Column, Table
from scouting.names import FILLER, lexicon, words
from scouting.notation.words import HAN

STOP_WORDS = lexicon(
    "a all an and any are as at be by did do doe each find for from give has have how id in is it list "
    "many me much no not of on or return show than that the their there they this to was were what when "
    "where which who whose with yes"
)
TABLE_WEIGHT, VALUE_WEIGHT = 3.0, 2.0  # against 1 for a column's name
TOUCHED = 0.2  # a table with less than this share of the best score is passed over
LINKED = 5  # the best tables, between which joins are followed
OPENING = 3  # characters
HAN_OPENING = re.compile(f"[{HAN}]{{{OPENING}}}")
YEAR_DIGITS = 4  # a shorter number in a question is seldom a value of a text column
ADJECTIVES = ["", "n", "an", "ian", "ese"]  # Asian for Asia
PART_WEIGHT = AROUND_WEIGHT = 0.6
SUMMARY_COLUMNS, SUMMARY_CHARACTERS, FEW_PATHS = 20, 200, 6
SHORTEST_PART = 4  # of a word that is sought inside another: boat in lifeboat


@dataclass
class Match:
    table: Table
    score: float = 0
    """Above zero if the question touches the table."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The columns that the question touches, each with the values that it mentions, as stored."""


@lru_cache(maxsize=16_384)
def terms(text: str) -> frozenset[str]:
    """Words, and for Chinese each pair of neighbouring characters."""
    found = {word for word in words(text) if len(word) > 1} - STOP_WORDS
    for run in re.findall(f"[{HAN}]+", text):
        found.update(map("".join, pairwise(run)) if len(run) > 1 else run)
    return frozenset(found)


def rank(briefing: Briefing, question: str, meanings: Mapping[str, float] | None = None) -> list[Match]:
    """Every listed table, the best first. Ties keep the briefing's order.

    `meanings` has the cosine of the question's embedding with that of each table's `summary`.
    """
    asked, tables = terms(question), briefing.entries
    spread = Counter(
        term
        for table in tables
        for term in asked.intersection(
            terms(called(table)).union(terms(titles(table)), *(terms(c.name) for c in table.columns))
        )
    )
    weights = {term: math.log(1 + len(tables) / max(spread[term], 1)) for term in sorted(asked)}
    matches = [match(table, question, weights) for table in tables]
    share_values(matches)
    if meanings:
        add_meanings(matches, meanings)
    best = max((found.score for found in matches), default=0)
    for found in matches:
        found.score *= found.score >= TOUCHED * best
    add_links(briefing, sorted(matches, key=lambda found: -found.score))
    return sorted(matches, key=lambda found: -found.score)


def titles(table: Table) -> str:
    """What stands round a table: its folders, and the lines above it."""
    above = (note.detail for note in table.notes if note.kind == "quoted" and "below" not in note.text)
    return " ".join([*PurePosixPath(table.source).parent.parts[-2:], *above])


def summary(table: Table) -> str:
    """The text whose embedding stands for a table."""
    columns = ", ".join(" ".join(words(column.name)) for column in table.columns[:SUMMARY_COLUMNS])
    return f"{' '.join(words(called(table)))}. {titles(table)[:SUMMARY_CHARACTERS]}. {columns}"


def called(table: Table) -> str:
    """A large stack goes by its folders and files too, where they are few."""
    added = list(dropwhile(lambda column: not column.name.startswith("source_file"), table.columns))[1:]
    few = [c for c in added if len(table.parts) >= LARGE_FAMILY and len(c.values) <= FEW_PATHS and c.complete]
    return " ".join([table.name, *(str(value) for column in few for value in column.values)])


def add_meanings(matches: list[Match], meanings: Mapping[str, float]) -> None:
    """The nearest table gains as much as the best has by its words, and the middling one nothing."""
    middle, nearest = median(meanings.values()), max(meanings.values())
    most = max((found.score for found in matches), default=0) or 1
    for found in matches:
        found.score += most * max(meanings.get(found.table.name, 0) - middle, 0) / (nearest - middle or 1)


def match(table: Table, question: str, weights: dict[str, float]) -> Match:
    """Each term counts once, for the name of which it makes up the most."""
    found, earned = Match(table), dict.fromkeys(weights, 0.0)
    own = terms(called(table)) - FILLER
    inside = [term for term in weights if term in own or any(contains(term, word) for word in own)]
    for term in inside:
        earned[term] = TABLE_WEIGHT * min(len(inside) / len(own), 1) * (1 if term in own else PART_WEIGHT)
    for term in terms(titles(table)) & weights.keys():
        earned[term] = max(earned[term], AROUND_WEIGHT)
    for column in table.columns:
        named = terms(column.name)
        hits = named & weights.keys()
        for term in hits:
            earned[term] = max(earned[term], len(hits) / len(named))
        values = mentioned(column, question) if question else []
        if hits or values:
            found.columns[column.name] = values
    found.score = sum(weights[term] * share for term, share in earned.items())
    if re.search(r"[\d_]", table.name) and stands_alone(table.name.lower(), question.lower()):
        found.score += TABLE_WEIGHT * max(weights.values(), default=1)  # spelt out as in SQL
    return found


def contains(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return len(short) >= SHORTEST_PART and (long.startswith(short) or long.endswith(short))


def stands_alone(part: str, text: str) -> bool:
    return part in text and bool(re.search(rf"(?<![A-Za-z\d]){re.escape(part)}(?:e?s)?(?![A-Za-z\d])", text))


def mentioned(column: Column, question: str) -> list[str]:
    """The column's values that the question mentions, the longest first."""
    lowered = question.lower()
    texts = [
        value for value in (*column.values, *column.more_values, *column.words) if isinstance(value, str)
    ]
    begun = [text for text in texts if text.strip()[:OPENING].lower() in lowered]
    whole = [text for text in begun if is_mentioned(text.strip(), question, lowered)]
    # Chinese names are shortened from the end: 易方达 for 易方达基金管理有限公司.
    shortened = [text for text in begun if HAN_OPENING.match(text)]
    return sorted(whole or shortened, key=len, reverse=True)


def is_mentioned(text: str, question: str, lowered: str) -> bool:
    if len(text) < 2 or (text.isdecimal() and len(text) < YEAR_DIGITS):
        return False
    if not text.isascii():
        return text.lower() in lowered
    if len(text) == 2 or text.lower() in STOP_WORDS:  # a code such as IN or US, in its own case only
        return text.isupper() and stands_alone(text, question)
    forms = ADJECTIVES if len(text) >= SHORTEST_PART and text.isalpha() else [""]
    return any(stands_alone(text.lower() + ending, lowered) for ending in forms)


def share_values(matches: list[Match]) -> None:
    """A mentioned value counts for more, the fewer tables hold it."""
    held = [
        sorted({value.lower() for values in found.columns.values() for value in values}) for found in matches
    ]
    spread = Counter(value for values in held for value in values)
    for found, values in zip(matches, held, strict=True):
        found.score += VALUE_WEIGHT * sum(math.log(1 + len(matches) / spread[value]) for value in values[:3])


def add_links(briefing: Briefing, ranked: list[Match]) -> None:
    """A table on the shortest way from a touched table to a better one is needed as much as the former."""
    named = {found.table.name: found for found in ranked}
    neighbours = defaultdict(list)
    for join in briefing.joins:
        neighbours[join.left_table].append(join.right_table)
        neighbours[join.right_table].append(join.left_table)
    touched = [found for found in ranked[:LINKED] if found.score]
    reached = {found.table.name for found in touched[:1]}
    for found in touched[1:]:
        way = shortest_way(found.table.name, reached, neighbours)
        reached.update([found.table.name, *way])
        for name in way[1:-1]:
            named[name].score = max(named[name].score, found.score)


def shortest_way(start: str, goals: set[str], neighbours: dict[str, list[str]]) -> list[str]:
    ways, seen = deque([[start]]), {start}
    while ways:
        way = ways.popleft()
        if way[-1] in goals:
            return way
        fresh = [name for name in dict.fromkeys(neighbours[way[-1]]) if name not in seen]
        seen.update(fresh)
        ways.extend([*way, name] for name in fresh)
    return []
