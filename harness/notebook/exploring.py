"""`explore` from end to end."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from harness.batch.resume import new_manifest
from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.data.prepare import prepare
from harness.data.tasks import Task
from harness.models.base import ContextOverflow, ModelTimeout, ModelUnusable, ServiceFailure, recordable
from harness.models.connect import open_model
from harness.notebook import notebook, questions, requests, routine
from harness.notebook.book import Book
from harness.notebook.findings import Finding
from harness.notebook.looking import Viewer
from harness.notebook.notebook import Cell, escape
from harness.notebook.pursuit import Pursuit
from harness.session import warm_up
from harness.solvers import choosing
from harness.solvers.brief import Brief
from harness.solvers.calls import image_reader
from harness.solvers.host import Host
from harness.solvers.interactive import no_answer, recorded_readings
from harness.solvers.job import STOPS, Job
from harness.solvers.loop import Loop
from harness.solvers.meter import Meter
from runs import trace
from runs.errors import HarnessError
from runs.events import Event, Finished, Skipped, Stop
from runs.files import write_atomically
from runs.folder import RunFolder
from runs.wording import count

log = logging.getLogger("harness")

EXPLORED = "exploration"
"""The task id of a notebook's record."""
ANY_GOAL = "What is most worth knowing about this data?"


@dataclass(frozen=True)
class Order:
    paths: tuple[Path, ...]
    out: Path
    record: Path
    goal: str = ""
    with_model: bool = True
    wanted: Sequence[tuple[str, str]] = ()
    """`predict` or `forecast`, each with a table.column."""


@dataclass
class Explored:
    record: Path
    findings: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """What was asked for and could not be done. The notebook has the rest."""


def explore(order: Order, settings: Settings, profile: Profile) -> Explored:
    warm_up()
    task = Task(EXPLORED, order.goal or ANY_GOAL, order.paths)
    recorded = trace.Trace()

    def sink(event: Event) -> None:
        recorded.events.append(event)
        trace.append(folder.trace_path(EXPLORED, 1), event)

    def loading() -> str:
        options = {"as_written": settings.as_written, "readings": recorded_readings(recorded)}
        return notebook.loading(
            order.paths, {name: value for name, value in options.items() if value or value is False}
        )

    with ExitStack() as stack:
        model = stack.enter_context(closing(open_model(settings)))
        viewer = stack.enter_context(closing(Viewer(settings, profile, sink)))
        prepared = prepare(order.paths, settings, image_reader(model, settings, profile))
        if not any(table.rows for table in prepared.briefing.tables):
            raise HarnessError("No table here has any rows, so there is nothing to explore; check the files.")
        wanted = [requests.resolve(helper, given, prepared.briefing) for helper, given in order.wanted]
        brief, folder = choosing.brief(task, prepared, settings, profile), _record(order, settings, profile)
        sink(Job(task, settings, profile).started_on(brief).model_copy(update={"exploring": True}))
        meter = Meter(model, settings, sink, recorded.started)
        host = Host(prepared, settings, profile, meter.read, no_answer, sink)
        book = Book(order.out, loading, host, sink, viewer.look)
        stack.enter_context(book.session)
        for warning in prepared.warnings:
            log.warning(warning)
        book.say(f"# {escape(order.goal or 'Exploring ' + ', '.join(path.name for path in order.paths))}")
        glance = _routine(book, routine.sections(prepared, order.goal))
        before = len(book.cells)
        explored = Explored(folder.out, failures=requests.fulfil(wanted, book))
        glance[:0] = book.cells[before:]
        reason: Stop = "answered"
        found: list[Finding] = []
        if order.with_model:
            book.say("## The goal" if order.goal else "## Further questions")
            meter.waited = meter.spent  # the routine part costs the model none of its time
            try:
                found = _pursue(brief, book, meter, host.output_chars)
            except (ContextOverflow, ModelTimeout, ModelUnusable, ServiceFailure) as error:
                reason = STOPS.get(type(error), "service")
                explored.failures.append(f"The model stopped early: {str(error).rstrip('.')}.")
                book.say(escape(f"The model stopped early ({recordable(error)})."))
                book.settle()
        explored.findings = _conclude(book, found, glance)
        explored.warnings = prepared.warnings + book.warnings
        sink(Finished(reason=reason, seconds=meter.spent))
    return explored


def _pursue(brief: Brief, book: Book, meter: Meter, output_chars: int) -> list[Finding]:
    if not choosing.kind(brief.settings).writes_python:
        return questions.pursue(brief, book, meter)
    pursuit = Pursuit(brief, book, output_chars)
    pursuit.solve(Loop(pursuit, meter, brief.profile))
    return pursuit.found or []


def _record(order: Order, settings: Settings, profile: Profile) -> RunFolder:
    folder = RunFolder(order.record)
    write_atomically(folder.manifest_path, new_manifest(order.paths[0], settings, profile).model_dump_json())
    folder.trace_path(EXPLORED, 1).parent.mkdir()
    return folder


def _routine(book: Book, sections: Iterable[routine.Section]) -> list[Cell]:
    """Returns the drivers' cells and two of each other section's sentences, the last section's first."""
    glance: list[Cell] = []
    for section in sections:
        before = len(book.cells)
        log.info(section.title)
        book.say(f"## {section.title}\n\n{section.text}".strip())
        for cell in section.cells:
            if error := book.add(cell):
                book.sink(Skipped(what="a routine cell", why=error))
                log.warning(f"A plot of {section.title.lower()} is left out: {error.splitlines()[-1]}")
        said = [cell for cell in book.cells[before:] if cell.figures and cell.output]
        glance[:0] = said if section.title == routine.DRIVERS else said[:2]
    return glance


def _conclude(book: Book, found: list[Finding], glance: list[Cell]) -> list[str]:
    sound = [finding for finding in found if not finding.unfounded]
    several = len({cell.table for cell in glance if cell.table}) > 1
    sentences: dict[str, Cell] = {}
    for cell in (cell for cell in glance if cell in book.cells):
        scope = ", ".join(filter(None, [cell.table * several, cell.period]))
        if all(cell.output != finding.text for finding in sound):
            sentences.setdefault(f"{scope}: " * bool(scope) + requests.gist(cell.output), cell)
    computed = [Finding(text, [cell], []) for text, cell in sentences.items()]
    counts = notebook.numbered(book.parts)

    def listed(findings: list[Finding]) -> str:
        places = (", ".join(f"cell {counts[cell.number]}" for cell in finding.cells) for finding in findings)
        return "\n".join(
            f"- {escape(f.text)}" + f" ({at})" * bool(at) for f, at in zip(findings, places, strict=True)
        )

    parts = ["## Findings"]
    if sound:
        parts += [
            "The model's. Each number stands in the cell that is named; the wording is not checked.",
            listed(sound),
        ]
    if lost := len(found) - len(sound):
        parts.append(f"Left out: {count(lost, 'finding')} of the model's, with numbers that no cell shows.")
    parts += (
        ["Computed by the routine cells:", listed(computed)]
        if computed
        else ["Nothing stands out."] * (not sound)
    )
    book.say("\n\n".join(parts))
    return [finding.text for finding in sound + computed]
