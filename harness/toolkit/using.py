"""A toolkit in an attempt: whether it fits the data, its nearest examples, and the calls worth writing."""

import ast
import json
import math
import re
from collections import Counter
from collections.abc import Iterator

from harness.aids.question import numbers
from harness.errors import HarnessError
from harness.toolkit.folder import Example, Toolkit, first_line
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


def covers(toolkit: Toolkit, question: str) -> bool:
    described = [f"{function.name} {first_line(function)}" for function in toolkit.functions]
    known = described + [example.question for example in toolkit.examples]
    return bool(described) and max(likeness(question, text) for text in known) >= LEAST_LIKENESS


def grammar(toolkit: Toolkit, question: str) -> str:
    """One call with keywords, in Lark's syntax. A value is from the question, or a constant of an example."""
    calls = []
    for function in toolkit.functions:
        parameters = [*function.args.args, *function.args.kwonlyargs]
        keywords = " | ".join(f'"{each.arg}=" ({_values(toolkit, each)})' for each in parameters)
        arguments = f'(({keywords}) (", " ({keywords}))~0..{len(parameters)})?' if parameters else ""
        calls.append(f'"{function.name}(" {arguments} ")"')
    chunks = re.findall(r"[A-Za-z\d]+|.", re.sub(r'["\\\s]', " ", question)) or [" "]
    return "\n".join(
        [
            f'start: "```python\\nwrite_answer(" ({" | ".join(calls)}) ")\\n```"',
            f"number: {' | '.join(map(json.dumps, sorted(numbers(question) or ['0'])))}",
            'flag: "True" | "False"',
            'TEXT: "\\"" PART "\\""',
            f"PART: %regex {json.dumps({'substring_chunks': chunks}, ensure_ascii=False)}",
        ]
    )


def _values(toolkit: Toolkit, parameter: ast.arg) -> str:
    hint = ast.unparse(parameter.annotation) if parameter.annotation else ""
    kinds = {"number": r"\b(int|float)\b", "flag": r"\bbool\b", "TEXT": r"\bstr\b"}
    allowed = [kind for kind, pattern in kinds.items() if re.search(pattern, hint)] or list(kinds)
    literals = re.findall(r"'([^']*)'", hint) if "Literal" in hint else []
    constants = [*map(json.dumps, literals), *_constants(toolkit, parameter.arg)]
    one = " | ".join([*allowed, *sorted({json.dumps(constant) for constant in constants})])
    listed = f'"[" ({one}) (", " ({one}))~0..20 "]"'
    return listed if hint.startswith("list") else f"{one} | {listed}" if "list" in hint else one


def _constants(toolkit: Toolkit, keyword: str) -> Iterator[str]:
    """What the examples pass for it without taking it from their question."""
    for example in toolkit.examples:
        for given in re.findall(rf"""\b{keyword}=(?:"([^"\\]*)"|'([^'\\]*)'|(-?[\d.]+))""", example.code):
            if "".join(given) not in example.question:
                yield given[2] or json.dumps("".join(given), ensure_ascii=False)
