"""The queries that may answer a question: the model's own, mended if need be, and rewrites of them.

They are run and grouped by result. The question's words only weigh them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from harness.query import mending, rewriting, suggesting
from harness.query.editing import Rule, is_mendable, variants
from harness.query.faults import faults
from harness.query.scope import Context
from runs import equivalence
from runs.answer import Answer

OTHER_CHOICE, GUESSED_NAME = 0.4, 0.4
REWRITTEN = 0.8
EMPTY, ALL_ALIKE = 0.15, 0.5
"""What such a result leaves of a candidate's weight."""


@dataclass(frozen=True)
class Candidate:
    sql: str
    odds: float
    """Against the model's first reply."""
    source: int
    """Which of the model's queries it comes from."""
    changes: list[str] = field(default_factory=list)
    guessed: bool = False
    answer: Answer | None = None
    faults: dict[str, float] = field(default_factory=dict)
    """Each in words, with what it leaves of the weight."""

    @property
    def weight(self) -> float:
        weight = self.odds * math.prod(self.faults.values())
        if self.answer and equivalence.is_empty(self.answer):
            return weight * EMPTY
        rows = self.answer.rows if self.answer else []
        return weight * (ALL_ALIKE if rows[1:] and all(row == rows[0] for row in rows) else 1)


def derive(
    written: Candidate, context: Context, *, mend: bool, rewrite: bool, hesitation: float = 0
) -> Iterator[Candidate]:
    """A query that SQLite takes is always among its own candidates.

    What only the question's words suggest counts as far as the model hesitated, from 0 to 1.
    """

    def edited(base: Candidate, rules: Sequence[Rule], share: float) -> Iterator[Candidate]:
        for sql, made in variants(base.sql, context, rules):
            odds = (
                base.odds * share * GUESSED_NAME**made.guesses * (1 if made.turned is None else OTHER_CHOICE)
            )
            changes = list(dict.fromkeys(base.changes + made.changes))
            yield replace(base, sql=sql, odds=odds, changes=changes, guessed=base.guessed or made.guesses > 0)

    needs_mending = mend and is_mendable(written.sql, context.briefing)
    for candidate in [*edited(written, mending.RULES, 1)] * needs_mending or [written]:
        found = [candidate, *(edited(candidate, rewriting.RULES, REWRITTEN) if rewrite else ())]
        if rewrite and hesitation:
            found += [other for each in found for other in edited(each, suggesting.RULES, hesitation)]
        yield from (replace(each, faults=dict(faults(each.sql, context))) for each in found)


def grouped(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """By result, the best supported first, and within a group the weightiest first."""
    answers = {at: candidate.answer for at, candidate in enumerate(candidates) if candidate.answer}
    groups = [[candidates[at] for at in group] for group in equivalence.group(answers, ordered=False)]
    return sorted((sorted(group, key=lambda c: -c.weight) for group in groups), key=lambda g: -support(g))


def support(group: Sequence[Candidate]) -> float:
    """Each of the model's queries counts once, however many of its rewrites agree."""
    return sum(max(c.weight for c in group if c.source == source) for source in {c.source for c in group})
