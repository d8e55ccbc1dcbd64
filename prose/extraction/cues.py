"""Wording that tells a figure that stands from one that was estimated, mistaken or withheld."""

import re
from collections.abc import Callable, Sequence

from prose.extraction.candidates import Candidate
from prose.extraction.records import Clause

_PAUSE = re.compile(r"[,;:]\s|[，；：(（]|\b(?:but|and|yet|before|until|while)\b")
_PROVISIONAL = re.compile(
    r"\b(initial(ly)?|original(ly)?|at first|first (?=\w+ed\b|read|put|thought|set)|previous(ly)?|former(ly)?"
    r"|earlier|used to|estimat\w+|forecast\w*|budgeted|projected|predicted|expect\w+|planned"
    r"|hop(ed|ing)|asked|requested|applied for|sought|proposed|quoted|provisional\w*|preliminary|draft"
    r"|tentative\w*|mistaken\w*|erroneous\w*|wrongly|incorrectly|mis(read|recorded|stated|typed|reported)"
    r"|outdated|rumou?red)\b|预计|估计|预算|起初|最初|初步|原定|计划|打算|原先|曾|误|上一?年|前年",
    re.I,
)
_HEDGED = re.compile(
    r"(\b(about|around|roughly|approximately|nearly|some|rather than|instead of|not|(up|down) from)"
    r"|约|并非|不是)( the)?\s*$",
    re.I,
)
_STARTING_POINT = re.compile(r"\bfrom $|[从由][^，]*$", re.I)
_DIFFERENCE = re.compile(r" (\w+ )?(more|fewer|less|higher|lower|better|worse|later|earlier|short)\b", re.I)
_FINAL = re.compile(
    r"\b(correct(ed)?|revised|amended|updated|adjusted|restated|actual(ly)?|true|in fact|confirmed|verified"
    r"|audited|final(ly|i[sz]ed)?|ultimately|eventually|in the end|settled|now|current(ly)?"
    r"|should (be|read))\b|更正|修正|调整|实为|实际|最终|审计|核实|确认|决算|应为",
    re.I,
)
_TOTAL = re.compile(r" (in all|in total|altogether|overall)\b", re.I)
_WITHHELD = re.compile(
    r"\b(no \w+( \w+)? (can|could|is|was|has been|at all|yet)|(have|has|is|was) no"
    r"|unknown|unavailable|undisclosed|missing|blank|withheld"
    r"|not (yet )?(be |been )?(known|stated|given|recorded|available|disclosed|set|reported))\b"
    r"|缺失|无法|未知|不详|暂无|未提供|未披露",
    re.I,
)


def prefer(found: list[Candidate], good: Callable[[Candidate], object]) -> list[Candidate]:
    """The good candidates, or all of them if none is."""
    return [candidate for candidate in found if good(candidate)] or found


def provisional(candidate: Candidate) -> bool:
    """Whether it is given as an estimate, a wish, a mistake or the starting point of a change."""
    lead = _PAUSE.split(candidate.before)[-1]
    if _STARTING_POINT.search(lead) and re.match(r" to |[^，]*[到至]", candidate.after):
        return True
    cues = [cue.start() for cue in _PROVISIONAL.finditer(lead)]
    return bool(cues) and not _FINAL.search(lead, cues[-1]) and not re.search(r"[到至]|\d.* to ", lead)


def superseded(candidate: Candidate) -> bool:
    """Whether it should give way to a plainly stated figure for the same thing."""
    return provisional(candidate) or bool(
        _HEDGED.search(candidate.before) or _DIFFERENCE.match(candidate.after)
    )


def final(candidate: Candidate) -> bool:
    return bool(_FINAL.search(_PAUSE.split(candidate.before)[-1]) or _TOTAL.match(candidate.after))


def withheld(clauses: Sequence[Clause]) -> bool:
    return any(_WITHHELD.search(clause.text) for clause in clauses)
