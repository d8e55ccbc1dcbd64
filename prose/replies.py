"""Generous parsing of a reading call's reply. Whether it is true is checked elsewhere."""

import csv
import json
import re
from collections.abc import Collection, Iterator

from prose.text import squeezed

NOTHING = "not stated"
MAX_REPLY_CHARS = 100_000
MAX_FALSE_STARTS = 50
MAX_DEPTH = 6
PARENT = ""
"""In a row, the field for the key under which the reply nested it."""

Row = dict[str, str]
"""Values by squeezed field name. A missing value is empty."""

_REFUSAL = re.compile(
    r"(not (stated|given|found|known|mentioned|specified|available)\b.*|i (don't|do not|cannot|can't)\b.*"
    r"|(the )?(document|passage|text)s? (do|does)(n't| not)\b.*|none|null|n/a|unknown|未提及|未知|)\W*",
    re.I | re.S,
)
_FIELD = re.compile(r"(?:^|[;,|{] ?)[-*\d. ]*[\"'`*]*([^\W\d][\w ]{0,40}?)[\"'`*]* ?[:：=]\**\s*", re.M)


def bare(reply: str) -> str:
    """The reply without reasoning or code fences."""
    return re.sub(r"```\w*", "", reply.rpartition("</think>")[2][:MAX_REPLY_CHARS]).strip()


def says_nothing(reply: str) -> bool:
    return bool(_REFUSAL.fullmatch(reply.strip()))


def json_in(reply: str) -> object:
    """The first JSON object or array in a reply, or None."""
    return next(_json_values(bare(reply)), None)


def rows_in(reply: str, names: Collection[str]) -> list[Row]:
    """The records that have any of these fields: in JSON of any nesting, a table, or "name: value" pairs."""
    text, wanted = bare(reply), {squeezed(name) or name for name in names}
    rows = [row for value in _json_values(text) for row in _nested(value, wanted, "", MAX_DEPTH)]
    return rows or _tabulated(text, wanted) or _paired(text, wanted)


def field(row: Row, name: str) -> str:
    value = row.get(squeezed(name) or name, "")
    return "" if says_nothing(value) else value


def field_in(reply: str, name: str) -> str:
    """The one value that was asked for, under this name or another. A reply in plain words is itself it."""
    text = bare(reply)
    if labelled := re.match(rf"\W{{0,2}}{re.escape(name)}\**:\**\s*(.*)", text, re.I):
        text = labelled[1]
    elif rows := rows_in(text, [name]):
        return field(rows[0], name)
    found = json_in(text) if text.startswith(("{", "[")) else None
    value = text.strip('"*` ') if found is None else _text(found)
    return "" if says_nothing(value) else value


def _json_values(text: str) -> Iterator[object]:
    """Of an array that was cut off, the items that are whole."""
    at = failures = 0
    while failures < MAX_FALSE_STARTS and (start := re.compile(r"[{\[]").search(text, at)):
        try:
            value, at = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError):
            at, failures = start.end(), failures + 1
        else:
            yield value


def _nested(value: object, wanted: set[str], parent: str, depth: int) -> Iterator[Row]:
    if isinstance(value, list) and depth:
        for item in value:
            yield from _nested(item, wanted, parent, depth - 1)
    elif isinstance(value, dict) and depth:
        row = {squeezed(name) or name: _text(item) for name, item in value.items()}
        if wanted & row.keys():
            yield {PARENT: parent} | row
        else:
            for name, item in value.items():
                yield from _nested(item, wanted, name, depth - 1)


def _text(value: object, depth: int = MAX_DEPTH) -> str:
    """A value may come wrapped, as in {"value": 5, "unit": "kg", "quote": "..."}."""
    if value is None or not depth:
        return ""
    if isinstance(value, dict):
        inner = _text(value.get("value", next(iter(value.values()), None)), depth - 1)
        return f"{inner} {_text(value.get('unit'), depth - 1)}".strip() if inner else ""
    if isinstance(value, list):
        return ", ".join(_text(item, depth - 1) for item in value)
    return str(value).strip()


def _tabulated(text: str, wanted: set[str]) -> list[Row]:
    """Markdown, or values between tabs or commas, under a header."""
    lines = [line for line in text.splitlines() if line.strip("|-: ")]
    for delimiter in "|\t,":
        table = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]
        for at, cells in enumerate(table):
            header = [squeezed(cell) for cell in cells]
            if len(header) > 1 and wanted.intersection(header):
                body = (row for row in table[at + 1 :] if len(row) == len(header))
                return [dict(zip(header, map(str.strip, row), strict=True)) for row in body]
    return []


def _paired(text: str, wanted: set[str]) -> list[Row]:
    """Also JSON that is broken or cut off. A field that comes again opens the next record."""
    rows: list[Row] = [{}]
    _, *parts = _FIELD.split(text)
    for name, value in zip(map(squeezed, parts[::2]), parts[1::2], strict=True):
        if name in rows[-1]:
            rows.append({})
        rows[-1][name] = value.partition("\n")[0].strip("\"'*`,;{}[] ")
    return [row for row in rows if wanted & row.keys()]
