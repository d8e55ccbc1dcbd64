"""An unsure answer is tried again by another profile's solver, in the same session. The likelier stands."""

import json
from dataclasses import replace

from harness.solvers import choosing
from harness.solvers.attempt import Attempt
from harness.solvers.conversation import Turn
from harness.solvers.loop import Loop
from runs import equivalence
from runs.events import Assessed, FellBack
from runs.trace import Trace


def fall_back(attempt: Attempt, trace: Trace) -> Assessed | None:
    """The assessment of the answer that stands afterwards, if there is one."""
    first, answer, old = attempt.assessed(trace), attempt.answer, attempt.brief
    is_sure = first and first.probability >= old.settings.sure_from and not trace.doubts
    if not old.profile.fallback or is_sure or (first and first.missing):
        return first
    profile, changes = old.profile.fallback
    cells = [ran.code for ran in attempt.ran if ran.answer_query is not None][-1:]
    attempt.sink(FellBack(profile=profile.name, settings=changes))
    settings = old.settings.model_copy(update=changes)
    fresh = choosing.brief(old.task, old.prepared, settings, profile.with_toolkit(old.profile.toolkit))
    attempt.start_over(replace(fresh, extracted=old.extracted, excerpts=old.excerpts))
    with attempt.optional("the second solver"):
        solver = choosing.solver(attempt)
        solver.solve(Loop(solver, attempt.meter, profile))
    second = attempt.assessed(trace)
    if not (first and second) or attempt.answer is answer:
        return first or second
    if len(equivalence.group({1: answer, 2: attempt.answer}, ordered=False)) == 1:
        either = 1 - (1 - first.probability) * (1 - second.probability)
        return first.model_copy(update={"probability": either})
    if second.probability > first.probability:
        return second.model_copy(update={"reasons": ["the first solver gave another result"]})
    attempt.run(cells, Turn(""))
    if attempt.answer != answer:  # the second solver has changed what that cell read
        table = f"json.loads({json.dumps(answer.rows)!r}), columns={answer.columns!r}, dtype=object"
        attempt.run([f"import json\nwrite_answer(pd.DataFrame({table}))"], Turn(""))
    return first.model_copy(update={"reasons": [*first.reasons, "a second solver gave another result"]})
