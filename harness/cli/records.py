"""The commands that run recorded code again: `replay` and `export`."""

import sys
from pathlib import Path
from typing import Any

import click

from harness.cli.options import PATH, gold_of, one_run, run_folder, scoring


@click.command()
@click.argument("out", type=PATH)
@click.option("--input", type=PATH, help="Where the tasks, the task file or the data are now.")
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
@click.argument("task", required=False)
@click.option("--attempt", type=click.IntRange(min=1), help="Which attempt.  [default: the vote's winner]")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["attempts", "chat"]),
    help="In place of TASK: a CSV with a row for each attempt, or the conversations as JSON lines.",
)
@click.option("--only-right", is_flag=True, help="Only the conversations whose answer the gold accepts.")
@scoring(required=False)
@one_run
def export(
    out: Path,
    task: str | None,
    attempt: int | None,
    kind: str | None,
    only_right: bool,
    records: Path | None,
    config: Path | None,
    **given: Any,
) -> None:
    """Print an attempt as a Python script that gives its answer again, or all attempts as data.

    \b
    Example:
      harness export output task_3 > task_3.py
    """
    import json

    from harness.api.spreadsheet import safe_csv
    from harness.batch.export import script
    from harness.batch.transcripts import chats
    from runs import attempts

    folder, gold = run_folder(out, records, config), gold_of(**given)
    if bool(task) == bool(kind):
        raise click.UsageError("Give either a TASK, for its script, or --format attempts|chat.")
    if only_right and not (gold and kind == "chat"):
        raise click.UsageError("--only-right chooses conversations; add --format chat and --gold PATH.")
    if task:
        click.echo(script(folder, f"task_{task}" if task.isdigit() else task, attempt).encode(), nl=False)
    elif kind == "attempts":
        click.echo(safe_csv(attempts.table(folder, gold)).encode(), nl=False)
    else:
        for chat in chats(folder, gold, only_right):
            click.echo(json.dumps(chat, ensure_ascii=sys.stdout.isatty()).encode())
