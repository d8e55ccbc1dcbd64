"""The `cache` command."""

from pathlib import Path
from typing import Any

import click

from harness.cli import options

MEANINGS = {
    "data": "loaded databases and their briefings",
    "documents": "read documents",
    "extractions": "tables that a model drew from prose",
    "files": "tables as they were read from each of many files",
    "prompts": "what the embedded model has read",
    "servers": "copies of databases on servers",
    "models": "converted models",
    "asked": "records of questions",
    "explored": "records of explorations",
    "seen": "what a model saw in documents, for replays",
}


@click.command()
@click.option(
    "--clear", is_flag=True, help="Remove the copies of data, but no record, model or entry in use."
)
@options.general
def cache(clear: bool, config: Path | None, **given: Any) -> None:
    """Show where the cache is, and what it holds.

    \b
    Example:
      harness cache --clear
    """
    from harness.api.arguments import configured
    from harness.data import upkeep
    from runs.report.terminal import printable

    settings = configured(options.settings(given), config)[0]
    if clear:
        click.echo(f"Removed {_megabytes(upkeep.clear(settings.cache))}.", err=True)
    click.echo(printable(str(settings.cache.absolute())))
    headings = {
        upkeep.RENEWABLE: f"Made again when needed, and trimmed to {settings.cache_mb:,} MB (cache_mb):",
        upkeep.KEPT: "Kept until you delete their folders:",
    }
    for kinds, heading in headings.items():
        click.echo(heading)
        for kind in kinds:
            entries, size = upkeep.survey(settings.cache, kind)
            click.echo(f"  {kind:<12}{entries:>7,}{_megabytes(size):>14}  {MEANINGS[kind]}")


def _megabytes(size: int) -> str:
    return f"{size / 2**20:,.1f} MB"
