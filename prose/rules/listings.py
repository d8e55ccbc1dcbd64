"""The tables of figures on slides."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from prose.results import Table, Value
from prose.rules.scenes import Scene, Slide, names, weight
from scouting.notation.quantities import Quantity, quantities
from scouting.notation.totals import ONLY_TOTAL, names_a_total

LEAST_ROWS = 2
OF_THE_SPEECH = 0.3
ROUNDING = 0.05


@dataclass(frozen=True)
class Listing:
    caption: str
    table: Table
    place: str
    lines: Sequence[str]
    doubts: Sequence[str]


def best_listing(
    found: Sequence[Slide], weighed: dict[str, float], subject: dict[str, float]
) -> Listing | None:
    """Of those on the subject, the one with most of the question's words. Of equals, the last."""
    scored = []
    for slide in found:
        said = " ".join(slide.speech.lines if slide.speech else [])
        for card in slide.panels:
            text = " ".join([card.title, *card.lines])
            if card.how == "shown" and names(f"{text} {said}", subject) and (own := listing(card)):
                scored.append(
                    (weight(text, weighed) + OF_THE_SPEECH * weight(f"{text} {said}", weighed), own)
                )
    return max(reversed(scored), key=lambda pair: pair[0])[1] if scored else None


def listing(card: Scene) -> Listing | None:
    """If its rows are alike in width, and some column holds only figures of one kind."""
    lines = [line for line in card.lines if " | " in line]
    rows = [line.split(" | ") for line in lines]
    if len({len(row) for row in rows}) != 1:
        return None
    if card.are_tiles:  # one row, under their labels
        rows = [list(row) for row in zip(*(row[:2] for row in rows), strict=True)]
    has_header = all(each.like_a_year for each in map(figure, rows[0]) if each)
    is_total = len(rows) - has_header > LEAST_ROWS and _ends_in_total(rows[has_header:])
    doubts = []
    if is_total is None:
        doubts.append(f"the row {rows[-1][0]} was kept, though it may be the total of the others")
    elif is_total:
        rows.pop()
    columns = list(zip(*rows[has_header:], strict=True))
    if len(rows) - has_header < (1 if card.are_tiles else LEAST_ROWS) or not any(
        map(_are_figures, columns[1:])
    ):
        return None
    caption = card.title.rpartition(" - ")[2] if " | " in card.lines[0] else card.lines[0]
    header = rows[0] if has_header else ["name", *["value"] * (len(columns) - 1)]
    plain = [re.sub(r"\W+", "_", name.lower()).strip("_") or "value" for name in header]
    plain = [name + f"_{at}" * (name in plain[:at]) for at, name in enumerate(plain)]
    typed: list[Sequence[Value]] = [list(map(_number, own)) if _are_figures(own) else own for own in columns]
    table = Table(plain, [list(row) for row in zip(*typed, strict=True)])
    return Listing(caption, table, card.place, lines, doubts)


def _ends_in_total(rows: list[list[str]]) -> bool | None:
    """None if it cannot be told: one figure may be the sum of the others by chance."""
    columns = [list(map(_number, own)) for own in list(zip(*rows, strict=True))[1:] if _are_figures(own)]
    sums = sum(math.isclose(sum(own[:-1]), own[-1]) for own in columns)
    if ONLY_TOTAL.fullmatch(label := rows[-1][0]):  # rounded parts need not add up
        return any(math.isclose(sum(own[:-1]), own[-1], rel_tol=ROUNDING) for own in columns) or None
    if sums > 1 or (sums and names_a_total(label)):
        return True
    return None if sums else False


def figure(cell: str) -> Quantity | None:
    """A Chinese figure may end in a measure word."""
    found = quantities(cell)
    return found[0] if found and re.fullmatch(rf"\+?{re.escape(found[0].text)}[^\x00-\x7f]?", cell) else None


def _are_figures(cells: Sequence[str]) -> bool:
    figures = list(map(figure, cells))
    return all(figures) and len({each and each.unit for each in figures}) == 1


def _number(cell: str) -> float:
    value = quantities(cell)[0].value
    return int(value) if value.denominator == 1 and abs(value) < 2**63 else float(value)
