"""A grammar of the queries worth writing: the shown names, the known joins, and the question's own values.

A clause that nothing in the question calls for is left out, since a small model adds them out of habit.
"""

import json
import re
from collections.abc import Iterable

from harness.config.profile import Profile
from harness.query import question as wording
from harness.query.compact import View, columns, condition, qualified
from harness.query.focus import ends, is_named, likeness
from scouting.briefing import Column
from scouting.notation.names import identifier, quote_text
from scouting.relevance import terms

MOST_CATEGORY_VALUES = 12
CODE_CHARS = 3
"""A question seldom spells out a value this short, such as F or USA."""
SEXES = {"female": r"\b(wom[ae]n|girls?)\b|女", "male": r"\b(m[ae]n|boys?)\b|男"}
DEFINED = {"negation", "either", "arithmetic", "share"}
"""The cues that a definition can add to the question's."""


def grammar(view: View, question: str, definitions: list[str], profile: Profile) -> str:
    """In Lark's syntax."""
    text = "\n".join([question, *definitions])
    shown = [(match.table.name, column) for match in view.matches for column in columns(match)]
    phrases = wording.phrases(text)
    stored = {value for match in view.matches for values in match.columns.values() for value in values}
    for _, column in shown:
        if column.complete and len(column.values) <= MOST_CATEGORY_VALUES:
            values = (value for value in column.values if isinstance(value, str))
            stored.update(value for value in values if _may_be_meant(value, column, text))
    parts = phrases or re.findall(r"\w+", question) or [""]
    return profile.render(
        "grammar",
        asks=wording.cues(question) | wording.cues(text) & DEFINED,
        tables=_names(identifier(match.table.name) for match in view.matches),
        columns=_columns(shown),
        numeric=_columns([(table, column) for table, column in shown if _has_figures(column)] or shown),
        dates=_columns([(table, column) for table, column in shown if _has_dates(column)]),
        flags=_columns([(t, c) for t, c in shown if c.complete and c.values and set(c.values) <= {0, 1}]),
        gaps=_columns([(t, c) for t, c in shown if c.nulls and is_named(c.name, terms(question))]),
        joins=_names(f"{identifier(end)} ON {condition(join)}" for join in view.joins for end in ends(join)),
        numbers=_any_of(wording.numbers(text)),
        texts=_any_of(map(quote_text, stored | phrases)),
        patterns=_any_of(quote_text(form.format(part)) for part in parts for form in ("%{}%", "%{}", "{}%")),
    )


def _may_be_meant(value: str, column: Column, text: str) -> bool:
    asked = terms(text) | {sex for sex, words in SEXES.items() if re.search(words, text, re.IGNORECASE)}
    if any(
        name[:2] == value[:2] and re.search(r"(ch|sh|ian|ese|an)$", name) for name in wording.phrases(text)
    ):
        return True  # French for France
    if value.isascii() and len(value) <= CODE_CHARS:
        shortens = any(word.startswith(value.lower()) for word in asked)  # F for female
        initials = "".join(re.findall(r"\b[A-Z]", text))  # USA for the United States
        return bool(likeness(column.name, asked)) or shortens or (len(value) > 1 and value[:2] in initials)
    return is_named(value, asked)


def _has_figures(column: Column) -> bool:
    figures = any(re.match(r"\W?\d", str(value)) for value in (column.minimum, *column.values))
    return figures and not _has_dates(column)


def _has_dates(column: Column) -> bool:
    return any(re.match(r"\d{4}-\d\d", str(value)) for value in (column.minimum, *column.values[:1]))


def _columns(shown: list[tuple[str, Column]]) -> str:
    names = [identifier(column.name) for _, column in shown]
    return _names(names + [qualified(table, column.name) for table, column in shown])


def _names(names: Iterable[str]) -> str:
    """As stored or in lower case. Given every casing, the model wanders off into odd ones."""
    return _any_of(form for name in names for form in (name, name.lower() if name.isidentifier() else name))


def _any_of(texts: Iterable[str]) -> str:
    return " | ".join(json.dumps(text, ensure_ascii=False) for text in sorted(set(texts)))
