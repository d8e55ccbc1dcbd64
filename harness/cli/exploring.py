"""The `explore` command."""

from pathlib import Path
from typing import Any

import click

import harness
from harness.cli import options
from harness.cli.options import log
from runs.errors import HarnessError


@click.command()
@options.paths
@click.option("--out", required=True, type=options.PATH, metavar="FILE.ipynb", help="The notebook to write.")
@click.option("--goal", default="", metavar="TEXT", help="What you want to find out.")
@click.option("--no-model", is_flag=True, help="Only what code can do.")
@click.option(
    "--predict", multiple=True, metavar="TABLE.COLUMN", help="Predict it from the others. Repeatable."
)
@click.option("--forecast", multiple=True, metavar="TABLE.COLUMN", help="Forecast it. Repeatable.")
@click.option("--vision-model", metavar="NAME", help="A model on a server that describes each plot.")
@click.option("--force", is_flag=True, help="Replace the notebook if it exists.")
@options.model
@click.option("--attempt-timeout", metavar="S", help="Seconds for the model's part.")
@options.cell_timeout
@click.option("--max-turns", metavar="N", help="The model's replies.")
@click.option("--records", metavar="DIR", help="Where the record goes.")
@options.data
@options.general
def explore(paths: tuple[Path | str, ...], out: Path, **given: Any) -> None:
    """Explore data into a Jupyter notebook, with plots, predictions and forecasts.

    \b
    Example:
      harness explore shop/ --out report.ipynb --goal "Why did returns rise in March?"
    """
    from runs.report.terminal import printable

    explored = harness.explore(paths, out, **options.settings(given))
    for finding in explored.findings:
        click.echo(printable(f"- {finding}"))
    log.info(f"Notebook: {out}\nRecord: {explored.record}")
    if explored.failures:
        raise HarnessError(" ".join(explored.failures))
