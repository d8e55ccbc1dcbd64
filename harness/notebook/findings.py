"""A model's findings, each number of which must stand in a cell's output."""

import ast
import calendar
import re
from dataclasses import dataclass

from harness.notebook.notebook import Cell
from harness.repair.text import split_thought
from scouting.relevance import terms

MOST_FINDINGS = 8
SCALES = {
    **dict.fromkeys(["k", "thousand"], 1e3),
    **dict.fromkeys(["m", "mn", "million"], 1e6),
    **dict.fromkeys(["bn", "billion"], 1e9),
    "万": 1e4,
    "亿": 1e8,
}
NUMBER = re.compile(
    r"(?:(?<![A-Za-z_\d.])|(?<=(?-i:\b[A-Z]{3})))(?P<sign>(?<![\w%)])[-−])?"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<![^\s(=-])(?=\.\d))(?:\.(?P<places>\d+))?)"
    rf"(?P<power>e[-+]?\d{{1,2}})?(?: ?(?P<unit>%|percent|{'|'.join(SCALES)})(?![a-z]))?",
    re.IGNORECASE,
)
REFERENCE = re.compile(r"(?i)\s*(?:[(\[](?:see )?|\b(?:in|see|from) )cells? \d+(?:(?:,|,? and) \d+)*[)\]]?")
MONTHS = list(calendar.month_name)[1:]
DAY = re.compile(rf"\b(?:(\d\d?) )?({'|'.join(MONTHS)})(?: (\d\d?),)? (\d{{4}})\b")
DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?(?!\d)")
ITEM = re.compile(r"(?m)^\s*(?:[-*•]|\d{1,2}[.)、])[ \t]+")


@dataclass(frozen=True)
class Finding:
    text: str
    cells: list[Cell]
    """Those that show its numbers."""
    unfounded: list[str]
    """Its numbers that none shows."""


def read(reply: str, cells: list[Cell]) -> list[Finding]:
    text = re.sub(r"(?m)^\s*(#.*|.*:\**)\s*$", "", split_thought(reply)[1])  # headings
    items = ITEM.split(text) if ITEM.search(text) else re.split(r"\n+", text)
    worded = (" ".join(REFERENCE.sub("", item).replace("**", "").split()) for item in items)
    return [checked(item, cells) for item in dict.fromkeys(filter(None, worded))][:MOST_FINDINGS]


def checked(text: str, cells: list[Cell]) -> Finding:
    dated = DAY.sub(_iso, text)
    claims = [*DATE.findall(dated), *(found[0] for found in NUMBER.finditer(DATE.sub(" ", dated)))]
    alike = sorted(cells, key=lambda cell: -len(terms(text) & terms(cell.evidence)))
    outputs = [(cell, _computed(cell)) for cell in alike]
    shown = [(cell, {claim for claim in claims if _shows(output, claim)}) for cell, output in outputs]
    wanted, sources = set(claims), []
    while shown and (best := max(shown, key=lambda pair: len(pair[1] & wanted)))[1] & wanted:
        sources.append(best[0])
        wanted -= best[1]
    return Finding(text, sources, [claim for claim in claims if claim in wanted])


def _iso(found: re.Match[str]) -> str:
    day = found[1] or found[3]
    return f"{found[4]}-{MONTHS.index(found[2]) + 1:02}-{int(day):02}" if day else found[0]


def _computed(cell: Cell) -> str:
    """Its output, without the sentences that its code merely prints. The first rows of a table are none."""
    if not cell.by_model:
        return cell.evidence if cell.figures else ""
    output = cell.evidence
    for node in ast.walk(ast.parse(cell.code)):
        typed = str(node.value).strip() if isinstance(node, ast.Constant) else ""
        output = output.replace(typed, " ") if " " in typed else output
    return output


def _shows(output: str, claim: str) -> bool:
    """Whether a number of the output rounds to the claim. A claim without a sign may word it as a fall."""
    if DATE.fullmatch(claim):
        return claim in output
    said = NUMBER.match(claim)
    assert said
    unit, whole = (said["unit"] or "").lower(), said["digits"].replace(",", "")
    zeros = len(whole) - max(len(whole.rstrip("0")), 2) if "," in said["digits"] and not said["places"] else 0
    margin = 0.5000001 * float(f"1{said['power'] or ''}") * 10.0 ** (zeros - len(said["places"] or ""))
    for found in NUMBER.finditer(re.sub(r"(?<=\d{4})(-\d\d){1,2}", " ", output)):
        figure = _value(found) if said["sign"] else abs(_value(found))
        ratio = [100 * figure] if unit in ("%", "percent") and found["places"] and not found["unit"] else []
        if any(abs(each - _value(said)) <= margin for each in [figure / SCALES.get(unit, 1), *ratio]):
            return True
    return False


def _value(found: re.Match[str]) -> float:
    return float(("-" if found["sign"] else "") + found["digits"].replace(",", "") + (found["power"] or ""))
