"""The commands that run recorded code again: `replay` and `export`."""

import sys
from pathlib import Path

import click

from harness.cli.options import PATH, one_run, run_folder


@click.command()
@click.argument("out", type=PATH)
@click.option("--input", type=PATH, metavar="DIR", help="Where the tasks, or the data of `ask`, are now.")
@one_run
def replay(out: Path, input: Path | None, records: Path | None, config: Path | None) -> None:
    """Run the recorded cells again with no model. Exits with 1 if the data or an answer differs.

    \b
    Example:
      harness replay output
    """
    from harness.batch.replay import replay_run
    from runs.report.terminal import printable
    from runs.wording import count

    tasks = differing = 0
    for task_id, differences in replay_run(run_folder(out, records, config), input, config):
        tasks += 1
        differing += bool(differences)
        for difference in differences:
            click.echo(printable(f"{task_id}: {difference}"))
    click.echo(
        f"Replayed {count(tasks, 'task')}: " + (f"{differing} changed." if differing else "all identical.")
    )
    sys.exit(1 if differing else 0)


@click.command()
@click.argument("out", type=PATH)
@click.argument("task")
@click.option("--attempt", type=click.IntRange(min=1), help="Which attempt.  [default: the vote's winner]")
@one_run
def export(out: Path, task: str, attempt: int | None, records: Path | None, config: Path | None) -> None:
    """Print an attempt as a Python script that gives its answer again, with no model.

    \b
    Example:
      harness export output task_3 > task_3.py
    """
    from harness.batch.export import script

    folder = run_folder(out, records, config)
    click.echo(script(folder, f"task_{task}" if task.isdigit() else task, attempt).encode(), nl=False)
