"""The command that votes again on recorded attempts: `ensemble`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli import options
from harness.cli.options import PATH

if TYPE_CHECKING:
    from runs.ensemble import Rule


def _weights(_context: click.Context, _option: click.Parameter, text: str | None) -> list[float]:
    try:
        weights = [float(part) for part in text.split(",")] if text else []
        if all(0 <= weight < math.inf for weight in weights) and (any(weights) or not weights):
            return weights
    except ValueError:
        pass
    raise click.BadParameter("give a number from 0 up for each run, such as 2,1.")


@click.command()
@click.argument("outs", type=PATH, nargs=-1, required=True, metavar="OUT...")
@click.option("--out", type=PATH, metavar="DIR", required=True, help="A new folder for the result.")
@click.option(
    "--first", type=click.IntRange(min=1), metavar="K", help="Only each run's first K attempts vote."
)
@click.option(
    "--rule",
    type=click.Choice(["count", "weigh", "likeliest"]),
    help="A vote each, votes by probability, or the likeliest answer.  [default: by the setting weigh]",
)
@click.option("--weights", metavar="2,1", callback=_weights, help="What each run's votes count.")
@options.gold(required=False)
@options.rule("--scoring-rule")
@options.many_runs
@click.option("--out-records", type=PATH, metavar="DIR", help="Its records.  [default: DIR/.records]")
def ensemble(
    outs: tuple[Path, ...],
    out: Path,
    first: int | None,
    rule: "Rule | None",
    weights: list[float],
    gold: Path | None,
    configs: Path | None,
    scoring_rule: str | None,
    records: tuple[Path, ...],
    config: Path | None,
    out_records: Path | None,
) -> None:
    """Vote across the attempts of earlier runs, with no model. With --gold, score and plot each rule.

    \b
    Example:
      harness ensemble small-model large-model --out both --weights 1,2
    """
    from harness.config.settings import gather, validate
    from runs.ensemble import Rules, ensemble
    from runs.folder import RunFolder
    from runs.report.page import write_report
    from runs.report.rules import scores, table
    from runs.wording import count

    if rule is None and "weigh" in (chosen := gather({}, config)):
        rule = "weigh" if validate({"weigh": chosen["weigh"]}).weigh else "count"
    folders, right = options.run_folders(outs, records, config), options.gold_of(gold, configs, scoring_rule)
    result, rules = RunFolder(out, out_records), Rules(rule, first, weights)
    votes = ensemble(folders, result, rules)
    answered = [vote for vote in votes.values() if vote]
    disputed = sum(len(vote.groups) > 1 for vote in answered)
    click.echo(f"{len(answered):,} of {count(len(votes), 'task')} answered, {disputed:,} disputed: {out}")
    if right and (found := scores(folders, right, rules)):
        write_report([result], page := result.records / "report.html", right, found)
        click.echo(f"{table(found)}\nPlotted in {page}")
