"""The commands that read finished runs: score, show, calibrate, compare and report."""

from pathlib import Path
from typing import Any

import click

import harness
from harness.cli.options import PATH, gold_of, many_runs, one_run, run_folder, run_folders, scoring


@click.command()
@click.argument("out", type=PATH)
@scoring(required=True)
@click.option("--tasks", metavar="3,7,10-40", help="Only these tasks, chosen as in `run`.")
@one_run
@click.option("--json", "as_json", is_flag=True, help="Print the rule, the mean and every task as JSON.")
def score(out: Path, gold: Path, as_json: bool, **given: Any) -> None:
    """Score a folder of predictions, and give the reason for each miss.

    \b
    Example:
      harness score out --gold suite/output --configs suite/evaluation/configs
    """
    from runs.report.show import describe_scores
    from runs.report.terminal import printable_json

    scores = harness.score(out, gold, **given)
    click.echo(printable_json(scores.model_dump_json(indent=2)) if as_json else describe_scores(scores))


@click.command()
@click.argument("out", type=PATH)
@click.argument("task", required=False)
@scoring(required=False)
@one_run
@click.option("--attempt", type=click.IntRange(min=0), help="Only this attempt.")
@click.option("--full", is_flag=True, help="Add the briefing, prompts, reasoning and reading calls, uncut.")
@click.option("--json", "as_json", is_flag=True, help="Without a task: print the list as JSON.")
def show(
    out: Path,
    task: str | None,
    gold: Path | None,
    configs: Path | None,
    rule: str | None,
    penalty: float,
    records: Path | None,
    config: Path | None,
    attempt: int | None,
    full: bool,
    as_json: bool,
) -> None:
    """Print one task's verdict and attempts, or else every task's standing. TASK is its name or number.

    \b
    Example:
      harness show out 7 --gold suite/output
    """
    from runs.report.show import describe_task
    from runs.report.standings import standings
    from runs.report.terminal import printable, printable_json

    folder = run_folder(out, records, config)
    if task and as_json:
        raise click.UsageError("--json lists every task; leave out TASK.")
    if task:
        click.echo(
            describe_task(folder, task, gold_of(gold, configs, rule, penalty), full=full, attempt=attempt)
        )
    else:
        listed = standings(folder)
        click.echo(printable_json(listed.model_dump_json(indent=2)) if as_json else printable(str(listed)))


@click.command()
@click.argument("outs", type=PATH, nargs=-1, required=True, metavar="OUT...")
@scoring(required=True)
@many_runs
def calibrate(outs: tuple[Path, ...], records: tuple[Path, ...], config: Path | None, **given: Any) -> None:
    """Fit the probability of answers to scored runs, and print it as a line for a settings file.

    \b
    Example:
      harness calibrate out --gold suite/output >> settings.toml
    """
    from runs.report.standings import calibration
    from runs.scoring import Gold

    gold = Gold(given.pop("gold"), **given)
    click.echo(f'calibration = "{calibration(run_folders(outs, records, config), gold)}"')


@click.command()
@click.argument("outs", type=PATH, nargs=-1, required=True, metavar="OUT...")
@scoring(required=False)
@many_runs
@click.option(
    "--out", type=PATH, metavar="FILE", help="The page.  [default: report.html in the first run's records]"
)
def report(
    outs: tuple[Path, ...],
    gold: Path | None,
    configs: Path | None,
    rule: str | None,
    penalty: float,
    records: tuple[Path, ...],
    config: Path | None,
    out: Path | None,
) -> None:
    """Write one offline HTML page on a run, or comparing runs with the first.

    \b
    Example:
      harness report before after --gold suite/output --out compare.html
    """
    from runs.report.page import write_report

    folders = run_folders(outs, records, config)
    path = out or folders[0].records / "report.html"
    write_report(folders, path, gold_of(gold, configs, rule, penalty))
    click.echo(path)


@click.command()
@click.argument("outs", type=PATH, nargs=2, metavar="OUT OUT")
@scoring(required=False)
@many_runs
@click.option("--json", "as_json", is_flag=True, help="Print the same as JSON.")
def compare(
    outs: tuple[Path, ...], records: tuple[Path, ...], config: Path | None, as_json: bool, **given: Any
) -> None:
    """Say what changed between two runs, and whether it helped.

    \b
    Example:
      harness compare before after --gold suite/output
    """
    import json

    from runs.report.compare import compare_folders
    from runs.report.show import describe_comparison
    from runs.report.terminal import printable_json

    found = compare_folders(run_folders(outs, records, config), gold_of(**given))
    click.echo(
        printable_json(json.dumps(found.as_json(), indent=2)) if as_json else describe_comparison(found)
    )
