"""A model's findings, each number of which must stand in a cell's output."""

import re
from dataclasses import dataclass

from harness.explore.notebook import Cell
from harness.repair.text import split_thought

MOST_FINDINGS = 8
SCALES = {
    "k": 1e3,
    "thousand": 1e3,
    "m": 1e6,
    "million": 1e6,
    "bn": 1e9,
    "billion": 1e9,
    "万": 1e4,
    "亿": 1e8,
}
NUMBER = re.compile(
    r"(?<![A-Za-z_\d.])(?P<sign>(?<![\w%)])[-−])?(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.(?P<places>\d+))?)"
    rf"(?P<power>e[-+]?\d+)?(?: ?(?P<unit>%|percent|{'|'.join(SCALES)})(?![a-z]))?",
    re.IGNORECASE,
)
REFERENCE = re.compile(r"(?i)\s*\(?\bcells? \d+(?:(?:,| and|, and) \d+)*\)?")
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
    claims = [*DATE.findall(text), *(found[0] for found in NUMBER.finditer(DATE.sub(" ", text)))]
    shown = [(cell, {claim for claim in claims if _shows(cell.evidence, claim)}) for cell in cells]
    wanted, sources = set(claims), []
    while shown and (best := max(shown, key=lambda pair: len(pair[1] & wanted)))[1] & wanted:
        sources.append(best[0])
        wanted -= best[1]
    return Finding(text, sources, [claim for claim in claims if claim in wanted])


def _shows(output: str, claim: str) -> bool:
    """Whether a number of the output rounds to the claim. A claim without a sign may word it as a fall."""
    if DATE.fullmatch(claim):
        return claim in output
    said = NUMBER.fullmatch(claim)
    assert said
    unit = (said["unit"] or "").lower()
    value, margin = (
        _value(said),
        0.5000001 * float(f"1{said['power'] or ''}") / 10 ** len(said["places"] or ""),
    )
    scales = [1, 0.01] if unit in ("%", "percent") else [SCALES.get(unit, 1)]
    figures = [_value(found) for found in NUMBER.finditer(re.sub(r"(?<=\d{4})(-\d\d){1,2}", " ", output))]
    return any(
        abs((figure if said["sign"] else abs(figure)) / scale - value) <= margin
        for figure in figures
        for scale in scales
    )


def _value(found: re.Match[str]) -> float:
    return float(("-" if found["sign"] else "") + found["digits"].replace(",", "") + (found["power"] or ""))
