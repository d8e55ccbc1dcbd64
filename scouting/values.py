"""Findings about one column's values: lists, units and placeholders."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from scouting.briefing import Finding
from scouting.names import lexicon
from scouting.notation.codes import are_prices, is_in_the_tail
from scouting.notation.names import identifier, quote
from scouting.profiles import Value
from scouting.sample import CELL_CHARACTERS, ColumnSample
from scouting.spelling import literal, literals, percent

CATEGORY = 25  # the most values that are listed in full
EXAMPLES = 3
MOSTLY = 0.8
MOST_UNITS = 5  # more different suffixes make a code, and no quantity
SHORT_SCALE = 12
EXAMINED = 300  # the most distinct texts that are parsed or compared in a column
SCALES = {
    r"千万": "10,000,000",
    r"百万|million|[_( ](?-i:mn|MN)\b|(?:usd|eur|gbp|inr|rs|[$£€₹])[_ ]?mn\b|\(mn\)|[$£€]m\b": "1,000,000",
    r"万亿": "1,000,000,000,000",
    r"亿": "100,000,000",
    r"万": "10,000",
    r"billion|[_( ]bn\b": "1,000,000,000",
    r"千元|thousand|(?<![\d,])000s|['($£€]000\b|[$£€]k\b"
    r"|(?:sales|revenue|usd|eur|gbp|income|salary|budget|cost|population)[_ (]+k\b": "1,000",
}
SCALE = re.compile("|".join(f"({pattern})" for pattern in SCALES), re.IGNORECASE)
PER = re.compile(r"每|(?<![a-z])per(?![a-z])", re.IGNORECASE)
PERCENT = re.compile(r"%|pct|percent(?!ile)|百分|占比", re.IGNORECASE)
PROPORTION = lexicon("rate ratio share fraction proportion margin discount 率 比")
OFTEN_PERCENT = lexicon("interest growth unemployment inflation tax conversion churn 率")
QUANTITY = re.compile(r"\s*[-+]?([$€£¥￥]?)\s?[-+]?\d[\d,]*(?:\.\d+)?\s?(%|[万亿千百元]+|[A-Za-z]{1,7})?\s*")
NINES = re.compile(r"-?9{3,}(\.9*0?)?|-99(\.9*0?)?|99|-1(\.0)?")
NO_DATE = re.compile(r"9999-|0000-|0001-01-01|1900-01-01|1899-12-3|2999-12-31")
NO_TEXT = [
    spelling
    for text in ("", " ", "-", "--", "?", "n/a", "#n/a", "null", "none", "nan", "\\n", "—", "暂无", "未知")
    for spelling in dict.fromkeys([text, text.upper(), text.title(), text.replace("nan", "NaN")])
]


def parsed(column: ColumnSample, opening: str) -> list[tuple[Any, int]]:
    """The JSON values of a column in which every text begins with `opening`, each with its count."""
    if not column.is_text or not all(text.startswith(opening) for text in column.counts):
        return []
    found = []
    for text, count in column.counts.items():
        try:
            found.append((json.loads(text), count))
        except (ValueError, RecursionError):
            continue  # cut short in the sample, or no JSON
    return found


def is_plain(item: object) -> bool:
    """JSON also holds what SQLite and UTF-8 cannot: huge integers, and halves of characters."""
    return (
        item.isprintable() if isinstance(item, str) else isinstance(item, int | float) and abs(item) < 2**63
    )


def list_items(column: ColumnSample) -> Counter[Value] | None:
    """The plain items in a column of JSON lists. None for any other column."""
    lists = parsed(column, "[")
    items: Counter[Value] = Counter()
    for members, count in lists:
        items.update({item: count for item in members if is_plain(item)})
    return items if lists else None


def member_names(items: Iterable[object]) -> str:
    names = dict.fromkeys(name for item in items if isinstance(item, dict) for name in item if is_plain(name))
    return literals(islice(names, CATEGORY))


def json_findings(column: ColumnSample) -> Iterator[Finding]:
    evidence = f"{column.known} values read"
    if (items := list_items(column)) is not None:
        shown = [item for item, _ in items.most_common(CATEGORY if len(items) <= CATEGORY else EXAMPLES)]
        is_partial = len(shown) < len(items) or max(map(len, column.counts)) == CELL_CHARACTERS
        claim = "JSON lists (use json_each)"
        if shown:
            claim += f" of {literals(shown)}{', ...' * is_partial}"
        elif names := member_names(item for members, _ in parsed(column, "[") for item in members):
            claim += f" of objects with {names}"
        if empty := column.counts["[]"]:
            claim += f"; {percent(empty / len(column.cells))} are empty, '[]'"
        yield column.table.finding("json", claim, evidence)
    elif objects := parsed(column, "{"):
        claim = f"JSON objects (use ->>) with {member_names(members for members, _ in objects)}"
        yield column.table.finding("json", claim, evidence)


def units(column: ColumnSample) -> Iterator[Finding]:
    low, high = column.profile.minimum, column.profile.maximum
    if not column.is_measure or not (isinstance(low, int | float) and isinstance(high, int | float)):
        return
    evidence = f"its name, and values from {literal(low)} to {literal(high)}"
    is_percent = PERCENT.search(column.name)
    scale = SCALE.search(column.name)
    if scale and scale.lastindex and not PER.search(column.name[: scale.start()]):
        claim = f"in units of {list(SCALES.values())[scale.lastindex - 1]}"
    elif not is_percent and PROPORTION.isdisjoint(column.says.words):
        return
    elif low >= -1 and high <= 1 and not column.is_whole and "%" not in column.name:
        claim = "probably a ratio (0.5 is 50%)"
    elif is_percent:
        claim = "in percent (50 is 50%)"
    elif high <= 100 and not OFTEN_PERCENT.isdisjoint(column.says.words) and not column.is_whole:
        claim = "probably in percent (50 is 50%)"
    else:
        return
    yield Finding(kind="unit", claim=claim, evidence=evidence)


def numbers_as_text(column: ColumnSample) -> Iterator[Finding]:
    """Text that SQL would sum or sort wrongly. Codes made of digits are not meant to be summed."""
    if not column.is_text or column.says.is_id or not any(map(QUANTITY.fullmatch, islice(column.counts, 3))):
        return
    texts = [text for text in islice(column.counts, EXAMINED) if text not in NO_TEXT]
    matches = list(filter(None, map(QUANTITY.fullmatch, texts)))
    if len(matches) < MOSTLY * len(texts) or any(re.match(r"0\d", text) for text in texts):
        return
    by_unit = {match[1] + (match[2] or ""): match[0] for match in matches}
    evidence = f"{len(matches)} of {len(texts)} distinct values are numbers"
    if 1 < len(by_unit) <= MOST_UNITS:
        yield column.table.finding("unit", f"mixed units: {literals(by_unit.values())}", evidence)
    elif len(by_unit) == 1 and not column.profile.notes:
        plain = "" in by_unit and not any("," in text for text in texts)
        remedy = "CAST" if plain else "remove signs and separators, then CAST"
        name = quote(column.name)
        claim = f"numbers as text: {remedy} to compare or sum"
        sql = f"CASE WHEN {name} GLOB '*[0-9]*' THEN CAST({name} AS REAL) END" * plain
        yield column.table.finding("numbers-as-text", claim, evidence).model_copy(update={"sql": sql})


def stray_text(column: ColumnSample) -> Iterator[Finding]:
    """A database can hold text among its numbers, and SQLite sorts it above them all."""
    low, high = column.profile.minimum, column.profile.maximum
    if not isinstance(low, int | float):
        return
    if texts := list(dict.fromkeys(value for value in (*column.counts, high) if isinstance(value, str))):
        claim = (
            f"text among the numbers ({literals(texts[:EXAMPLES])}): MAX, AVG, > and ORDER BY are wrong"
            f" without WHERE typeof({identifier(column.name)}) != 'text'"
        )
        rows = sum(column.counts[text] for text in texts)
        evidence = f"in {rows} of {len(column.cells)} rows read"
        sql = "CASE WHEN typeof({0}) != 'text' THEN {0} END".format(quote(column.name))
        yield Finding(kind="numbers-as-text", claim=claim, evidence=evidence, sql=sql)


def sentinels(column: ColumnSample) -> Iterator[Finding]:
    """The profile's extremes are of all rows, so a sentinel is found however rare it is."""
    ends = dict.fromkeys(end for end in (column.profile.minimum, column.profile.maximum) if end is not None)
    found: list[Value]
    if column.is_number:
        found = [end for end in ends if not isinstance(end, str) and stands_apart(end, column)]
        if found:  # one code often has others beside it
            found += [v for v in column.counts if v not in ends and abs(v) >= 99 and stands_apart(v, column)]
    else:
        found = [end for end in ends if NO_DATE.match(str(end))]
        found += [text for text in NO_TEXT if text in column.counts]
    if found and len(column.counts) > 1:
        rows = sum(column.counts[value] for value in found)
        evidence = f"in {rows} of {len(column.cells)} rows read" if rows else "an extreme of the column"
        codes = literals(found)
        yield Finding(
            kind="sentinel", claim=f"{codes} may mean missing", evidence=evidence, sql=f"NOT IN ({codes})"
        )


def stands_apart(end: float, column: ColumnSample) -> bool:
    if not NINES.fullmatch(str(end)):
        return False
    rest = [value for value in column.counts if not NINES.fullmatch(str(value))]
    if end == -1:
        return (
            len(rest) > 2 and min(rest) >= 0 and (min(rest) > 0 or column.counts[-1] > 2 * column.counts[0])
        )
    if end == 99:  # also an ordinary number, so only beside a short scale
        return len(rest) > 1 and max(rest) <= SHORT_SCALE and column.counts[end] > 1
    if not rest or end < 0:
        return bool(rest) and end < 2 * min(0, *rest)
    return end > 2 * max(rest) and not (are_prices(rest) or is_in_the_tail(end, rest))
