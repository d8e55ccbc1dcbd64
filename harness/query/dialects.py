"""Other dialects' syntax that has one meaning in SQLite. Their functions are added to the session instead."""

import re

QUOTED = r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|--[^\n]*"""
OPERAND = r"(?<![\w.])(\w*\([^()]*\)|[\w.]+)"
SPELLINGS = {
    r"\bILIKE\b": "LIKE",
    r"\bEXTRACT\s*\(\s*(\w+)\s+FROM\b": r"date_part('\1',",
    r"\bFETCH\s+FIRST\s+(\d+)\s+ROWS?\s+ONLY\b": r"LIMIT \1",
    r"\bISNULL\s*\((?=[^(),]+,)": "IFNULL(",
    r"\b(NOW|GETDATE)\s*\(\s*\)": "CURRENT_TIMESTAMP",
    r"\bDATE\s+('\d{4}-\d\d-\d\d')": r"\1",
    rf"{OPERAND}::(numeric|decimal|float|real)\b(?!\s*\()": r"CAST(\1 AS REAL)",
    rf"{OPERAND}::(text|varchar)\b(?!\s*\()": r"CAST(\1 AS TEXT)",
    rf"{OPERAND}::date\b": r"date(\1)",
}
TOP = re.compile(r"(?is)\s*(SELECT(?:\s+DISTINCT)?)\s+TOP\s*\(?(\d+)\)?\s+(?!PERCENT\b|WITH\b)(.*?)[;\s]*")


def translate(query: str, changes: list[str]) -> str:
    for pattern, sqlite in SPELLINGS.items():
        found = re.finditer(f"{pattern}|(?P<quoted>{QUOTED})", query, re.IGNORECASE)
        for match in reversed([match for match in found if not match["quoted"]]):
            changes.append(f"wrote {match[0]} as {match.expand(sqlite)}")
            query = query[: match.start()] + match.expand(sqlite) + query[match.end() :]
    if (top := TOP.fullmatch(query)) and not re.search(r"(?i)\b(UNION|EXCEPT|INTERSECT)\b", query):
        changes.append(f"wrote TOP {top[2]} as LIMIT {top[2]}")
        query = f"{top[1]} {top[3]}\nLIMIT {top[2]}"
    return query
