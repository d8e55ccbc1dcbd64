"""The `explore` command."""

from pathlib import Path
from typing import Any

import click

from harness.cli import options
from harness.config.errors import HarnessError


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
@click.option(
    "--as-written/--no-as-written", default=None, help="Keep the source's spelling of dates and numbers."
)
@options.general
def explore(
    paths: tuple[Path, ...],
    out: Path,
    goal: str,
    no_model: bool,
    predict: tuple[str, ...],
    forecast: tuple[str, ...],
    force: bool,
    **given: Any,
) -> None:
    """Explore data into a Jupyter notebook, with plots, predictions and forecasts.

    \b
    Example:
      harness explore shop/ --out report.ipynb --goal "Why did returns rise in March?"
    """
    from harness.api import answering as api
    from harness.config import extras
    from runs.report.terminal import printable

    extras.require("explore")
    if out.suffix.lower() != ".ipynb" or out.is_dir():
        raise HarnessError(f"{out} is not a notebook's name; give --out a file that ends in .ipynb.")
    if out.exists() and not force:
        raise HarnessError(f"{out} exists; name another file, or add --force to replace it.")
    api.check_text("goal", goal, paths)
    from harness.notebook.exploring import Order, explore

    if no_model and given["vision_model"]:
        given["model"] = given["model"] or given["vision_model"]  # --api-base is then the vision model's
    settings, profile = options.configured(given)
    settings, profile = (settings, profile) if no_model else api.announced(settings, profile)
    settings = settings.model_copy(
        update={"as_written": bool(settings.as_written), "vision": settings.vision and not no_model}
    )
    wanted = [*(("predict", column) for column in predict), *(("forecast", column) for column in forecast)]
    order = Order(api.existing(paths), out, goal.strip(), not no_model, wanted)
    explored = explore(order, settings, profile.with_toolkit(None))
    for finding in explored.findings:
        click.echo(printable(f"- {finding}"))
    api.log.info(f"Notebook: {out}\nRecord: {explored.record}")
    if explored.failures:
        raise HarnessError(" ".join(explored.failures))
