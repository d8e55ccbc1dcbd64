"""Footnote marks and struck-out text, spelt in Unicode so that they pass through every reader as text."""

import re

from prose.reading.grid import Row

STROKE = "\u0336"
STRUCK = re.compile(f"(?:.{STROKE})++(?: (?:.{STROKE})++)*+")
PLAIN = "0123456789()+-−abcdefghijklmnoprstuvwxyz"
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾⁺⁻⁻ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
RAISE = str.maketrans(PLAIN, RAISED)
LOWER = str.maketrans(RAISED, PLAIN.replace("−", "-"))
WORD = re.compile(r"[^\W\d]{2}")
SIGN = rf"(?:[{RAISED}*†‡§¶※]|\[(?:\^[\w-]{{1,20}}|[^\W\d]{{0,5}} ?[\d{RAISED}]{{1,3}}|[a-z{RAISED}])\])"
TRAILING = re.compile(rf"(?<=\S) ?{SIGN}(?:[, /]{{0,2}}{SIGN}){{0,11}}$")
LEADING = re.compile(rf"[{RAISED}]{{1,4}} ?(?=[-−$€£¥]?\d[\d,. ]*%?$)")
POWER = re.compile(
    rf"(?:^|[×x·⋅*] ?)10[{RAISED[:10]}⁺⁻]+$|[^\W\d]⁻[¹²³]$"
    rf"|(?:(?<![^\W\d])[a-zµа-я]{{1,2}}|\b[A-Z])[²³]$"
)
"""10³, s⁻¹, km² and R² have no footnote."""
EXAMPLES = 5
LONGEST_MARKS = 60


def raised(text: str) -> str:
    """Raised marks stay raised, so that 12 with footnote 3 is not 123. The `st` of 1st is no mark."""
    return text if WORD.search(text) and not text.startswith("[") else text.translate(RAISE)


def struck(text: str) -> str:
    return re.sub(r"\S", rf"\g<0>{STROKE}", text)


def without_struck(text: str) -> str:
    return re.sub("  +", " ", STRUCK.sub("", text)).strip() if STROKE in text else text


def lift_marks(grid: list[Row]) -> list[str]:
    """Take footnote marks and struck-out text out of the cells, and return notes that say where they were."""
    crossed_out = [note for row in grid for note in _lift_struck(row)]
    marked = []
    for row in grid:
        for cell in row:
            cell.text, mark = _split_mark(cell.text)
            if mark:
                marked.append(f"{mark} on {_located(cell.text, row)}")
    found = {"struck out, and left out": crossed_out, "footnote marks": marked}
    return [
        f"{kind}: {'; '.join(items[:EXAMPLES])}" + f"; {len(items) - EXAMPLES} more" * (len(items) > EXAMPLES)
        for kind, items in found.items()
        if items
    ]


def _located(text: str, row: Row) -> str:
    label = row[0].text[:LONGEST_MARKS].replace(STROKE, "")
    return text[:LONGEST_MARKS] + (f" ({label})" if label and label != text else "")


def _lift_struck(row: Row) -> list[str]:
    """A name that is struck out stays while its row has values, which would be nobody's without it."""
    cells = list(dict.fromkeys(cell for cell in row if STROKE in cell.text))
    stands = bool(cells) and any(without_struck(cell.text) for cell in row)
    notes = []
    for cell in cells:
        rest, gone = without_struck(cell.text), " ".join(STRUCK.findall(cell.text)).replace(STROKE, "")
        if stands and not rest and cell is row[0]:
            cell.text = gone
        else:
            notes.append(_located(gone, row))
            cell.text = rest
    return notes


def _split_mark(text: str) -> tuple[str, str]:
    """A cell's text, and the footnote marks at its end or before its figure."""
    if text.isascii() and not text.endswith("]"):
        return text, ""
    found = TRAILING.search(text, max(0, len(text) - LONGEST_MARKS)) or LEADING.match(text)
    if not found or POWER.search(text[-LONGEST_MARKS:]):
        return text, ""
    rest = text[: found.start()] + text[found.end() :]
    # 5*, C* and items[0] may be values, but what is raised, or follows a figure in brackets, is a mark.
    is_mark = (
        not found[0].isascii() or "^" in found[0] or (found[0].endswith("]") and rest[-1] in "0123456789%")
    )
    if is_mark and re.search(rf"[^\W{RAISED}]", rest):
        return rest, found[0].strip().translate(LOWER)
    return text, ""
