"""The commands that show the data as the model gets it: `load`, `scout` and `shell`."""

import ast
import codeop
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import harness
from harness.cli import options
from harness.cli.options import log

if TYPE_CHECKING:
    from harness.solvers.interactive import Interactive


@click.command()
@options.paths
@click.option("--db", required=True, type=options.PATH, metavar="FILE", help="The SQLite file to write.")
@click.option("--force", is_flag=True, help="Replace FILE even if it holds work of yours.")
@options.data
@options.general
def load(paths: tuple[Path | str, ...], db: Path, **given: Any) -> None:
    """Write the SQLite database that the model would see. Calls no model.

    \b
    Example:
      harness load exports/ --db exports.sqlite
    """
    from harness.data.database import conversions
    from runs.report.terminal import printable
    from runs.wording import count

    loaded = harness.load(paths, db, **options.settings(given))
    for table in loaded.tables:
        size = f"{count(table.rows, 'row')}, {count(len(table.columns), 'column')}"
        click.echo(printable(f"{table.name}: {size}, from {table.source}"))
    for note in conversions(loaded.tables):
        log.info(f"Note: {note.text}")
    for warning in loaded.warnings:
        log.warning(warning)


@click.command()
@options.paths
@click.option("--json", "as_json", is_flag=True, help="Print every finding as JSON.")
@click.option(
    "--question", default="", help="Show first the tables that this touches.  [default: a task's own]"
)
@options.window
@options.data
@options.general
def scout(paths: tuple[Path | str, ...], as_json: bool, **given: Any) -> None:
    """Print the briefing: tables, values, joins and traps. Calls no model.

    \b
    Example:
      harness scout exports/ --question "Which city ordered most?"
    """
    import json

    from runs.report.terminal import printable
    from scouting.notes import AS_SENTENCES

    scouted = harness.scout(paths, **options.settings(given))
    for warning in scouted.warnings:
        log.warning(warning)
    if as_json:
        found = scouted.briefing.model_dump(mode="json", context=AS_SENTENCES)
        found |= {"documents": scouted.documents, "warnings": scouted.warnings}
        click.echo(json.dumps(found, indent=2, ensure_ascii=False).encode())
    else:
        click.echo(printable(scouted.text))


@click.command()
@options.paths
@options.model
@options.cell_timeout
@options.toolkit
@options.data
@options.general
def shell(paths: tuple[Path | str, ...], **given: Any) -> None:
    """The model's Python session, for a person. It takes plain SQL too. Piped input runs as one cell.

    \b
    Example:
      echo 'sql("SELECT COUNT(*) FROM orders")' | harness shell orders.csv
    """
    from harness.session import containment

    with harness.open_session(paths, **options.settings(given)) as session:
        for warning in session.prepared.warnings + containment():
            log.warning(warning)
        if not sys.stdin.isatty():
            sys.exit(0 if _run(session, sys.stdin.read().removeprefix("\ufeff")) else 1)
        log.info(
            "Try plain SQL, schema(), sql(query), write_answer(df) and prose_helper(request). Ctrl-D leaves."
        )
        for cell in _typed_cells():
            _run(session, cell)


def _run(session: "Interactive", code: str) -> bool:
    from runs.report.terminal import printable

    is_query = re.match(r"(?i)\s*(select|with|values)\b", code) and not _is_python(code)
    result = session.run(f"sql({code.strip()!r})" if is_query else code)
    if result.output:
        click.echo(printable(result.output))
    return not result.failed


def _is_python(code: str) -> bool:
    with suppress(SyntaxError, ValueError):
        return bool(ast.parse(code)) and not re.match(r"(?i)\s*(select\s*[-*(]|values\s*\()", code)
    return bool(re.match(r"(?s)\s*with .*:\s*\n", code))


def _typed_cells() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  (importing it gives input() editing and history)
    lines: list[str] = []
    while True:
        try:
            lines.append(input("... " if lines else ">>> "))
            if lines in (["exit()"], ["quit()"]):
                return
            if codeop.compile_command("\n".join(lines)) is None:
                continue
        except EOFError:
            return
        except KeyboardInterrupt:
            click.echo()
            lines = []
            continue
        except (SyntaxError, ValueError):
            pass  # the session reports it
        yield "\n".join(lines)
        lines = []
