"""The queries that may answer a question: the model's own, mended if need be, and rewrites of them.

They are run and grouped by result. The question's words only weigh them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from harness.query import mending, rewriting
from harness.query.editing import Rule, is_mendable, scopes, variants
from harness.query.linking import numbers
from harness.query.provenance import parse
from harness.query.scope import Context
from runs import equivalence
from runs.answer import Answer

OTHER_CHOICE, GUESSED_NAME = 0.4, 0.4
REWRITTEN = 0.8
EMPTY, ABSENT_VALUE, UNKNOWN_KEY, UNGROUPED, UNUSED, UNASKED = 0.15, 0.3, 0.4, 0.4, 0.4, 0.6
"""What each fault leaves of a candidate's weight."""
_PLAIN_NUMBERS = {"0", "1", "100", "2"}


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
        weight = self.odds * (EMPTY if self.answer and equivalence.is_empty(self.answer) else 1)
        for share in self.faults.values():
            weight *= share
        return weight


def derive(written: Candidate, context: Context, *, mend: bool, rewrite: bool) -> Iterator[Candidate]:
    """A query that SQLite takes is always among its own candidates."""

    def edited(base: Candidate, rules: Sequence[Rule], share: float) -> Iterator[Candidate]:
        for sql, made in variants(base.sql, context, rules):
            odds = (
                base.odds * share * GUESSED_NAME**made.guesses * (1 if made.turned is None else OTHER_CHOICE)
            )
            changes = list(dict.fromkeys(base.changes + made.changes))
            yield replace(base, sql=sql, odds=odds, changes=changes, guessed=base.guessed or made.guesses > 0)

    needs_mending = mend and is_mendable(written.sql, context.briefing)
    for candidate in [*edited(written, mending.RULES, 1)] * needs_mending or [written]:
        for each in [candidate, *(edited(candidate, rewriting.RULES, REWRITTEN) if rewrite else ())]:
            yield replace(each, faults=dict(_faults(each.sql, context)))


def _faults(sql: str, context: Context) -> Iterator[tuple[str, float]]:
    if not (tree := parse(sql)):
        return
    question, lowered = context.view.question, sql.lower().replace("''", "'")
    for scope in scopes(tree, context):
        for _, text, _, column in rewriting.compared_texts(scope):
            if rewriting.is_absent(text.name, column):
                yield f"{column.name} never holds {text.sql()}", ABSENT_VALUE
        yield from ((f"{on.sql()} is no known key", UNKNOWN_KEY) for on in rewriting.unknown_keys(scope))
        for key in rewriting.ungrouped(scope)[:1]:
            yield f"{key.name} stands beside a total, from any one row", UNGROUPED
        if rewriting.has_idle_limit(scope):
            yield "its LIMIT comes after the total, and so does nothing", UNGROUPED
    names = " ".join(node.name.lower() for node in tree.find_all(exp.Identifier))
    for value in dict.fromkeys(place.value for place in context.view.places):
        if value.lower() not in lowered and value.lower() not in names.replace("_", " "):
            yield f"the question's {value} is not used", UNUSED
    tested = {
        literal.name
        for clause in tree.find_all(exp.Where, exp.Having)
        for literal in clause.find_all(exp.Literal)
        if literal.is_number and isinstance(literal.parent, exp.Predicate)
    }
    for number in sorted(tested - numbers(question) - _PLAIN_NUMBERS):
        yield f"the question does not give the number {number}", UNASKED
    for number in re.findall(r"(?<![\w.,-])\d+(?![\w,%]|\.\d)", context.asked):
        if number not in sql and number not in _PLAIN_NUMBERS:
            yield f"the question's {number} is not used", UNASKED


def grouped(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """By result, the best supported first, and within a group the weightiest first."""
    answers = {at: candidate.answer for at, candidate in enumerate(candidates) if candidate.answer}
    groups = [[candidates[at] for at in group] for group in equivalence.group(answers, ordered=False)]
    return sorted((sorted(group, key=lambda c: -c.weight) for group in groups), key=lambda g: -support(g))


def support(group: Sequence[Candidate]) -> float:
    """Each of the model's queries counts once, however many of its rewrites agree."""
    return sum(max(c.weight for c in group if c.source == source) for source in {c.source for c in group})
