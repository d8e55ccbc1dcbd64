"""An answer that was copied from an output by hand, where rows and digits get lost."""

import ast
from collections.abc import Iterator

from harness.query.checks.work import Work

CONSTRUCTORS = {"pd", "np", "write_answer", "dict", "list", "zip", "print"}
LEAST_COPIED = 0.5


def retyped(work: Work) -> Iterator[str]:
    *earlier, last = work.cells
    shown = "\n".join(ran.output for ran in earlier if ran.queries and not ran.failed)
    values = [value for row in work.answer.rows for value in row if value is not None]
    if not shown or not values or not _only_literals(last.code):
        return
    if len(values) == 1 and not isinstance(values[0], float):  # nothing of it can have been lost
        return
    copied = sum((str(value)[:-1] if isinstance(value, float) else str(value)) in shown for value in values)
    if copied >= LEAST_COPIED * len(values):
        yield "its values were typed out, and an output may be cut or rounded: pass the computed result"


def _only_literals(code: str) -> bool:
    """Whether the cell uses nothing that an earlier one computed."""
    own = set(CONSTRUCTORS)
    for statement in ast.parse(code).body:
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        if any(isinstance(name.ctx, ast.Load) and name.id not in own for name in names):
            return False
        own.update(name.id for name in names)
    return True
