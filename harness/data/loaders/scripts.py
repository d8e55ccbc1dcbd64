"""Reading the rows of a SQL dump. Nothing in it is run: only names and constants are taken."""

import re
from collections import defaultdict
from collections.abc import Iterator

from harness.data.loaders.limits import MAX_MARKUP_BYTES, Unreadable
from harness.data.loaders.tables import Opened, Row, Table

_NAME = r"""(?:`[^`]+`|"[^"]+"|\[[^\]]+\]|[\w$]+)"""
_HEAD = re.compile(
    r"(?is)(?P<verb>CREATE\s+(?:\w+\s+)?TABLE(?:\s+IF\s+NOT\s+EXISTS)?|(?:INSERT|REPLACE)(?:\s+IGNORE|\s+OR\s+\w+)?"
    rf"(?:\s+INTO)?|COPY)\s+(?:{_NAME}\.)*(?P<table>{_NAME})\s*"
)
_PLAIN = r"""--[^\n]*|/\*.*?\*/|[Nn]?'{}'|`[^`]*`|"[^"]*"|\[[^\]]*\]|[^\s,();'`"\[]+|\S"""
_CONSTRAINT = re.compile(r"(?i)PRIMARY|FOREIGN|UNIQUE|KEY|INDEX|CONSTRAINT|CHECK|FULLTEXT|SPATIAL")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": ""}


def read_dump(opened: Opened) -> list[Table]:
    with opened.text.open() as file:
        text = file.read(MAX_MARKUP_BYTES + 1)
    if len(text) > MAX_MARKUP_BYTES:
        raise Unreadable(
            f"it holds more than {MAX_MARKUP_BYTES // 10**6} MB of SQL; export its tables as CSV"
        )
    dump = _Dump(text)
    dump.read()
    tables = []
    for name, records in dump.records.items():
        columns = list(
            dict.fromkeys([*dump.columns[name], *(column for names, _ in records for column in names)])
        )
        rows = [row if names == columns else _arranged(names, row, columns) for names, row in records]
        tables.append(Table.of(name, opened.source.name, columns, [*opened.spool.batches(rows)]))
    return tables


def _arranged(names: list[str], row: Row, columns: list[str]) -> Row:
    cells = dict(zip(names, row, strict=False))
    return [cells.get(column, "") for column in columns] if names else row


class _Dump:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.has_escapes = "`" in text[:10_000]  # MySQL's
        self.token = re.compile(
            _PLAIN.format(r"(?:[^'\\]+|\\.|'')*+" if self.has_escapes else "(?:[^']+|'')*+"), re.S
        )
        self.columns: defaultdict[str, list[str]] = defaultdict(list)
        self.records: defaultdict[str, list[tuple[list[str], Row]]] = defaultdict(list)

    def read(self) -> None:
        while token := self.token.search(self.text, self.at):
            self.at = token.end()
            if head := _HEAD.match(self.text, token.start()):
                self.at = head.end()
                self._statement(head["verb"][:2].upper(), _unquoted(head["table"]))

    def _statement(self, verb: str, table: str) -> None:
        listed = [item[0] for item in self._list() if item] if self.text.startswith("(", self.at) else []
        names = [_unquoted(name) for name in listed if verb != "CR" or not _CONSTRAINT.fullmatch(name)]
        if verb == "CR":
            self.columns[table] = names
        elif verb == "CO":
            self.records[table] += ((names or self.columns[table], row) for row in self._copied())
        else:
            follows = "VALUES"
            while self._next().upper() == follows and re.compile(r"\s*\(").match(self.text, self.at):
                self.records[table].append(
                    (names or self.columns[table], list(map(self._cell, self._list())))
                )
                follows, before = ",", self.at
            self.at = before if follows == "," else self.at

    def _next(self) -> str:
        while token := self.token.search(self.text, self.at):
            self.at = token.end()
            if not token[0].startswith(("--", "/*")):
                return token[0]
        return ""

    def _list(self) -> list[list[str]]:
        """The tokens of each item between the next parentheses."""
        items: list[list[str]] = [[]]
        self._next()
        depth = 1
        while (token := self._next()) and (depth := depth + (token == "(") - (token == ")")):
            if token == "," and depth == 1:
                items.append([])
            else:
                items[-1].append(token)
        return items

    def _cell(self, tokens: list[str]) -> str:
        text = next((token for token in tokens if token.endswith("'") and len(token) > 1), None)
        if text is None:
            return "" if "".join(tokens).upper() == "NULL" else "".join(map(_unquoted, tokens))
        text = text[text.index("'") + 1 : -1]
        return re.sub(r"(?s)''|\\(.)", _unescaped, text) if self.has_escapes else text.replace("''", "'")

    def _copied(self) -> Iterator[Row]:
        """PostgreSQL's lines of tabbed values."""
        if block := re.compile(r"(?ims)\s*FROM\s+stdin;\r?\n(.*?)^\\\.").match(self.text, self.at):
            self.at = block.end()
            for line in re.findall(r"[^\r\n]+", block[1]):
                yield [
                    "" if cell == r"\N" else re.sub(r"\\(.)", _unescaped, cell) for cell in line.split("\t")
                ]


def _unquoted(name: str) -> str:
    return name[1:-1] if name[0] in '`"[' else name


def _unescaped(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[1], match[1]) if match[1] else "'"
