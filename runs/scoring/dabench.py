"""DABench's rule: every `@name[value]` of the gold is given, as the same text or within 1e-6."""

from runs.rendering import NAMED
from runs.scoring.difference import Difference, Verdict
from runs.scoring.values import NUMBER
from runs.wording import shorten

TOLERANCE = 1e-6


def judge(gold: str, given: str) -> Verdict:
    found = dict(NAMED.findall(given))
    for name, wanted in NAMED.findall(gold):
        if name not in found:
            return Verdict(0, Difference("missing columns", f"@{name} is missing"))
        are_numbers = NUMBER.fullmatch(wanted) and NUMBER.fullmatch(found[name])
        if not (
            found[name] == wanted or (are_numbers and abs(float(wanted) - float(found[name])) < TOLERANCE)
        ):
            reason = f"@{name} is {shorten(found[name], 60)!r} where the gold has {shorten(wanted, 60)!r}"
            return Verdict(0, Difference("wrong values", reason))
    return Verdict(1)
