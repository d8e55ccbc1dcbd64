"""Put pages together: paragraphs and tables in reading order, each joined across page breaks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby, pairwise

from prose.reading.aligned import find_aligned
from prose.reading.draft import Draft
from prose.reading.flow import Flow
from prose.reading.grid import MAX_HEADER_ROWS, has_figures, is_new_header, texts
from prose.reading.layout import Line, common_size
from prose.reading.margins import Sheet, drop_running_text
from prose.reading.markdown import add_markdown
from prose.reading.ruled import RuledTable

CONTINUED = re.compile(r"\(cont(inued|\.|'d)?\)|^continued\b|\bcontinued$|续表|[(（]续[)）]", re.IGNORECASE)
RECENT_ROWS = 50
COLUMN_DRIFT = 0.03
"""How far a border may move from page to page, as a share of the table's width."""


@dataclass
class Transcript:
    """A page as a model that sees has written it out."""

    markdown: str
    place: str


Item = Line | RuledTable | Transcript


def add_sheets(pages: Sequence[Sheet | Transcript], draft: Draft) -> None:
    sheets = [page for page in pages if isinstance(page, Sheet)]
    drop_running_text(sheets, common_size([line for sheet in sheets for line in sheet.lines]))
    flow = Flow([line for sheet in sheets for line in sheet.lines])
    for _, run in groupby(_stream(pages), type):
        items = list(run)
        _add_lines([item for item in items if isinstance(item, Line)], flow, draft)
        for item in items:
            if isinstance(item, RuledTable):
                draft.table(item.grid)
            elif isinstance(item, Transcript):
                add_markdown(item.markdown, draft, item.place)


def _stream(pages: Sequence[Sheet | Transcript]) -> list[Item]:
    stream: list[Item] = []
    for page in pages:
        items: list[Item] = _in_order(page) if isinstance(page, Sheet) else [page]
        last = _first_table(stream[:-3:-1])
        first = _first_table(items[:2])
        if last and first and _continues(last, first):
            _extend(last, first)
            items = items[1 if items[0] is first else 2 :]
        stream += items
    return stream


def _in_order(sheet: Sheet) -> list[Item]:
    """A table comes before the first line that is under it."""
    items: list[Item] = []
    waiting = list(sheet.tables)
    for line in sheet.lines:
        while waiting and line.baseline > waiting[0].top:
            items.append(waiting.pop(0))
        items.append(line)
    return [*items, *waiting]


def _first_table(items: list[Item]) -> RuledTable | None:
    """The table at the start, or behind a line that only says "continued"."""
    for item in items:
        if isinstance(item, RuledTable):
            return item
        if not (isinstance(item, Line) and CONTINUED.search(item.text)):
            break
    return None


def _continues(table: RuledTable, following: RuledTable) -> bool:
    """It has the same columns, and no header or the same one."""
    if len(table.xs) != len(following.xs):
        return False
    if texts(following.grid[0]) in map(texts, table.grid[:MAX_HEADER_ROWS]):
        return True
    drift = max(
        abs((a - table.xs[0]) - (b - following.xs[0])) for a, b in zip(table.xs, following.xs, strict=True)
    )
    return drift <= COLUMN_DRIFT * (table.xs[-1] - table.xs[0]) and not is_new_header(following.grid)


def _extend(table: RuledTable, following: RuledTable) -> None:
    """A merged cell that a page break cuts is drawn blank on the second page."""
    top = {texts(row) for row in table.grid[:MAX_HEADER_ROWS] if not has_figures(row)}
    rows = list(dropwhile(lambda row: texts(row) in top, following.grid))
    recent = table.grid[max(2, len(table.grid) - RECENT_ROWS) :]
    for column, cut_off in enumerate(rows[0] if rows else []):
        merges = any(a[column] is b[column] for a, b in pairwise(recent + rows))
        if cut_off.text or not merges:
            break
        cut_off.text = table.grid[-1][column].text
    table.grid += rows


def _add_lines(lines: list[Line], flow: Flow, draft: Draft) -> None:
    done = 0
    for start, end, grid in find_aligned(lines):
        flow.add(lines[done:start], draft)
        draft.table(grid)
        done = end
    flow.add(lines[done:], draft)
