"""Reasons, found by code, to doubt an answer. A check changes nothing."""

from harness.query.checks import emptiness, retyping
from harness.query.checks.work import Work

__all__ = ["Work", "doubts"]

CHECKS = [emptiness.empty, retyping.retyped]


def doubts(work: Work) -> list[str]:
    return list(dict.fromkeys(doubt for check in CHECKS for doubt in check(work)))
