"""The commands for setting up: `profile` and `doctor`."""

import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import options


@click.command()
@click.argument("name")
@click.option("--out", required=True, type=options.PATH, metavar="DIR", help="A new folder.")
def profile(name: str, out: Path) -> None:
    """Copy a profile's prompts and settings, to be edited and passed to --profile.

    \b
    Example:
      harness profile generic --out my-profile
    """
    from harness.config.profile import open_profile

    open_profile(name).copy(out)
    click.echo(f"Copied {name} to {out}. Edit it, then add --profile {out} to a command.")


@click.command()
@click.option("--download", is_flag=True, help="Fetch every model for offline use, and probe nothing.")
@options.model
@options.general
def doctor(download: bool, **given: Any) -> None:
    """Check the model, containment and extras, and say what to change.

    \b
    Example:
      harness doctor --model Qwen3.5-35B-A3B --api-base http://localhost:8000/v1
    """
    from contextlib import closing

    from harness.api.arguments import configured
    from harness.api.doctor import check_machine, check_model
    from harness.api.download import download_models
    from harness.models.connect import open_model
    from runs.report.terminal import printable

    config = given.pop("config")
    settings, chosen = configured(options.settings(given), config, asking=not download)
    if download:
        for line in download_models(settings):
            click.echo(line)
        return
    click.echo(f"Model {settings.model}, profile {chosen.name}", err=True)
    with closing(open_model(settings.model_copy(update={"retries": 1, "reply_cache": None}))) as model:
        findings = check_model(model, settings)
    findings += check_machine()
    for finding in findings:
        mark, colour = (
            ("ok", "green") if finding.ok else ("FAIL", "red") if finding.required else ("note", "yellow")
        )
        click.echo(f"{click.style(f'{mark:<4}', fg=colour)} {finding.name}: {printable(finding.detail)}")
    sys.exit(any(finding.required and not finding.ok for finding in findings))
