"""The commands that run recorded code again: `replay` and `export`."""

import sys
from pathlib import Path

import click

from harness.cli.options import PATH

records = click.option(
    "--records", type=PATH, envvar="HARNESS_RECORDS", metavar="DIR", help="The run's records."
)


@click.command()
@click.argument("out", type=PATH)
@click.option("--input", type=PATH, metavar="DIR", help="Where the tasks are now, if they have moved.")
@records
def replay(out: Path, input: Path | None, records: Path | None) -> None:
    """Run the recorded cells again with no model. Exits with 1 if the data or an answer differs.

    \b
    Example:
      harness replay output
    """
    from harness.replay import replay_run
    from runs.folder import RunFolder
    from runs.report.terminal import printable
    from runs.wording import count

    tasks = differing = 0
    for task_id, differences in replay_run(RunFolder(out, records), input):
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
@records
def export(out: Path, task: str, attempt: int | None, records: Path | None) -> None:
    """Print an attempt as a Python script that gives its answer again, with no model.

    \b
    Example:
      harness export output task_3 > task_3.py
    """
    from harness.export import script
    from runs.folder import RunFolder

    folder = RunFolder(out, records)
    click.echo(script(folder, f"task_{task}" if task.isdigit() else task, attempt).encode(), nl=False)
