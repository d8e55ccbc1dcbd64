"""Wording that tells a figure that stands from one that was estimated, mistaken or withheld."""

import re
from collections.abc import Callable, Sequence

from prose.extraction.candidates import Candidate
from prose.extraction.columns import Column
from prose.extraction.records import Clause

_PAUSE = re.compile(r"[,;:]\s|[，；：(（]|\b(?:but|and|yet|before|until|while)\b")
_PROVISIONAL = re.compile(
    r"\b(initial(ly)?|original(ly)?|at first|first (?=\w+ed\b|read|put|thought|set)|previous(ly)?|former(ly)?"
    r"|earlier|used to|estimat\w+|forecast\w*|budgeted|projected|predicted|expect\w+|planned"
    r"|hop(ed|ing)|asked|requested|applied for|sought|proposed|quoted|provisional\w*|preliminary|draft"
    r"|tentative\w*|mistaken\w*|erroneous\w*|wrongly|incorrectly|mis(read|recorded|stated|typed|reported)"
    r"|outdated)\b|预计|估计|预算|起初|最初|初步|原定|计划|原先|曾|误|上一?年",
    re.I,
)
_HEDGED = re.compile(
    r"(\b(about|around|roughly|approximately|nearly|some|(up|down) from)"
    r"|约|不是)( the)?\s*$",
    re.I,
)
_STARTING_POINT = re.compile(r"\bfrom $|[从由][^，]*$", re.I)
_DIFFERENCE = re.compile(r" (\w+ )?(more|fewer|less|higher|lower|later|earlier)\b", re.I)
_FINAL = re.compile(
    r"\b(correct(ed)?|revised|amended|updated|adjusted|restated|actual(ly)?|true|in fact|confirmed|verified"
    r"|audited|final(ly|i[sz]ed)?|ultimately|eventually|in the end|settled|now|current(ly)?"
    r"|should (be|read))\b|更正|修正|调整|实为|实际|最终|审计|核实|确认|决算|应为",
    re.I,
)
_TOTAL = re.compile(r" (in all|in total|altogether|overall)\b", re.I)
_WITHHELD = re.compile(
    r"\b(no \w+( \w+){0,2} (can|could|is|was|has been|at all|yet)|(have|has|is|was) no"
    r"|unknown|unavailable|undisclosed|missing|blank|withheld|(could not|cannot|yet to) be \w+|never \w+ed"
    r"|not (yet )?(be |been )?(known|stated|given|recorded|available|disclosed|set|reported|measured))\b"
    r"|缺失|无法|未知|不详|暂无|暂缺|无从|未能|未提供|未披露",
    re.I,
)
_ASIDE = re.compile(r"(, (with|including|excluding|plus|against|of which|at an?) [^,;:]*|\([^)]*)$", re.I)
_CORRECTING = re.compile(
    r"\b(correct(ed|ion)?|revised|amended|restated|rectified|erratum|recount(ed)?|true|actual(ly)?|in fact"
    r"|should (be|read|have been))\b|\bupdate:|\b(is|was) (a mistake|an error|a typo|wrong|incorrect)[;:,]"
    r"|更正|修正|勘误|实为|应为",
    re.I,
)
_MISTAKEN = re.compile(
    r"\b(mistaken\w*|erroneous\w*|wrongly|incorrectly|mis(read|recorded|stated|typed|reported)"
    r"|(initially|originally|first|previously) (recorded|logged|reported|listed|entered|estimated|stated))\b"
    r"|\b(not|rather than|instead of)( the)? $|误[记报写为]|初报|[而并]非",
    re.I,
)
_RENAMED = re.compile(r"\b(is now|renamed( to| as)?|now (called|named|known as|trades as)) (the )?$", re.I)


def prefer(found: list[Candidate], good: Callable[[Candidate], object]) -> list[Candidate]:
    """The good candidates, or all of them if none is."""
    return [candidate for candidate in found if good(candidate)] or found


def lead_up(candidate: Candidate) -> str:
    """The words before it, since the last pause."""
    return _PAUSE.split(candidate.before)[-1]


def provisional(candidate: Candidate) -> bool:
    """Whether it is given as an estimate, a wish, a mistake or the starting point of a change."""
    lead = lead_up(candidate)
    if _STARTING_POINT.search(lead) and re.match(r" to |[^，]*[到至]", candidate.after):
        return True
    cues = [cue.start() for cue in _PROVISIONAL.finditer(lead)]
    return bool(cues) and not _FINAL.search(lead, cues[-1]) and not re.search(r"[到至]|\d.* to ", lead)


def superseded(candidate: Candidate) -> bool:
    """Whether it should give way to a plainly stated figure for the same thing."""
    hedged = _HEDGED.search(candidate.before) or _DIFFERENCE.match(candidate.after)
    return provisional(candidate) or mistaken(candidate) or bool(hedged)


def final(candidate: Candidate) -> bool:
    return bool(_FINAL.search(lead_up(candidate)) or _TOTAL.match(candidate.after))


def correcting(candidate: Candidate) -> bool:
    """Whether it is put forward as the right value in the place of a wrong one."""
    if not (_CORRECTING.search(candidate.before) or candidate.clause.part.amends) or superseded(candidate):
        return False
    return not candidate.before.endswith("from ") and not _CORRECTING.search(
        candidate.after.partition(",")[0]
    )


def mistaken(candidate: Candidate) -> bool:
    """Whether the text itself disowns it."""
    lead = lead_up(candidate)
    cues = list(_MISTAKEN.finditer(lead))
    return bool(cues) and not re.search(r"\d", lead[cues[-1].end() :])


def refers_back(candidate: Candidate) -> bool:
    """Whether its words point to the figure before it: "this was amended to"."""
    return bool(re.search(r"\b(it|this|that|which|figure|value)\b", lead_up(candidate), re.I))


def renamed(candidate: Candidate) -> bool:
    return bool(_RENAMED.search(candidate.before))


def aside(candidate: Candidate, column: Column) -> bool:
    """Whether it stands in a side remark about something else: "..., with a deposit of $50"."""
    remark = _ASIDE.search(candidate.before)
    phrase = remark[0] + _PAUSE.split(candidate.after)[0] if remark else ""
    return bool(phrase) and not column.named_in(phrase) and not final(candidate)


def wants_provisional(column: Column) -> bool:
    """Whether the column is for the first figure, as `original_cost` is."""
    return bool(_PROVISIONAL.search(column.phrase))


def withheld(clauses: Sequence[Clause]) -> bool:
    return any(_WITHHELD.search(clause.text) for clause in clauses)
