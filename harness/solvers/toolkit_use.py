"""A toolkit in an attempt: whether it fits the data, and its nearest examples."""

import ast
import math
from collections import Counter

from harness.config.toolkit import Example, Toolkit, first_line
from runs.errors import HarnessError
from scouting.briefing import Briefing
from scouting.relevance import terms

EXAMPLES_SHOWN = 3
LEAST_LIKENESS = 0.2
"""A question less like every example and description than this is not one for the toolkit."""


def check_fit(toolkit: Toolkit, briefing: Briefing) -> None:
    held = {
        table.name.lower(): {column.name.lower() for column in table.columns} for table in briefing.tables
    }
    missing = [f"the table {table}" for table in toolkit.needs if table.lower() not in held]
    missing += [
        f"the column {table}.{column}"
        for table, columns in toolkit.needs.items()
        for column in columns
        if table.lower() in held and column.lower() not in held[table.lower()]
    ]
    if missing:
        raise HarnessError(
            f"The toolkit does not fit this data, which lacks {', '.join(missing)}; "
            "give the data that it was learned on, or leave out --toolkit."
        )


def likeness(one: str, other: str) -> float:
    ours, theirs = terms(one), terms(other)
    return len(ours & theirs) / math.sqrt(max(len(ours) * len(theirs), 1))


def nearest(toolkit: Toolkit, question: str) -> list[Example]:
    """The nearest comes last, next to the question. Words that all examples share count for little."""
    spread = Counter(term for example in toolkit.examples for term in terms(example.question))

    def score(example: Example) -> float:
        own = {term: 1 / spread[term] for term in terms(example.question)}
        return sum(own.get(term, 0) for term in terms(question)) / math.sqrt(sum(own.values()) or 1)

    return sorted(toolkit.examples, key=score)[-EXAMPLES_SHOWN:]


def fitness(toolkit: Toolkit, function: ast.FunctionDef, question: str) -> float:
    """How like the question is to the function's description, or to one of its examples."""
    examples = [example.question for example in toolkit.examples if f"{function.name}(" in example.code]
    return max(likeness(question, text) for text in [f"{function.name} {first_line(function)}", *examples])


def covers(toolkit: Toolkit, question: str) -> bool:
    return any(fitness(toolkit, function, question) >= LEAST_LIKENESS for function in toolkit.functions)
