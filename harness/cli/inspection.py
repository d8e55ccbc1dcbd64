"""The commands that read finished runs: score, show, calibrate, report and ensemble."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

import harness
from harness.cli.options import PATH, many_runs, one_run, run_folder

if TYPE_CHECKING:
    from collections.abc import Callable

    from runs.folder import RunFolder
    from runs.scoring import Gold

F = TypeVar("F", bound="Callable[..., Any]")


def scoring_options(*, required: bool) -> Callable[[F], F]:
    options = [
        click.option(
            "--gold",
            type=PATH,
            required=required,
            help="A folder of task_N/gold.csv, a suite's root or a task file.",
        ),
        click.option("--configs", type=PATH, metavar="DIR", help="The dataspace rule's task_N.json files."),
        click.option(
            "--rule",
            metavar="dataspace|kdd|dabstep",
            help="[default: dataspace with --configs, dabstep for a file, else kdd]",
        ),
        click.option(
            "--penalty", default=0.1, show_default=True, help="What extra columns cost under the kdd rule."
        ),
    ]

    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@click.command()
@click.argument("out", type=PATH)
@scoring_options(required=True)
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
@scoring_options(required=False)
@one_run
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
    full: bool,
    as_json: bool,
) -> None:
    """Print one task's attempts, turn by turn, or else every task's standing. TASK is its name or number.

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
        click.echo(describe_task(folder, task, _gold(gold, configs, rule, penalty), full=full))
    else:
        listed = standings(folder)
        click.echo(printable_json(listed.model_dump_json(indent=2)) if as_json else printable(str(listed)))


@click.command()
@click.argument("outs", type=PATH, nargs=-1, required=True, metavar="OUT...")
@scoring_options(required=True)
@many_runs
def calibrate(outs: tuple[Path, ...], records: tuple[Path, ...], config: Path | None, **scoring: Any) -> None:
    """Fit the probability of answers to scored runs, and print it as a line for a settings file.

    \b
    Example:
      harness calibrate out --gold suite/output >> settings.toml
    """
    from runs.report.standings import calibration
    from runs.scoring import Gold

    gold = Gold(scoring.pop("gold"), **scoring)
    click.echo(f'calibration = "{calibration(_folders(outs, records, config), gold)}"')


@click.command()
@click.argument("outs", type=PATH, nargs=-1, required=True, metavar="OUT...")
@scoring_options(required=False)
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

    folders = _folders(outs, records, config)
    path = out or folders[0].records / "report.html"
    write_report(folders, path, _gold(gold, configs, rule, penalty))
    click.echo(path)


@click.command()
@click.argument("outs", type=PATH, nargs=-1, required=True, metavar="OUT...")
@click.option("--out", type=PATH, metavar="DIR", required=True, help="A new folder for the result.")
@many_runs
@click.option("--out-records", type=PATH, metavar="DIR", help="Its records.  [default: DIR/.records]")
def ensemble(
    outs: tuple[Path, ...],
    out: Path,
    records: tuple[Path, ...],
    config: Path | None,
    out_records: Path | None,
) -> None:
    """Vote across the attempts of earlier runs, with no model.

    \b
    Example:
      harness ensemble small-model large-model --out both
    """
    from runs import ensemble
    from runs.folder import RunFolder
    from runs.wording import count

    votes = ensemble.ensemble(_folders(outs, records, config), RunFolder(out, out_records))
    answered = [vote for vote in votes.values() if vote]
    disputed = sum(len(vote.groups) > 1 for vote in answered)
    click.echo(f"{len(answered):,} of {count(len(votes), 'task')} answered, {disputed:,} disputed: {out}")


def _folders(outs: tuple[Path, ...], records: tuple[Path, ...], config: Path | None) -> list[RunFolder]:
    from runs.errors import RunError

    if records and len(records) != len(outs):
        raise RunError("The runs and their --records differ in number; give one for each run, in order.")
    return [run_folder(out, records[index] if records else None, config) for index, out in enumerate(outs)]


def _gold(gold: Path | None, configs: Path | None, rule: str | None, penalty: float) -> Gold | None:
    from runs.errors import RunError
    from runs.scoring import Gold

    if gold is None and (configs or rule):
        raise RunError("--configs and --rule need answers to score against; add --gold PATH.")
    return Gold(gold, configs=configs, rule=rule, penalty=penalty) if gold else None
