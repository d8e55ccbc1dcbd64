"""Just enough of SQLite's syntax to find names, strings and the ends of statements."""

import re

TOKEN = re.compile(
    r"""(?P<comment> --[^\n]* | /\*.*?(?:\*/|\Z) )
      | '[^']*(?:''[^']*)*'? | "[^"]*(?:""[^"]*)*"? | `[^`]*(?:``[^`]*)*`? | \[[^\]]*\]?
      | \w+ | ->>? | [<>=!]= | <> | \|\| | \S""",
    re.VERBOSE | re.DOTALL,
)


def tokenize(sql: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(sql) if not token["comment"]]


def statements(sql: str) -> list[str]:
    found, start, end = [], None, 0
    for token in tokenize(sql):
        if token[0] != ";":
            start, end = token.start() if start is None else start, token.end()
        elif start is not None:
            found.append(sql[start:end])
            start = None
    return found if start is None else [*found, sql[start:end]]


def unquote(token: str) -> str:
    return token[1:-1].replace(token[0] * 2, token[0]) if token.startswith(('"', "`", "[")) else token


def tables_named(sql: str, tables: dict[str, list[str]]) -> dict[str, list[str]]:
    words = {unquote(token[0]).lower() for token in tokenize(sql)}
    return {table: columns for table, columns in tables.items() if table.lower() in words}
