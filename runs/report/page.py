"""One HTML page that needs no network, on a run or on several.

Jinja escapes everything. Each task's details are stored as inert text and become elements only when they are
opened, so a page of thousands of attempts opens as fast as its table.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from runs import wording
from runs.errors import RunError
from runs.files import refuse_input, write_atomically
from runs.folder import RunFolder
from runs.report import charts, turns
from runs.report.compare import compare
from runs.report.review import reviews
from runs.report.rules import ByRule
from runs.report.run import Run, names
from runs.scoring import Gold

HEAD_BYTES = 2**16
PLAIN_LIMIT = 20_000
"""The characters of details up to which a task stays readable in the page's source."""


def write_report(
    folders: Sequence[RunFolder], path: Path, gold: Gold | None = None, by_rule: ByRule | None = None
) -> None:
    """Write the page to `path`. Each run after the first is compared with the first."""
    if path.is_dir():
        raise RunError(f"{path} is a folder; give --out the name of a file, such as report.html.")
    if path.parent not in (folder.records for folder in folders):
        refuse_input(path, {source for folder in folders for source in folder.sources()})
    if path.is_file() and path.stat().st_size and not _is_report(path):
        raise RunError(f"{path} exists, and is not a report; give --out another name.")
    write_atomically(path, render(folders, gold, by_rule))


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES).lstrip()
    return head.startswith(b"<!doctype html>") and " · sql-harness</title>".encode() in head


def render(folders: Sequence[RunFolder], gold: Gold | None = None, by_rule: ByRule | None = None) -> str:
    templates = _templates()
    manifests = [folder.manifest() for folder in folders]
    runs, details = [], {}
    for index, (folder, name) in enumerate(zip(folders, names(folders), strict=True)):
        outcomes = []
        for review in reviews(folder, gold):
            outcomes.append(review.outcome())
            html = templates.get_template("task.html").render(review=review, outcome=outcomes[-1])
            details[f"{index}/{review.task_id}"] = _stored(html)
        runs.append(Run(index, name, manifests[index], outcomes, gold, folder.prompts()))
    script = _asset("page.js")
    return templates.get_template("page.html").render(
        runs=runs,
        gold=gold,
        comparisons=[compare(runs[0], run) for run in runs[1:]],
        curves=charts.against_attempts(runs),
        rules=charts.of_rules(by_rule) if by_rule else None,
        spreads=charts.spreads(runs),
        details=details,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _stored(html: str) -> tuple[str, Markup]:
    """The type and text of the element that holds a task's details. Attempts repeat, so they pack well."""
    if len(html) <= PLAIN_LIMIT:
        return "text/plain", Markup(html)
    return "application/zlib", Markup(base64.b64encode(zlib.compress(html.encode())).decode())


def _asset(name: str) -> Markup:
    return Markup((files("runs.report") / "templates" / name).read_text("utf-8"))


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("runs.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {
        "abridge": wording.abridge,
        "shorten": wording.shorten,
        "counted": wording.count,
        "compact": charts.compact,
        "size": wording.size,
        "summary": turns.summary,
        "turns": turns.turns,
        "setting": lambda value: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
    }
    return templates
