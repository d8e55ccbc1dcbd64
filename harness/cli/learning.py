"""The commands that make and improve a toolkit: `learn` and `reflect`."""

import sys
from pathlib import Path
from typing import Any

import click

import harness
from harness.cli import options
from harness.cli.options import PATH

answers = options.together(
    options.context,
    click.option(
        "--gold", type=PATH, help="The answers.  [default: in the task file, or in output/ beside input/]"
    ),
    click.option("--configs", type=PATH, metavar="DIR", help="The dataspace rule's task_N.json files."),
)


@click.command()
@click.argument("tasks", type=PATH)
@click.option("--out", required=True, type=PATH, metavar="TOOLKIT", help="The toolkit's folder.")
@answers
@click.option(
    "--passes",
    type=click.IntRange(min=1),
    default=3,
    show_default=True,
    help="Tries at each task, and each fault.",
)
@click.option("--check", is_flag=True, help="Only test the toolkit, and exit with 1 if a task fails.")
@click.option("--fresh", is_flag=True, help="Learn the functions again from nothing.")
@options.model
@options.budgets
@options.data
@options.general
def learn(tasks: Path, out: Path, **given: Any) -> None:
    """Turn tasks with answers into a tested toolkit. The same command again resumes.

    \b
    Example:
      harness learn train.jsonl --context data --out toolkit --model NAME --api-base URL
    """
    from runs.report.terminal import printable

    learned = harness.learn(tasks, out, **options.settings(given))
    click.echo(printable(learned.describe()))
    sys.exit(bool(learned.faults))


@click.command()
@click.argument("out", type=PATH)
@click.option(
    "--toolkit", required=True, type=PATH, help="Gets the insights. It is started if there is none."
)
@click.option(
    "--train", type=PATH, metavar="TASKS", help="To test them on.  [default: those that learn was given]"
)
@answers
@click.option(
    "--records", type=PATH, metavar="DIR", help="Where the run's records are.  [default: OUT/.records]"
)
@options.model
@options.general
def reflect(out: Path, toolkit: Path, train: Path | None, records: Path | None, **given: Any) -> None:
    """Have a model review a finished run, without gold, and add what it finds to a toolkit.

    \b
    Example:
      harness reflect output --toolkit toolkit --model NAME --api-base URL
    """
    from harness.api.arguments import announced
    from harness.toolkit.reflect import reflect
    from harness.toolkit.training import Source
    from runs.report.terminal import printable

    places = {name: given.pop(name) for name in ("context", "gold", "configs")}
    if any(places.values()) and not train:
        raise click.UsageError(
            "--context, --gold and --configs describe the training tasks; add --train TASKS."
        )
    run = options.run_folder(out, records, config := given.pop("config"))
    source = Source(tasks=train, **places) if train else None
    click.echo(
        printable(reflect(run, toolkit, source, *announced(options.settings(given), config)).describe())
    )
