"""A follow-up becomes a whole question, to which everything else then applies."""

import re
from dataclasses import replace

from harness.repair.text import split_thought
from harness.solvers.attempt import Attempt
from harness.solvers.consulting import fresh_request
from runs.events import Restated

MOST_EARLIER = 4
WHOLE = "Whole question: "


def restate(attempt: Attempt) -> bool:
    """Returns whether the question has changed."""
    brief, task = attempt.brief, attempt.brief.task
    if not task.history:
        return False
    *earlier, last = (" ".join(text.split()) for text in [*(a.question for a in task.history), task.question])
    prompt = brief.profile.render("restate", earlier=earlier[-MOST_EARLIER:], question=last)
    request = fresh_request(prompt, brief.settings, rf"{WHOLE}[^\n`]{{3,500}}")
    reply = attempt.meter.consult("restate", replace(request, reasoning=False))
    lines = split_thought(reply.content)[1].rpartition(WHOLE)[2].strip().splitlines()
    is_whole = lines and reply.finish_reason != "length"
    question = lines[0].strip() if is_whole else " Then: ".join([*earlier[-MOST_EARLIER:], last])
    if re.findall(r"\w+", question.lower()) == re.findall(r"\w+", last.lower()):
        return False
    attempt.sink(Restated(question=question))
    attempt.brief = replace(brief, task=replace(task, question=question), follows=task.history[-1])
    return True
