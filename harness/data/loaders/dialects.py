"""How a text file parts its cells."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace

from harness.data.loaders.limits import MAX_RECORD_CHARACTERS

DELIMITERS = ",;\t|^~\x1f\x01"
SNIFFED_CHARACTERS = 2**13
MAX_HEADING_WORDS = 6
_STAND_IN = "\x1e"
_SEVERAL = re.compile(r"[^\n]*?(::+|\|\|+|[~^*#@]\|[~^*#@]?|\|[~^*#@]\|?)")
_ODD_QUOTING = re.compile(r"""(?m)"|(^|[,;\t|])'""")
_RULE = re.compile(r"(?m)\A\s*\S.*\r?\n(-+(?: +-+)+) *\r?$")

csv.field_size_limit(2 * MAX_RECORD_CHARACTERS)


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    escape: str = ""
    spaced: bool = False
    """A space follows each delimiter."""
    wrapped: bool = False
    """Each line is quoted whole, as Excel saves a file that it read as one column."""
    starts: tuple[int, ...] = ()
    """Where the columns of a printed table begin."""

    @property
    def is_plain(self) -> bool:
        return (
            len(self.delimiter) == 1
            and self.delimiter.isascii()
            and not (self.spaced or self.wrapped or self.starts)
        )

    def split(self, text: str) -> list[list[str]]:
        lines = io.StringIO(text, newline="")
        if self.starts:
            spans = list(zip(self.starts, [*self.starts[1:], None], strict=True))
            return [_aligned(line.rstrip("\r\n"), spans) for line in lines]
        if self.wrapped:
            inner = replace(self, wrapped=False)
            return [(inner.split(row[0]) or [[]])[0] if row else [] for row in Dialect(_STAND_IN).split(text)]
        if len(self.delimiter) > 1:
            rows = replace(self, delimiter=_STAND_IN).split(text.replace(self.delimiter, _STAND_IN))
            return [[cell.replace(_STAND_IN, self.delimiter) for cell in row] for row in rows]
        return list(
            csv.reader(
                lines,
                delimiter=self.delimiter,
                quotechar=self.quote or None,
                quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
                escapechar=self.escape or None,
                skipinitialspace=self.spaced,
            )
        )

    def even_rows(self, text: str) -> tuple[list[list[str]], int]:
        """The rows of the commonest width above one, and how many rows there are."""
        rows = [row for row in self.split(text) if "".join(row).strip("-=+| ")]
        widths = Counter(len(row) for row in rows if len(row) > 1).most_common(1)
        return [row for row in rows if widths and len(row) == widths[0][0]], len(rows)

    def evenness(self, text: str) -> float:
        even, rows = self.even_rows(text)
        return len(even) / max(rows, 1)


def _aligned(line: str, spans: list[tuple[int, int | None]]) -> list[str]:
    """A line that runs over a column's edge, such as (3 rows affected), is one cell."""
    is_cut = any(line[start - 1 : start].strip() for start, _ in spans[1:])
    if is_cut and len(cells := re.split("  +", line.strip())) == len(
        spans
    ):  # a cell is wider than those above
        return cells
    return [line] if is_cut or len(line) < spans[1][0] else [line[start:end].strip() for start, end in spans]


def declared_delimiter(start: str) -> str | None:
    """Excel's "sep=;" line."""
    match = re.match(r"sep=([^\w\"\r\n])(?:[\r\n]|$)", start, re.IGNORECASE)
    return match[1] if match else None


def sniff(text: str, stated: str | None = None) -> Dialect:
    """CleverCSV finds the delimiter, the quote and the escape. Forms that it lacks are looked for first."""
    start = text[:SNIFFED_CHARACTERS]
    start = start[: start.rfind("\n") + 1] or start if len(text) > len(start) else start
    stated = stated or declared_delimiter(start)
    if not stated and (rule := _RULE.match(start)):
        return Dialect(" ", starts=tuple(dashes.start() for dashes in re.finditer("-+", rule[1])))
    lines = [row for row in Dialect(_STAND_IN).split(start) if row]
    if len(lines) > 1 and all(re.fullmatch(r'"([^"]|"")*"', line) for line in start.splitlines() if line):
        inner = "\n".join(row[0] for row in lines)
        dialect = _detected(inner, stated)
        return replace(dialect, wrapped=True) if len(dialect.even_rows(inner)[0]) == len(lines) else Dialect()
    dialect = _detected(start, stated)
    even, rows = dialect.even_rows(start)
    if even and all(cell.startswith(" ") for cell in even[0][1:]):
        return replace(dialect, spaced=True)
    if not (
        stated
        or 2 * len(even) >= rows
        or (len(even) > 1 and len(even[0]) > 2)
        or even[:1] == dialect.split(start)[:1]
    ):
        return Dialect(" ", spaced=True) if _are_figures_apart(start) else _printed(start) or Dialect()
    return dialect


