"""A small model answers a follow-up by changing the last query, so the earlier questions need theirs."""

from dataclasses import replace

from harness.models.base import Request
from harness.query import mending
from harness.query.editing import answering_query, is_mendable, variants
from harness.query.grammar import ANY_QUERY
from harness.repair import repair
from harness.solvers.attempt import Attempt
from harness.solvers.brief import Brief
from runs.events import Asked


def answer_earlier(attempt: Attempt) -> None:
    """Each gets the model's likeliest query, mended and not run."""
    brief, solved = attempt.brief, list[Asked]()
    for asked in brief.earlier:
        own = replace(brief, task=replace(brief.task, question=asked.question, history=tuple(solved)))
        solved.append(Asked(question=asked.question, sql=asked.sql or _likeliest(own, attempt)))
    attempt.brief = replace(brief, task=replace(brief.task, history=tuple(solved)))


def _likeliest(brief: Brief, attempt: Attempt) -> str:
    messages = brief.messages(brief.system(tools=False, can_decline=False), brief.examples(), brief.text())
    request = Request(messages, brief.settings.reply_tokens, reasoning=False, grammar=ANY_QUERY)
    cells = repair(attempt.meter.consult("earlier", request), max_tokens=0, sql_is_answer=True).cells
    query = brief.alias.resolved("".join(answering_query(cell) or "" for cell in cells[:1]))
    if brief.settings.mend and is_mendable(query, brief.prepared.briefing):
        return next((sql for sql, _ in variants(query, brief.context(), mending.RULES)), query)
    return query
