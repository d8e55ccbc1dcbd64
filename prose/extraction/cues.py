"""Wording that tells a figure that stands from one that was estimated, mistaken or withheld."""

import re
from collections.abc import Callable, Sequence

from prose.extraction.candidates import Candidate, numbers
from prose.extraction.records import Clause, Part, Record

LARGEST_CORRECTION = 12
"""A later figure that differs by a larger factor is about something else."""

_PAUSE = re.compile(r"[,;:]\s|[，；：(（]|\b(?:but|and|yet|before|until|while)\b")
_PROVISIONAL = re.compile(
    r"\b(initial(ly)?|original(ly)?|at first|first (?=\w+ed\b|read|put|thought|set)|previous(ly)?|former(ly)?"
    r"|earlier|used to|estimat\w+|forecast\w*|budgeted|projected|predicted|expect\w+|planned|hop(ed|ing)|asked"
    r"|requested|applied for|sought|proposed|quoted|provisional\w*|preliminary|draft|tentative\w*|mistaken\w*"
    r"|erroneous\w*|wrongly|incorrectly|mis(read|recorded|stated|typed|reported)|outdated|rumou?red)\b"
    r"|预计|估计|预算|起初|最初|初步|原定|计划|打算|原先|曾|误|上一?年|前年",
    re.I,
)
_HEDGED = re.compile(
    r"(\b(about|around|roughly|approximately|nearly|some|rather than|instead of|not|(up|down) from)|约|并非|不是)( the)?\s*$",
    re.I,
)
_STARTING_POINT = re.compile(r"\bfrom $|[从由][^，]*$", re.I)
_DIFFERENCE = re.compile(r" (\w+ )?(more|fewer|less|higher|lower|better|worse|later|earlier|short)\b", re.I)
_FINAL = re.compile(
    r"\b(correct(ed)?|revised|amended|updated|adjusted|restated|actual(ly)?|true|in fact|confirmed|verified"
    r"|audited|final(ly|i[sz]ed)?|ultimately|eventually|in the end|settled|now|current(ly)?|should (be|read))\b"
    r"|更正|修正|调整|实为|实际|最终|审计|核实|确认|决算|应为",
    re.I,
)
_TOTAL = re.compile(r" (in all|in total|altogether|overall)\b", re.I)
_CORRECTION = re.compile(
    r"\b(correct|revis|amend|updat|adjust|restat|error|errat|mistak|wrong|instead|supersed|replac|reduced|raised"
    r"|increased|lowered|should (be|read)|in fact|actual)|更正|修正|调整|有误|为准|实为|应为|勘误",
    re.I,
)
_WITHHELD = re.compile(
    r"\b(no \w+( \w+)? (can|could|is|was|has been|at all|yet)|(have|has|is|was) no|unknown|unavailable|undisclosed"
    r"|missing|blank|withheld|not (yet )?(be |been )?(known|stated|given|recorded|available|disclosed|set|reported))\b"
    r"|缺失|无法|未知|不详|暂无|未提供|未披露",
    re.I,
)


def prefer(found: list[Candidate], good: Callable[[Candidate], object]) -> list[Candidate]:
    """The good candidates, or all of them if none is."""
    return [candidate for candidate in found if good(candidate)] or found


def superseded(candidate: Candidate) -> bool:
    lead = _PAUSE.split(candidate.before)[-1]
    if _STARTING_POINT.search(lead) and re.match(r" to |[^，]*[到至]", candidate.after):
        return True
    provisional = [cue.start() for cue in _PROVISIONAL.finditer(lead)]
    if provisional and not _FINAL.search(lead, provisional[-1]) and not re.search(r"[到至]|\d.* to ", lead):
        return True
    return bool(_HEDGED.search(lead) or _DIFFERENCE.match(candidate.after))


def final(candidate: Candidate) -> bool:
    return bool(_FINAL.search(_PAUSE.split(candidate.before)[-1]) or _TOTAL.match(candidate.after))


def withheld(clauses: Sequence[Clause]) -> bool:
    return any(_WITHHELD.search(clause.text) for clause in clauses)


def corrected(record: Record, chosen: Candidate, major: Sequence[Part]) -> Candidate:
    """The figure that an addendum puts in the place of `chosen`, or else `chosen`.

    A correction rarely says which attribute it means in the column's words. It is taken to mean the record's
    earlier figure that has its unit and is nearest in size.
    """
    earlier = [found for clause in record.clauses if clause.part in major for found in numbers(clause)]
    if chosen.clause.part not in major:
        return chosen
    latest = chosen
    for passage in _corrections(record, major):
        offered = [
            new
            for clause in passage
            for new in numbers(clause)
            if _factor(new, chosen) <= min([LARGEST_CORRECTION, *(_factor(new, old) for old in earlier)])
        ]
        offered = prefer(
            [new for new in offered if _factor(new, latest) > 1], lambda new: not superseded(new)
        )
        latest = min(prefer(offered, final), key=lambda new: _factor(new, chosen), default=latest)
    return latest


def _corrections(record: Record, major: Sequence[Part]) -> list[list[Clause]]:
    """The record's clauses in each addendum that speaks of a correction, from its first mention there."""
    by_passage: dict[int, list[Clause]] = {}
    for clause in record.clauses:
        noted = f"{clause.passage.section} {clause.passage.text}"
        if clause.part not in major and _CORRECTION.search(noted):
            by_passage.setdefault(id(clause.passage), []).append(clause)
    return [
        clauses[next((at for at, c in enumerate(clauses) if _mentions(c, record)), 0) :]
        for clauses in by_passage.values()
    ]


def _mentions(clause: Clause, record: Record) -> bool:
    return record.id in clause.text or bool(record.alias and record.alias in clause.text)


def _factor(new: Candidate, old: Candidate) -> float:
    """By what factor two figures differ. Infinite if they measure different things."""
    if not new.quantity or not old.quantity or new.kind != old.kind or new.passing:
        return float("inf")
    one, other = abs(new.quantity.value), abs(old.quantity.value)
    units = new.quantity.unit, old.quantity.unit
    if units[0] and units[1]:
        if units[0].dimension != units[1].dimension:
            return float("inf")
        one, other = one * units[0].size, other * units[1].size
    elif (new.counted and units[1]) or (units[0] and units[0].dimension in ("months", "time")):
        return float("inf")
    return float(max(one, other) / min(one, other)) if one and other else LARGEST_CORRECTION