def _detected(text: str, stated: str | None) -> Dialect:
    """Tabs, and marks of several characters, never part every line by chance."""
    several = _SEVERAL.match(text)
    for mark in [] if stated else ["\t", *(several.groups() if several else ())]:
        if text.count("\n") > 1 and Dialect(mark, quote="").evenness(text) == 1:
            stated = mark
    present = [stated] if stated else [mark for mark in DELIMITERS if mark in text]
    plain = Dialect(max(present, key=text.count, default=","))
    if len(present) < 2 and not _ODD_QUOTING.search(re.sub(r'(?<!\\)"[^"\n\\]*"', "", text)):
        return plain  # there is nothing to choose, which spares a slow import
    from clevercsv.consistency import ConsistencyDetector

    if len(plain.delimiter) > 1 or not (found := ConsistencyDetector().detect(text, present)):
        return plain
    usual = Dialect(stated or found.delimiter or plain.delimiter)
    odd = Dialect(usual.delimiter, found.quotechar or "", "\\" if found.escapechar == "\\" else "")
    is_needed = odd.escape or odd.quote == "'" or len(odd.split(text)) > len(usual.split(text))
    keeps_header = [len(row) for row in odd.even_rows(text)[0][:1]] >= [
        len(row) for row in usual.even_rows(text)[0][:1]
    ]
    return (
        odd
        if is_needed and (keeps_header or odd.quote) and odd.evenness(text) >= usual.evenness(text)
        else usual
    )


def _are_figures_apart(start: str) -> bool:
    """Whether it is columns of figures with spaces between them, as instruments and scripts write."""
    rows = [line.split() for line in start.splitlines() if line.strip()]
    figures = [sum(bool(re.fullmatch(r"[-+.]?\d[\d.eE+:/-]*", cell)) for cell in row) for row in rows[1:]]
    return (
        len(set(map(len, rows))) == 1
        and bool(figures)
        and 2 * sum(count > 1 for count in figures) > len(figures)
    )


def _printed(start: str) -> Dialect | None:
    """Columns with two or more spaces between them all the way down, and perhaps single ones within."""
    lines = [line for line in start.splitlines() if line.strip()]
    width = max(map(len, lines), default=0)
    shadow = "".join(
        "#" if "".join(cells).strip() else " " for cells in zip(*(x.ljust(width) for x in lines), strict=True)
    )
    starts = [0]
    for gap in re.finditer(r"(?<=#)  +", shadow if len(lines) > 2 else ""):
        is_flush_left = all(line[gap.end() : gap.end() + 1].strip() for line in lines)
        starts.append(gap.end() if is_flush_left else gap.start() + 1)  # further down, a figure may be longer
    dialect = Dialect(" ", starts=tuple(starts))
    if len(starts) < 2 or dialect.evenness(start) <= 0.9 or not all(dialect.split(lines[0])[0]):
        return None
    columns = zip(*dialect.even_rows(start)[0][1:], strict=True)  # words beside words may be a glossary
    return (
        dialect if any(all(re.match(r"[-+.$]?\d|$", cell) for cell in cells) for cells in columns) else None
    )


def holds_a_table(start: str) -> bool:
    """Whether most lines of a text split into the same number of cells, the first into short names."""
    dialect = sniff(start)
    even, rows = dialect.even_rows(start)
    if len(even) < max(2 if dialect.delimiter != " " or dialect.starts else 3, 0.7 * rows):
        return False
    is_sentence = dialect.delimiter in ",;" and re.search(f"{dialect.delimiter} ", start.partition("\n")[0])
    if is_sentence and (len(even) < 3 or even[0][-1].endswith((".", "!", "?"))):
        return False
    return all(len(cell.split()) <= MAX_HEADING_WORDS for cell in even[0])
