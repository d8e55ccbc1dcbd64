"""A question's Chinese numerals, scales and dates, as a query spells them."""

import re
from collections.abc import Collection, Iterator
from itertools import accumulate

from scouting.notation.ordinals import HAN_NUMBER, whole_number
from scouting.notation.quantities import quantities
from scouting.notation.words import HAN, numerals

_PART = rf"\d{{1,4}}|{HAN_NUMBER}"
_DATE = re.compile(rf"(\d{{4}}|[一二][〇零一二三四五六七八九]{{3}})年({_PART})月(?:({_PART})[日号])?")
_QUOTED = re.compile(r"“[^”]*”|《[^》]*》|「[^」]*」|‘[^’]*’|\"[^\"]*\"|'[^']*'")
_FIGURE = re.compile(r"(负|百分之)?[\d.,〇零一二两三四五六七八九十百千万亿点]+(?<![点.,])")


def in_digits(question: str, names: Collection[str] = ()) -> str:
    """Quotations and `names` stay as they are, as do words such as 三星 and 万达."""
    if not re.search(f"[{HAN}]", question):
        return question
    kept = [m.span() for name in names for m in re.finditer(re.escape(name), question)]
    kept += [match.span() for match in _QUOTED.finditer(question)]
    changes = []
    for start, end, text in [*_dates(question), *_numbers(question)]:
        if all(end <= first or last <= start for first, last in kept):
            kept.append((start, end))
            changes.append((start, end, text))
    for start, end, text in sorted(changes, reverse=True):
        question = question[:start] + text + question[end:]
    return question


def _dates(question: str) -> Iterator[tuple[int, int, str]]:
    for match in _DATE.finditer(question):
        parts = [whole_number(part) for part in match.groups() if part]
        if all(parts):
            yield *match.span(), "-".join(f"{part:02}" for part in parts)


def _numbers(question: str) -> Iterator[tuple[int, int, str]]:
    cut = numerals(question)
    starts = accumulate((len(word) for word, _ in cut), initial=0)
    counted = {
        at
        for start, (word, counts) in zip(starts, cut, strict=False)
        if counts
        for at in range(start, start + len(word))
    }
    for found in quantities(question):
        figure = _FIGURE.match(found.text)
        if not figure or figure[0].isascii() or figure[0] == "一":
            continue
        first = found.start + len(figure[1] or "")
        if figure[1] or question[first].isdigit() or first in counted:
            number = next(iter(quantities(figure[0])), found).value
            yield (
                found.start,
                found.start + figure.end(),
                f"{float(number):.15g}" + "%" * (figure[1] == "百分之"),
            )
