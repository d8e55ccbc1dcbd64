"""Markdown, with pipe tables and embedded HTML."""

import html
import re
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from prose.errors import ProseError
from prose.reading.draft import Draft
from prose.reading.grid import Cell, Row
from prose.reading.text import decode, paragraphs

MAX_NESTING = 100
FRONT_MATTER = re.compile(r"---\n(\w+:.*\n(?:.+\n){0,50}?)---\n")
# Marks inside a word stay, so that 2*3*4 and net_sales_usd are not misread.
INLINE = re.compile(
    r"`(?P<code>[^`\n]+)`"
    r"|\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|!?\[(?P<label>[^\[\]\n]*)\]\([^()\n]*\)"
    r"|(?<![A-Za-z0-9])\*\*(?P<strong>[^*\s][^*]*)\*\*"
    r"|(?<![\w*)])\*(?P<stressed>[^*\s][^*]*)(?<!\s)\*(?![\w*])"
    r"|(?P<entity>&#?\w{1,10};)"
    r"|(?P<gap><br ?/?>)"
    r"|</?(?:b|i|u|em|strong|span)>"
)
MARKS = re.compile(r"[`\\\[*&<]")


def read_markdown(path: Path, draft: Draft) -> None:
    add_markdown(decode(path), draft)


def add_markdown(source: str, draft: Draft, place: str = "") -> None:
    """Without a `place`, each passage gets its line."""
    source = _fence_front_matter(source)
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2}).enable("table").disable("inline")
    tokens = parser.disable("reference").parse(source)
    grid: list[Row] = []
    number = ""
    for before, token in zip([Token("", "", 0), *tokens], tokens, strict=False):
        line = token.map[0] + 1 if token.map else 0
        here = place or f"line {line}"
        if token.level > MAX_NESTING:
            raise ProseError(f"its lists or quotations nest more than {MAX_NESTING} deep; flatten them")
        match token.type, before.type:
            case "inline", "paragraph_open":
                for offset, text in paragraphs((number + token.content).split("\n")):
                    draft.paragraph(_plain(text), place or f"line {line + offset}")
                number = ""
            case "inline", "heading_open":
                draft.heading(_plain(token.content), here)
            case "inline", "th_open" | "td_open":
                grid[-1].append(Cell(_plain(token.content).strip(), here, before.type == "th_open"))
            case "list_item_open", _:
                number = f"{token.info}. " if token.info else ""
            case "tr_open", _:
                grid.append([])
            case "table_close", _:
                draft.table(grid)
                grid = []
            case "fence" | "code_block", _:
                draft.paragraph(token.content, here)
            case "html_block", _:
                from prose.reading.web import add_html

                add_html(token.content, draft, here)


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
        case "code" | "escaped" as group:
            return match[group]
        case group:
            return _plain(match[group])
