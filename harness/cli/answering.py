"""The commands that put questions to a model: `ask` and `run`."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import harness
from harness.cli import options
from harness.cli.options import log

UNANSWERABLE = 3


@click.command()
@click.argument("question")
@options.paths
@options.notes
@click.option(
    "--out", type=options.PATH, help="Also save the answer as .csv or .xlsx, safe for a spreadsheet."
)
@click.option("--chart", type=options.PATH, metavar="FILE", help="Also draw the answer, as .png or .svg.")
@click.option("--guess", is_flag=True, help="Show the best guess even if the data cannot answer.")
@options.model
@options.attempts
@options.data
@options.general
def ask(
    question: str,
    paths: tuple[Path | str, ...],
    notes: Path | None,
    out: Path | None,
    chart: Path | None,
    guess: bool,
    **given: Any,
) -> None:
    """Answer one question. A terminal gets the table and its code; a pipe gets CSV.

    If the data lacks what is asked, it says so and exits with status 3.

    \b
    Example:
      harness ask "Which city ordered most?" orders.csv customers.json
    """
    from harness.api import spreadsheet
    from harness.config import extras

    inputs = [path for path in (*paths, notes, given["config"]) if isinstance(path, Path)]
    if out:
        spreadsheet.check_target(out, inputs)
    if chart:
        extras.require("explore")
        spreadsheet.check_target(chart, inputs, spreadsheet.PICTURES, "--chart")
    result = harness.ask(question, paths, notes=notes, **options.settings(given))
    is_declined = result.standing == "unanswerable"
    if is_declined and not guess:
        log.warning(result.doubts[0])
        log.info(f"There is no answer. Add --guess for the best guess.\nRecord: {result.record}")
        sys.exit(UNANSWERABLE)
    present(result, with_code=True)
    log.info(f"Record: {result.record}")
    inputs += map(Path, result.trace.started.paths)
    if out:
        spreadsheet.save(result, out, inputs)
    if chart:
        from harness.api import charts

        charts.save(result, chart, inputs)
    if is_declined:
        sys.exit(UNANSWERABLE)


def present(result: "harness.Result", with_code: bool, said: Collection[str] = ()) -> None:
    """Remarks that have been `said` are left out."""
    from harness.api.result import ROWS_SHOWN
    from runs.report.terminal import printable, table

    for doubt in result.doubts:
        log.warning(doubt)
    if sys.stdout.isatty():
        click.echo(table(result.displayed, ROWS_SHOWN))
        click.secho(f"\n{printable(result.trace.code)}\n" if with_code else "", dim=True)
    else:
        click.echo(result.answer.to_csv().encode(), nl=False)
    log.info(result.summary)
    for remark in result.remarks[len(result.doubts) :]:
        if remark not in said:
            log.warning(remark)


@click.command()
@click.argument("input", type=options.PATH)
@click.option("--out", required=True, type=options.PATH, metavar="DIR", help="Gets task_N/prediction.csv.")
@options.context
@click.option(
    "--tasks",
    metavar="3,7,10-40",
    help="Only these tasks, or those that are unanswered, unsure, disputed or, with --gold, wrong.",
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N tasks.")
@click.option("--fresh", is_flag=True, help="Answer the chosen tasks again. The others stay.")
@click.option(
    "--base", type=options.PATH, metavar="OUT", help="Start from a copy of this run, and redo only --tasks."
)
@click.option(
    "--base-records", type=options.PATH, metavar="DIR", help="Its records.  [default: OUT/.records]"
)
@options.gold(required=False)
@options.rule()
@options.notes
@options.model
@options.attempts
@options.data
@options.general
def run(input: Path, out: Path, tasks: str | None, limit: int | None, fresh: bool, **given: Any) -> None:
    """Answer a task folder, a folder of them, or a JSON-lines file. The same command again resumes.

    \b
    Example:
      harness run input --out output --model Qwen3.5-35B-A3B --api-base http://localhost:8000/v1
    """
    from runs.report.terminal import printable

    with _progress_bar() as progress:
        settings = options.settings(given)
        summary = harness.run(
            input, out, tasks=tasks, limit=limit, fresh=fresh, progress=progress, **settings
        )
    click.echo(printable(summary.describe()))
    sys.exit(summary.exit_code)


@contextmanager
def _progress_bar() -> Iterator[Callable[[float, int], None]]:
    from tqdm import tqdm

    bars: list[Any] = []

    def show(done: float, total: int) -> None:
        if not bars:
            layout = "{percentage:3.0f}%|{bar}| {n:.0f}/{total} tasks, {elapsed} spent, {remaining} left"
            pause = 0.1 if sys.stderr.isatty() else 30
            bars.append(tqdm(total=total, initial=done, bar_format=layout, mininterval=pause, smoothing=0))
        bars[0].update(min(done, total) - bars[0].n)

    try:
        yield show
    finally:
        for bar in bars:
            bar.close()
