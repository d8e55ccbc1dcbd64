"""The clauses of other dialects that have one meaning in SQLite: TOP, FETCH, SEPARATOR and N'text'."""

import re

from harness.session.meaning.notes import QueryNote
from harness.session.tokens import tokenize

SIGNS = re.compile(r"(?i)\b(top|fetch|separator|n')")
TOP = re.compile(r"(?i)TOP\s*(?:\(\s*(\d+)\s*\)|\s(\d+)\b)(?!\s*(?:PERCENT|WITH\s+TIES)\b)\s*")
FETCH = re.compile(
    r"(?i)(?:OFFSET\s+(?P<skip>\d+)\s+ROWS?\s+)?FETCH\s+(?:FIRST|NEXT)\s+(?P<count>\d+)?\s*ROWS?\s+ONLY\b"
)


def translate(sql: str) -> tuple[str, list[QueryNote]]:
    notes = []
    while SIGNS.search(sql) and (found := _first(sql)):
        sql, note = found
        notes.append(note)
    return sql, notes


def _first(sql: str) -> tuple[str, QueryNote] | None:
    tokens = tokenize(sql)
    for at, token in enumerate(tokens[1:], 1):
        word, before, start = token[0].upper(), tokens[at - 1][0].upper(), token.start()
        if before in ("SELECT", "DISTINCT") and (top := TOP.match(sql, start)):
            limit, end = f"LIMIT {top[1] or top[2]}", _end_of_select(tokens[at:])
            if end:
                edited = f"{sql[:start]}{sql[top.end() : end]} {limit}{sql[end:]}"
                return edited, QueryNote("dialect", top[0], limit)
        elif fetch := FETCH.match(sql, start):
            limit = f"LIMIT {fetch['count'] or 1}" + (f" OFFSET {fetch['skip']}" if fetch["skip"] else "")
            return sql[:start] + limit + sql[fetch.end() :], QueryNote("dialect", fetch[0], limit)
        elif word[0] == "'" and before == "SEPARATOR":
            edited = f"{sql[: tokens[at - 1].start()]}, {sql[start:]}"
            return edited, QueryNote("dialect", f"SEPARATOR {token[0]}", f", {token[0]}")
        elif word[0] == "'" and before == "N" and tokens[at - 1].end() == start:
            return sql[: start - 1] + sql[start:], QueryNote("dialect", f"N{token[0]}", token[0])
    return None


def _end_of_select(tokens: list[re.Match[str]]) -> int | None:
    """None in a UNION, where a LIMIT would cut the whole."""
    depth = 0
    for token in tokens:
        depth += (token[0] == "(") - (token[0] == ")")
        if depth < 0:
            return token.start()
        if not depth and token[0].upper() in ("UNION", "EXCEPT", "INTERSECT"):
            return None
    return tokens[-1].end()
