"""Telling a misspelt "column" from a "value" in double quotes. SQLite silently reads both as text.

A name in backticks is never read as text. So the statement is compiled, not run, with backticks round
everything that has to be a name, and SQLite itself says which of those don't exist.
"""

import re
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.session.hints import nearest
from harness.session.tokens import tables_named, tokenize, unquote
from scouting.notation.names import quote

COMPARISONS = {
    "=",
    "==",
    "!=",
    "<>",
    "<",
    "<=",
    ">",
    ">=",
    "IS",
    "LIKE",
    "GLOB",
    "REGEXP",
    "MATCH",
    "BETWEEN",
}
BEFORE_A_VALUE = {"THEN", "ELSE", "ESCAPE", "||", "->", "->>"}
AFTER_A_NAME = {".", "(", "+", "-", "*", "/", "%"}
CLAUSES = {"SELECT", "FROM", "WHERE", "BY", "HAVING", "ON", "USING", "VALUES"}
TEXT_FIRST = {"CONCAT", "CONCAT_WS", "FORMAT", "JSON_ARRAY", "JSON_OBJECT", "PRINTF", "STRFTIME"}
MOMENT = re.compile(r"now|\d{4}-\d\d-\d\d.*", re.IGNORECASE)
COULD_BE_A_NAME = re.compile(r"[^\W\d]([\w ]*\w)?")
LOOKS_MISSPELT = 0.75


@dataclass
class Group:
    """An open parenthesis."""

    opener: str = ""
    """The function, or the word such as IN, that stands before it."""
    subject: str = ""
    """What the values of an IN list, or of a BETWEEN in this group, are compared with."""
    clause: str = ""
    commas: int = 0
    in_between: bool = False


def require_columns(
    connection: sqlite3.Connection, sql: str, params: Any, tables: Callable[[], dict[str, list[str]]]
) -> None:
    """Raise SQLite's own "no such column" for a double-quoted name that it would have read as text."""
    words = _resolvable([token[0] for token in tokenize(sql)])
    values = dict(_values(words))
    named = tables_named(sql, tables()) if values else {}
    misspelt = {value for value in set(values.values()) if _is_misspelt(connection, *value, named)}
    strict = list(words)
    for at, word in enumerate(words):
        if word[0] == '"' and (at not in values or values[at] in misspelt):
            strict[at] = quote(unquote(word), "`")
    try:
        connection.execute("EXPLAIN " + _respell(sql, strict), params)
    except sqlite3.Error as error:
        if str(error).startswith("no such column"):  # Any other error is better told of the real statement.
            raise


def _resolvable(words: list[str]) -> list[str]:
    """Of CREATE VIEW only the query, whose names SQLite would not look at until the view is used."""
    upper = [word.upper() for word in words]
    is_view = upper[0] == "CREATE" and "VIEW" in upper[1:3] and "AS" in upper
    return words[upper.index("AS") + 1 :] if is_view else words


def _respell(sql: str, words: list[str]) -> str:
    """The end of the statement, with these words in place of its last tokens."""
    tokens = tokenize(sql)[-len(words) :]
    ends = [token.start() for token in tokens[1:]] + [len(sql)]
    return "".join(w + sql[t.end() : end] for w, t, end in zip(words, tokens, ends, strict=False))


def _values(words: list[str]) -> Iterator[tuple[int, tuple[str, str]]]:
    """The double-quoted words that stand where a value would: position, text and subject."""
    upper = [word.upper() for word in words] + ["", ""]  # The padding also serves positions -1 and -2.
    groups = [Group()]
    for at, word in enumerate(words):
        group = groups[-1]
        if word == "(":
            opener = "VALUES" if group.clause == "VALUES" else upper[at - 1]
            groups.append(Group(opener, _subject(upper, at - 1) if opener == "IN" else ""))
        elif word == ")" and len(groups) > 1:
            groups.pop()
        elif word == ",":
            group.commas += 1
        elif upper[at] in CLAUSES:
            group.clause = upper[at]
        elif upper[at] == "BETWEEN":
            group.subject, group.in_between = _subject(upper, at), True
        elif upper[at] == "AND" and group.in_between:
            upper[at], group.in_between = "BETWEEN", False
        elif word[0] == '"' and (subject := _compared_with(upper, at, groups)) is not None:
            yield at, (unquote(word), unquote(subject))


def _compared_with(upper: list[str], at: int, groups: list[Group]) -> str | None:
    """None where the word must be a name. Else what it is compared with, or "" where that is unknown."""
    group, before, after = groups[-1], upper[at - 1], upper[at + 1]
    if after in AFTER_A_NAME or before == ".":
        return None
    if before in COMPARISONS or (before == "NOT" and upper[at - 2] == "IS"):
        subject = group.subject if before == "BETWEEN" else _subject(upper, at - 1)
        is_literal = subject.startswith("'") or (subject.isdigit() and upper[at - 3] not in AFTER_A_NAME)
        return None if is_literal and before != "BETWEEN" else subject
    if before in BEFORE_A_VALUE or after == "||":
        return ""
    if (before, after) == ("WHEN", "THEN") and upper[at - 2] != "CASE":
        return ""
    if before in ("(", ",") and after in (",", ")") and not group.clause:
        return group.subject if _takes_text(upper, at, group) else None
    return None


def _takes_text(upper: list[str], at: int, group: Group) -> bool:
    """Whether a value is likely in this place of a list or a function's arguments."""
    if group.opener in ("IN", "VALUES") or group.opener.startswith("PRAGMA_"):
        return True
    if MOMENT.fullmatch(unquote(upper[at])):
        return True
    if group.commas:
        return (group.opener, group.commas) != ("STRFTIME", 1)
    return group.opener in TEXT_FIRST or upper[at - 3] in COMPARISONS  # As in lower(a) = lower("B").


def _subject(upper: list[str], operator: int) -> str:
    """The word before an operator such as `=`, `NOT IN` or `IS NOT`."""
    return next(
        (word for word in upper[max(0, operator - 2) : operator][::-1] if word not in ("NOT", "IS")), ""
    )


def _is_misspelt(
    connection: sqlite3.Connection, text: str, subject: str, tables: dict[str, list[str]]
) -> bool:
    """Whether the text is nearly another column's name, and no value of the column it is compared with."""
    columns = [(table, column) for table, names in tables.items() for column in names]
    compared = [(table, column) for table, column in columns if column.upper() == subject]
    # Its own name counts only where two tables have it, as in a join.
    others = [column for _, column in columns if column.upper() != subject or len(compared) > 1]
    if not COULD_BE_A_NAME.fullmatch(text) or not nearest(text, others, LOOKS_MISSPELT):
        return False
    lookups = (f"SELECT 1 FROM {quote(t)} WHERE {quote(c)} = ? COLLATE NOCASE" for t, c in compared)
    return not any(connection.execute(f"{lookup} LIMIT 1", [text]).fetchone() for lookup in lookups)
