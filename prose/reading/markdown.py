"""Markdown, with pipe tables and embedded HTML."""

import html
import re
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from prose.errors import ProseError
from prose.reading.draft import Draft
from prose.reading.grid import Cell, Row, check_size
from prose.reading.marks import raised, struck
from prose.reading.text import decode, paragraphs

MAX_LINES = 2_000_000
MAX_NESTING = 100
TOO_DEEP = f"its lists or quotations nest more than {MAX_NESTING} deep; flatten them"
QUOTED = re.compile(r"^[-+*\d.) \t]*+>[->+*\d.) \t]*", re.MULTILINE)
STYLED = re.compile(r"<(span|small|font|div|a) [^<>]*(style|hidden|class|href)|<(sup|s|del|strike) ")
FRONT_MATTER = re.compile(r"---\n(\w+:.*\n(?:.+\n){0,50}?)---\n")
# Marks inside a word stay, so that 2*3*4 and net_sales_usd are not misread.
INLINE = re.compile(
    r"`(?P<code>[^`\n]+)`"
    r"|\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|!?\[(?P<label>[^\[\]\n]*)\]\([^()\n]*\)"
    r"|(?<![A-Za-z0-9])\*\*(?P<strong>[^*\s][^*]*)\*\*"
    r"|(?<![\w*)])\*(?P<stressed>[^*\s][^*]*)(?<!\s)\*(?![\w*])"
    r"|(?:~~|<(?:s|del|strike)>)(?P<struck>[^~<\s][^~<]*)(?:~~|</(?:s|del|strike)>)"
    r"|<sup>(?P<raised>[^<]{1,40})</sup>|(?<=\S)\^(?P<caret>[\w,]{1,5})\^(?!\w)"
    r"|(?P<entity>&#?\w{1,10};)"
    r"|(?P<gap><br ?/?>)"
    r"|</?(?:b|i|u|em|ins|strong|span|sub|small|mark)>"
)
MARKS = re.compile(r"[`\\\[*&<~^]")


def read_markdown(path: Path, draft: Draft) -> None:
    add_markdown(decode(path), draft)


def add_markdown(source: str, draft: Draft, place: str = "") -> None:
    """Without a `place`, each passage gets its line."""
    _check(source)
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2}).enable("table").disable("reference")
    tokens = _Tokens(draft, place)
    parser.block.parse(_fence_front_matter(source), parser, {}, tokens)
    tokens.append(Token("", "", 0))


def _check(source: str) -> None:
    """The parser keeps a record of each line, once more for each quotation that holds it."""
    depth = max((match[0].count(">") for match in QUOTED.finditer(source)), default=0)
    if depth > MAX_NESTING:
        raise ProseError(TOO_DEEP)
    if source.count("\n") * max(1, depth // 2) > MAX_LINES:
        raise ProseError(f"it has more than {MAX_LINES // max(1, depth // 2):,} lines; split it")
    check_size(source.count("|") // 2)


class _Tokens(list[Token]):
    """Stands in for the parser's list, and keeps nothing. A token is whole once the next one comes."""

    def __init__(self, draft: Draft, place: str) -> None:
        self._draft = draft
        self._place = place
        self._before = self._last = Token("", "", 0)
        self._grid: list[Row] = []
        self._number = ""
        self._cells = 0

    def append(self, token: Token) -> None:
        if token.level > MAX_NESTING:
            raise ProseError(TOO_DEEP)
        self._read(self._last, self._before.type)
        self._before, self._last = self._last, token

    def _read(self, token: Token, before: str) -> None:
        line = token.map[0] + 1 if token.map else 0
        here = self._place or f"line {line}"
        match token.type, before:
            case "inline", "paragraph_open":
                for offset, text in paragraphs((self._number + token.content).split("\n")):
                    self._draft.paragraph(_plain(text), self._place or f"line {line + offset}")
                self._number = ""
            case "inline", "heading_open":
                self._draft.heading(_plain(token.content), here)
            case "inline", "th_open" | "td_open":
                self._cells += 1
                check_size(self._cells)
                row = self._grid[-1]
                row.append(Cell(_cell(token.content), row[0].place if row else here, before == "th_open"))
            case "list_item_open", _:
                self._number = f"{token.info}. " if token.info else ""
            case "tr_open", _:
                self._grid.append([])
            case "table_close", _:
                self._draft.table(self._grid)
                self._grid = []
            case "fence" | "code_block", _:
                self._draft.paragraph(token.content, here)
            case "html_block", _:
                from prose.reading.web import add_html

                add_html(token.content, self._draft, here)


def _cell(source: str) -> str:
    """Styles in a cell are read as they are in a page."""
    if STYLED.search(source):
        from prose.reading.web import cell_text

        source = cell_text(source)
    return _plain(source).strip()


def _fence_front_matter(source: str) -> str:
    """Its closing dashes would make it a heading."""
    front = FRONT_MATTER.match(source)
    return f"```\n{front[1]}```\n{source[front.end() :]}" if front else source


def _plain(text: str) -> str:
    return INLINE.sub(_unmarked, text) if MARKS.search(text) else text


def _unmarked(match: re.Match[str]) -> str:
    match match.lastgroup:
        case None:
            return ""
        case "gap":
            return " "
        case "entity":
            return html.unescape(match[0])
        case "struck":
            return struck(_plain(match["struck"]))
        case "raised" | "caret" as group:
            return raised(_plain(match[group]))
        case "code" | "escaped" as group:
            return match[group]
        case group:
            return _plain(match[group])
