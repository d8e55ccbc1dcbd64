"""The `chat` command."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import harness
from harness.cli import options
from harness.cli.answering import present
from harness.cli.options import log
from runs.errors import HarnessError

if TYPE_CHECKING:
    from harness.api.chatting import Chat

COMMANDS = {
    "/sql": "Show the last query.",
    "/edit": "Change that query and run it again. The new one may follow on the same line.",
    "/other": "Try the next likeliest query.",
    "/keep": "Add the last question and its query to dataset.toml. Other words for it may follow.",
    "/save FILE": "Save the table, as .csv or .xlsx.",
    "/chart FILE": "Draw it, as .png or .svg.",
    "/tables": "List the tables and their columns.",
    "/new": "Forget the earlier questions.",
    "/help": "Show this. Ctrl-C stops an answer, and Ctrl-D leaves.",
}


@click.command()
@options.paths
@options.notes
@options.model
@options.attempts
@options.data
@options.general
def chat(paths: tuple[Path | str, ...], **given: Any) -> None:
    """Talk about the data. A line is a question, a follow-up, plain SQL or a command such as /help.

    Piped input is read a line at a time, and the status is 1 if any line fails.

    \b
    Example:
      harness chat exports/
    """
    own = [path for path in (given["notes"], given["config"]) if path]
    with harness.chat(paths, **options.settings(given)) as conversation:
        talk = Talk(conversation, [*conversation.paths, *own])
        while (line := talk.read("> ", "")) is not None:
            talk.take(line.strip())
    sys.exit(talk.has_failed and not sys.stdin.isatty())


def _piped(_prompt: str, _start: str) -> str | None:
    return sys.stdin.buffer.readline().decode("utf-8-sig", "surrogateescape") or None


class Talk:
    def __init__(self, conversation: "Chat", inputs: list[Path]) -> None:
        self.chat, self.inputs = conversation, inputs
        self.has_failed = False
        self.said: set[str] = set()
        self.read: Callable[[str, str], str | None] = _piped
        if sys.stdin.isatty():
            from harness.cli.keyboard import Keyboard

            self.read = Keyboard(conversation, [name.split()[0] for name in COMMANDS]).read
            log.info("Ask a question, or type SQL. Tab completes names, and /help lists the commands.")

    def take(self, line: str) -> None:
        from harness.query.editing import is_sql

        try:
            if line.startswith("/"):
                name, _, rest = line.partition(" ")
                if name.lower() not in (command.split()[0] for command in COMMANDS):
                    raise HarnessError(f"There is no command {name}; /help lists them.")
                getattr(self, name[1:].lower())(rest.strip())
            elif is_sql(line, self.chat.prepared.briefing):
                self._show(self.chat.query(line))
            elif line:
                self._ask(line)
        except KeyboardInterrupt:
            if not sys.stdin.isatty():
                raise
            log.info("Stopped.")
        except BrokenPipeError:
            raise
        except (HarnessError, OSError) as error:
            self.has_failed = True
            log.info(f"Error: {error}")

    def _ask(self, question: str) -> None:
        result = self.chat.ask(question)
        if result.standing == "unanswerable":
            log.warning(result.doubts[0])
            log.info("There is no answer. /sql shows the best guess, and /edit runs it.")
        else:
            self._show(result)
            if result.standing == "unsure":
                log.info(
                    f"{'/other tries another query, and ' * self.chat.has_other}/edit corrects this one."
                )

    def _show(self, result: "harness.Result") -> None:
        present(result, with_code=False, said=self.said)
        self.said.update(result.remarks)
        if not sys.stdout.isatty():
            click.echo()

    @property
    def last(self) -> "harness.Result":
        if not self.chat.last:
            raise HarnessError("There is no answer at hand; ask a question first.")
        return self.chat.last

    def sql(self, _: str) -> None:
        _print(self.last.sql if self.last.is_one_query else self.last.trace.code)

    def edit(self, query: str) -> None:
        if not query and (os.getenv("VISUAL") or os.getenv("EDITOR")):
            try:
                query = click.edit(self.chat.draft, extension=".sql", require_save=False) or ""
            except click.ClickException as error:
                raise HarnessError(f"{error.message}; check EDITOR.") from None
        elif not query:
            query = self.read("sql> ", self.chat.draft) or ""
        if query.strip():
            self._show(self.chat.correct(query.strip()))

    def other(self, _: str) -> None:
        self._show(self.chat.other())

    def keep(self, question: str) -> None:
        example = self.chat.to_keep()
        if not question and sys.stdin.isatty() and len(self.chat.history) > 1:
            log.info("Which question does this query answer? Word it so that it stands alone.")
            if not (question := (self.read("question> ", example.question) or "").strip()):
                return
        path = self.chat.keep(
            example := example.model_copy(update={"question": question or example.question})
        )
        again = "" if path.parent in self.chat.paths else f" Next time, add --dataset {path}."
        log.info(f"Kept in {path}: {example.question}\n{example.sql}\n{again}".strip())

    def save(self, name: str) -> None:
        from harness.api import spreadsheet

        spreadsheet.save(self.last, path := _path(name, "/save answer.xlsx"), self.inputs, "/save")
        log.info(f"Saved {path}")

    def chart(self, name: str) -> None:
        from harness.config import extras

        extras.require("explore")
        from harness.api import charts

        charts.save(self.last, path := _path(name, "/chart answer.png"), self.inputs, "/chart")
        log.info(f"Saved {path}")

    def tables(self, _: str) -> None:
        from runs.wording import count
        from scouting.briefing import hidden_parts

        hidden = hidden_parts(tables := self.chat.prepared.briefing.tables)
        for table in (table for table in tables if table.name not in hidden):
            _print(f"{table.name} ({count(table.rows, 'row')}): {', '.join(c.name for c in table.columns)}")

    def new(self, _: str) -> None:
        self.chat.new()

    def help(self, _: str) -> None:
        _print("\n".join(f"{name:<13}{text}" for name, text in COMMANDS.items()))


def _path(name: str, example: str) -> Path:
    if not name:
        raise HarnessError(f"Name the file, as in {example}.")
    return Path(os.path.expanduser(name.strip("\"'")))  # noqa: PTH111  (Path's own raises on ~name)


def _print(text: str) -> None:
    from runs.report.terminal import printable

    click.echo(printable(text))
