"""Reasons, found by code, to doubt an answer. A check changes nothing."""

from harness.query.checks import results, retyping, traps
from harness.query.checks.omissions import omissions
from harness.query.checks.work import Work

__all__ = ["Work", "doubts"]

CHECKS = (results.emptiness, results.lost_tie, traps.slips, traps.multiplied_sum, retyping.retyped)


def doubts(work: Work, *, only_sql: bool) -> list[str]:
    checks = [*CHECKS, omissions] if only_sql else CHECKS
    return list(dict.fromkeys(doubt for check in checks for doubt in check(work)))
