"""The `harness` command. Commands import the library inside their functions, so that help is instant."""

import errno
import io
import logging
import os
import signal
import sys
import threading
import traceback
from typing import Any

import click

from harness.cli import (
    answering,
    caching,
    chatting,
    data,
    exploring,
    inspection,
    learning,
    records,
    setup,
    voting,
)
from runs.errors import HarnessError


class Harness(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        """A user's mistake becomes one sentence. Our own bug keeps its traceback."""
        try:
            return super().invoke(ctx)
        except HarnessError as error:
            raise click.ClickException(_printable(str(error))) from None
        except click.ClickException as error:
            vars(error)["message"] = _printable(error.message)
            raise
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f" at {error.filename}" if error.filename else ""
            remedy = "free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "mend that"
            raise click.ClickException(
                _printable(f"{error.strerror or error}{place}; {remedy} and run again.")
            ) from None


def _printable(text: str) -> str:
    from runs.report.terminal import printable

    return printable(text)


def _print_traceback(_kind: object, error: BaseException, _traceback: object) -> None:
    sys.stderr.write(_printable("".join(traceback.format_exception(error))))


class StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + _printable(record.getMessage()), file=sys.stderr)


@click.group(cls=Harness, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="sql-harness")
def cli() -> None:
    """Answer questions about CSV, JSON, databases, documents and video with a small language model.

    \b
    Example:
      harness ask "Which city ordered most?" orders.csv
    """
    log = logging.getLogger("harness")
    log.handlers = [StandardError()]
    log.setLevel(logging.INFO)
    log.propagate = False


for command in (
    *(answering.ask, chatting.chat, answering.run, data.load, data.scout, data.shell),
    *(inspection.score, inspection.show, inspection.compare, inspection.report, inspection.calibrate),
    *(records.replay, records.export, voting.ensemble),
    *(learning.learn, learning.reflect, exploring.explore, setup.profile, setup.doctor, caching.cache),
):
    cli.add_command(command)


def main() -> None:
    sys.excepthook = _print_traceback
    logging.lastResort = StandardError(logging.WARNING)  # for libraries, whose warnings may quote a file
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale may lack the data's characters
    try:
        cli(prog_name="harness")
    except SystemExit as leaving:
        if any(
            not thread.daemon for thread in threading.enumerate() if thread is not threading.main_thread()
        ):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(int(leaving.code or 0))  # Python would wait for the requests in flight
        raise
