"""A model that writes only one query pursues the goal by asking questions, which become cells."""

import json
from dataclasses import replace

from harness.models.base import ServiceFailure
from harness.notebook import findings, plots
from harness.notebook.book import Book
from harness.notebook.findings import Finding
from harness.notebook.notebook import Cell, escape
from harness.solvers.brief import Brief
from harness.solvers.consulting import fresh_request
from harness.solvers.job import Job, run_job
from harness.solvers.meter import Meter
from runs.equivalence import is_empty
from runs.events import Replied
from runs.trace import Trace

MOST_QUESTIONS, TRIES = 3, 5
MOST_SENTENCES = 12
QUESTION = r"(What|Which|How many) [^\n?]{10,110}\?"


def pursue(brief: Brief, book: Book, meter: Meter) -> list[Finding]:
    settings, goal = brief.settings, brief.task.question
    asked: list[str] = []
    queries: set[str] = set()
    for number in range(min(TRIES, settings.max_turns)):
        prompt = brief.profile.render("question", briefing=brief.text(), goal=goal, asked=asked)
        request = fresh_request(prompt, settings, QUESTION)
        request = replace(
            request, temperature=settings.later_temperature * bool(number), seed=settings.seed + number
        )
        question = " ".join(meter.consult("plan", request).content.split())
        if question in asked:
            continue
        asked.append(question)
        trace = _attempt(question, brief, meter)
        if trace.answer and not is_empty(trace.answer) and not trace.doubts and trace.sql not in queries:
            queries.add(trace.sql)
            code = plots.answer(trace.sql, trace.answer.rows)
            book.add(Cell(code, by_model=True, before=f"### {escape(question)}"))
        if len(queries) == MOST_QUESTIONS:
            break
    return _chosen(brief, book, meter)


def _chosen(brief: Brief, book: Book, meter: Meter) -> list[Finding]:
    """Such a model puts true numbers into false sentences, so it chooses among those that cells print."""
    printed = [cell.output for cell in book.cells if cell.figures and cell.output and "\n" not in cell.output]
    sentences = list(dict.fromkeys(reversed(printed)))[:MOST_SENTENCES]  # the latest bear most on the goal
    if not sentences:
        return []
    prompt = brief.profile.render("findings", sentences=sentences, goal=brief.task.question)
    lines = " | ".join(json.dumps(f"- {sentence}\n", ensure_ascii=False) for sentence in sentences)
    request = replace(fresh_request(prompt, brief.settings, None), grammar=f"start: line~1..3\nline: {lines}")
    return findings.read(meter.consult("findings", request).content, book.cells)


def _attempt(question: str, brief: Brief, meter: Meter) -> Trace:
    """An ordinary attempt, with the profile's aids. Its calls go on the notebook's record."""
    trace = Trace()
    run_job(
        Job(replace(brief.task, question=question), brief.settings, brief.profile),
        meter.model,
        trace.events.append,
    )
    for call in trace.of(Replied):
        meter.sink(call.model_copy(update={"purpose": "query"}))
    if trace.finished and trace.finished.reason == "service":
        raise ServiceFailure(trace.finished.detail)
    return trace
