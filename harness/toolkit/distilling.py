"""Read the teacher's reply: a whole helper.py, and for each task a call with a question in its own words."""

import ast
import re
from collections import Counter

from harness.config.toolkit import Example, Toolkit, first_line
from harness.repair.text import split_thought

BLOCK = re.compile(r"^```[ \t]*(?:python3?|py)?[ \t]*\n(.*?)^```", re.DOTALL | re.MULTILINE | re.IGNORECASE)
HEADING = re.compile(r"^# *(task_[^\s:]+) *:? *(.*)\n", re.MULTILINE)
EXAMPLES_A_SHAPE, MOST_EXAMPLES = 2, 30


class Unusable(Exception):
    """What is wrong with a reply, worded for the teacher."""


def revised(toolkit: Toolkit, reply: str, task_ids: list[str]) -> Toolkit:
    blocks = BLOCK.findall(split_thought(reply)[1].replace("\r\n", "\n"))
    helper = next((block for block in reversed(blocks) if re.search(r"(?m)^def ", block)), toolkit.helper)
    calls: dict[str, Example] = {}
    for block in (block for block in blocks if block != helper):
        parts = HEADING.split(block)[1:]
        for task_id, question, code in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            if task_id in task_ids:
                calls[task_id] = Example(question=question.strip(), code=code.strip())
    tests = toolkit.tests | {task_id: example.code for task_id, example in calls.items()}
    for name, code in {"helper.py": helper, **tests}.items():
        try:
            ast.parse(code)
        except (SyntaxError, ValueError) as error:
            raise Unusable(f"the code of {name} is not valid Python: {error}") from None
    stale = {toolkit.tests.get(task_id) for task_id in calls}
    examples = [
        *(e for e in toolkit.examples if e.code not in stale),
        *(e for e in calls.values() if e.question),
    ]
    draft = toolkit.model_copy(update={"helper": helper, "tests": tests, "examples": examples})
    if not draft.functions:
        raise Unusable("it holds no ```python block that defines a function")
    if bare := [function.name for function in draft.functions if not first_line(function)]:
        raise Unusable(f"{', '.join(bare)} has no docstring")
    return draft


def with_few_examples(toolkit: Toolkit, failing: set[str]) -> Toolkit:
    """No example of a call that fails, and few that call the same function with the same keywords."""
    wrong = {toolkit.tests.get(task_id) for task_id in failing}
    seen: Counter[tuple[str, ...]] = Counter()
    kept = []
    for example in (e for e in toolkit.examples if e.code not in wrong and toolkit.is_used_by(e.code)):
        shape = tuple(re.findall(r"\w+[(=]", example.code))
        seen[shape] += 1
        kept += [example] * (seen[shape] <= EXAMPLES_A_SHAPE)
    return toolkit.model_copy(update={"examples": kept[:MOST_EXAMPLES]})
