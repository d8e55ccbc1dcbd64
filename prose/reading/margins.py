"""Find running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from prose.reading.layout import Line
from prose.reading.ruled import RuledTable

MARGIN = 0.14
"""The share of a page's height, at each end, where running text may stand."""
MARGIN_LINES = 3
NUMBER = re.compile(r"\d{1,6}")
PAGE_NUMBER = re.compile(
    r"[-–—(\s]*(page |p\. ?|第 ?)?(\d{1,3}|[ivx]{1,5})( ?页)?( ?(of|/|共) ?\d+( ?页)?)?[-–—)\s]*",
    re.IGNORECASE,
)


@dataclass
class Sheet:
    """A page, once its ruled tables are apart from its lines."""

    top: float
    bottom: float
    lines: list[Line]
    tables: list[RuledTable]


def drop_running_text(sheets: list[Sheet], body_size: float) -> None:
    """A line goes if it stands apart in a margin and recurs, unchanged or counting with the pages."""
    margins = [[line for line in _margin(sheet) if line.size < 1.2 * body_size] for sheet in sheets]
    seen = Counter(
        key
        for number, lines in enumerate(margins)
        for key in {k for line in lines for k in _keys(line, number)}
    )
    needed = 2 if len(sheets) < 5 else 3
    for number, (sheet, lines) in enumerate(zip(sheets, margins, strict=True)):
        running = {
            id(line)
            for line in lines
            if PAGE_NUMBER.fullmatch(line.text) or any(seen[key] >= needed for key in _keys(line, number))
        }
        sheet.lines = [line for line in sheet.lines if id(line) not in running]


def _margin(sheet: Sheet) -> Iterator[Line]:
    depth = MARGIN * (sheet.bottom - sheet.top)
    for edge in (sheet.top, sheet.bottom):
        lines = sorted(sheet.lines, key=lambda line: abs(line.baseline - edge))
        outer = [line for line in lines[:MARGIN_LINES] if abs(line.baseline - edge) < depth]
        while outer and not _stands_apart(lines[len(outer) - 1 :]):
            outer.pop()
        yield from outer


def _stands_apart(lines: list[Line]) -> bool:
    """The first line has a wide gap after it, and not just the even spacing of a table's rows."""
    gaps = [abs(line.baseline - inner.baseline) for line, inner in pairwise(lines[:3])]
    evenly = len(gaps) == 2 and abs(gaps[0] - gaps[1]) < 0.2 * lines[0].size
    return not gaps or (gaps[0] > 1.9 * lines[0].size and not evenly)


def _keys(line: Line, page: int) -> Iterator[str]:
    yield line.text
    for match in NUMBER.finditer(line.text):
        yield f"{line.text[: match.start()]}<{int(match[0]) - page}>{line.text[match.end() :]}"
