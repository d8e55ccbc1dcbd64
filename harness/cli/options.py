"""Options that several commands share. Each is a setting; `harness.config.settings` checks its value."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from runs.folder import RunFolder
    from runs.scoring import Gold

log = logging.getLogger("harness")

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _source(text: str) -> Path | str:
    """A Path would lose one of a URL's slashes."""
    return text if "://" in text else Path(text)


paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_source)

data = together(
    click.option(
        "--as-written/--no-as-written",
        default=None,
        help="Show selected cells as their source spelt them.  [default: on for task folders]",
    ),
    click.option("--dataset", metavar="FILE", help="A dataset.toml.  [default: the folder's own]"),
    click.option(
        "--tables",
        metavar="GLOB",
        multiple=True,
        callback=lambda _context, _option, globs: ",".join(globs) or None,
        help="Of a postgresql:// or mysql:// URL, copy only these. Repeatable.",
    ),
    click.option("--refresh", is_flag=True, default=None, help="Copy a server's tables again."),
)

window = click.option(
    "--context-window", metavar="TOKENS", help="The model's context. It sizes every budget."
)

config = click.option("--config", type=PATH, envvar="HARNESS_CONFIG", help="A TOML file of settings.")

general = together(
    click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Any setting. Repeatable."),
    config,
)

one_run = together(
    click.option(
        "--records", type=PATH, metavar="DIR", help="Where the run's records are.  [default: OUT/.records]"
    ),
    config,
)

many_runs = together(
    click.option(
        "--records",
        type=PATH,
        metavar="DIR",
        multiple=True,
        help="Where a run's records are; once for each OUT, in order.  [default: OUT/.records]",
    ),
    config,
)

model = together(
    click.option(
        "--model",
        metavar="NAME",
        help="local/NAME, ollama/NAME, provider/NAME, manual, or a name that --api-base knows.  "
        "[default: SmolLM3-3B, run here]",
    ),
    click.option("--api-base", metavar="URL", help="An OpenAI-compatible server."),
    click.option("--api-key", metavar="KEY", help="Its key. MODEL_API_KEY keeps it out of the process list."),
    click.option(
        "--profile", metavar="NAME|DIR", help="Prompts and settings.  [default: by the model's size and name]"
    ),
    window,
    click.option("--reply-cache", metavar="DIR", help="Reuse the model's replies to identical requests."),
)

cell_timeout = click.option(
    "--cell-timeout", metavar="S", help="Seconds for one cell, without waiting for a model."
)

context = click.option(
    "--context", type=_source, metavar="DIR", help="The data of a task file.  [default: context/ beside it]"
)

notes = click.option(
    "--notes", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A file of definitions."
)

toolkit = click.option("--toolkit", metavar="DIR", help="Functions that `harness learn` made.")

budgets = together(
    click.option("--attempt-timeout", metavar="S", help="Seconds for one attempt."),
    cell_timeout,
    click.option("--max-turns", metavar="N", help="Replies in one attempt."),
    click.option("--workers", metavar="N", help="Attempts in flight.  [default: 8 for a server, else 1]"),
)

attempts = together(
    click.option("--attempts", metavar="N|auto", help="At most N attempts a task, which vote.  [default: 1]"),
    click.option(
        "--all-attempts",
        is_flag=True,
        default=None,
        help="Make every attempt, even once the vote is settled.",
    ),
    click.option("--time-limit", metavar="TIME", help="For everything, such as 90s, 45m or 2h."),
    budgets,
    toolkit,
    click.option("--review/--no-review", default=None, help="A reviewer may send an answer back once."),
    click.option("--strategy", metavar="direct|stepwise", help="How an attempt proceeds.  [default: direct]"),
    click.option("--seed", metavar="N", help="The first attempt's seed."),
    click.option("--temperature", metavar="T", help="The first attempt's temperature."),
    click.option("--scheduler", metavar="ADDRESS", help="Run the attempts on this Dask cluster."),
    click.option("--records", metavar="DIR", help="Where traces and votes go."),
)


def gold(*, required: bool) -> Callable[[F], F]:
    where = "A folder of task_N/gold.csv, a suite's root or a task file."
    return together(
        click.option("--gold", type=PATH, required=required, help=where),
        click.option("--configs", type=PATH, metavar="DIR", help="The dataspace rule's task_N.json files."),
    )


def rule(flag: str = "--rule") -> Callable[[F], F]:
    default = "dataspace, kdd, dabstep, dabench or kramabench.  [default: by the gold]"
    return click.option(flag, metavar="RULE", help=default)


def scoring(*, required: bool) -> Callable[[F], F]:
    cost = "What extra columns cost under the kdd rule."
    return together(
        gold(required=required), rule(), click.option("--penalty", default=0.1, show_default=True, help=cost)
    )


def settings(options: dict[str, Any]) -> dict[str, Any]:
    """The settings that these options give. A flag of its own beats `--set`."""
    given = {}
    for assignment in options.pop("assignments"):
        name, equals, value = assignment.partition("=")
        if not equals:
            raise click.UsageError("--set takes KEY=VALUE, such as --set max_turns=8.")
        given[name.strip().replace("-", "_")] = value.strip()
    return given | {name: value for name, value in options.items() if value is not None}


def run_folder(out: Path, records: Path | None, config: Path | None) -> "RunFolder":
    from harness.api.scoring import run_folder

    return run_folder(out, records, config)


def run_folders(outs: tuple[Path, ...], records: tuple[Path, ...], config: Path | None) -> "list[RunFolder]":
    from runs.errors import RunError

    if records and len(records) != len(outs):
        raise RunError("The runs and their --records differ in number; give one for each run, in order.")
    return [run_folder(out, records[index] if records else None, config) for index, out in enumerate(outs)]


def gold_of(gold: Path | None, configs: Path | None, rule: str | None, penalty: float = 0.1) -> "Gold | None":
    from runs.errors import RunError
    from runs.scoring import Gold

    if gold is None and (configs or rule):
        raise RunError("--configs and --rule need answers to score against; add --gold PATH.")
    return Gold(gold, configs=configs, rule=rule, penalty=penalty) if gold else None
