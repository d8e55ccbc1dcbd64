"""Plain text: paragraphs, underlined headings, and tables laid out with spaces or tabs."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from prose.errors import ProseError
from prose.reading.draft import Draft
from prose.reading.grid import Cell
from prose.reading.unruled import Piece, find_tables
from prose.reading.wrapping import IS_UNSPACED, LIST_ITEM, SENTENCE_END, columns_wide, join_lines

ENCODINGS = {
    **dict.fromkeys(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"], 1.0),
    **dict.fromkeys(["cp1250", "cp1251", "cp1253", "cp1254", "gb18030", "big5hkscs", "cp932", "cp949"], 1.0),
    "cp1252": 1.25,  # a few accents score alike in every Latin encoding, and this one is the commonest
}
NARROWEST_WRAP = 40
WIDEST_WRAP = 160
UNDERLINE = re.compile(r"\s*[-=]{3}[-= ]*")
PIECE = re.compile(r"\S+(?: \S+)*")
HASH_HEADING = re.compile(r"#{1,6} +(.+)")


def encoding_of(data: bytes) -> str | None:
    """None if it is not text."""
    from chardet import detect_all

    guesses = detect_all(data, ignore_threshold=True, include_encodings=ENCODINGS, compat_names=False)
    return max(guesses, key=lambda guess: guess["confidence"] * ENCODINGS.get(guess["encoding"] or "", 1))[
        "encoding"
    ]


def decode(path: Path) -> str:
    data = path.read_bytes()
    if not (encoding := encoding_of(data)):
        raise ProseError("it is not text in a known encoding; save it as UTF-8")
    return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, draft: Draft) -> None:
    lines = enumerate(decode(path).replace("\f", "").split("\n"), start=1)
    for filled, block in groupby(lines, key=lambda line: bool(line[1].strip())):
        if filled:
            _read_block(list(block), draft)


def _read_block(lines: list[tuple[int, str]], draft: Draft) -> None:
    number, first = lines[0]
    if heading := HASH_HEADING.fullmatch(first):
        draft.heading(heading[1], f"line {number}")
        lines = lines[1:]
    elif len(lines) > 1 and UNDERLINE.fullmatch(lines[1][1]) and len(PIECE.findall(first)) == 1:
        draft.heading(first, f"line {number}")
        lines = lines[2:]
    lines = [line for line in lines if not UNDERLINE.fullmatch(line[1])]
    done = 0
    for start, end, grid in find_tables([_pieces(*line) for line in lines] if len(lines) > 1 else []):
        _read_paragraphs(lines[done:start], draft)
        draft.table(grid)
        done = end
    _read_paragraphs(lines[done:], draft)


def _pieces(number: int, line: str) -> list[Piece]:
    if "\t" in line:
        fields = enumerate(map(str.strip, line.split("\t")))
        return [Piece(Cell(text, f"line {number}"), i, i) for i, text in fields if text]
    pieces = []
    shift = 0
    for match in PIECE.finditer(line):
        left, width = match.start() + shift, columns_wide(match[0])
        pieces.append(Piece(Cell(match[0], f"line {number}"), left, left + width))
        shift += width - len(match[0])
    return pieces


def _read_paragraphs(lines: list[tuple[int, str]], draft: Draft) -> None:
    for offset, text in paragraphs([line for _, line in lines]):
        draft.paragraph(text, f"line {lines[offset][0]}")


def paragraphs(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The paragraphs in a block without blank lines, each with the index of its first line.

    Full lines are rejoined. A short line keeps its break, as in an address or a record's fields.
    """
    if len(lines) < 2:
        yield from enumerate(lines)
        return
    width = max(NARROWEST_WRAP, *map(columns_wide, lines))
    ended = [bool(SENTENCE_END.search(line.rstrip()[-2:])) for line in lines]
    one_a_line = width > WIDEST_WRAP or (len(lines) > 3 and sum(ended) > 0.8 * len(lines))
    start, runs = 0, [[lines[0]]]
    for i, line in enumerate(lines[1:], start=1):
        full = _is_full(lines[i - 1], line, width)
        indented = line.startswith(("\u3000", "\t", "  ")) and not lines[i - 1][:1].isspace()
        listed = LIST_ITEM.match(line.lstrip()) and (
            ended[i - 1] or not full or LIST_ITEM.match(lines[start])
        )
        if listed or (ended[i - 1] and (one_a_line or indented)):
            yield start, "\n".join(map(join_lines, runs))
            start, runs = i, [[line]]
        elif full:
            runs[-1].append(line)
        else:
            runs.append([line])
    yield start, "\n".join(map(join_lines, runs))


def _is_full(line: str, following: str, width: int) -> bool:
    word = "" if IS_UNSPACED.search(following) else following.strip().partition(" ")[0]
    runs_on = word.islower() and word[-1] != ":" and " " in line.strip()
    return runs_on or columns_wide(line) + len(word) >= 0.8 * width
