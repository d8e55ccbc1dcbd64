"""Typing in a chat: editing, history, and completion of commands, tables and columns."""

import re
import sys
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.output import create_output
from prompt_toolkit.shortcuts import CompleteStyle

from harness.api.chatting import Chat
from harness.data.servers import PASSWORD
from runs.report.terminal import printable
from scouting.notation.names import identifier

WORD = re.compile(r'^\w*["/]?')
"""It is matched backwards from the cursor."""


class _Kept(FileHistory):
    def store_string(self, string: str) -> None:
        if not PASSWORD.search(string):
            super().store_string(string)


class Keyboard:
    def __init__(self, chat: Chat, commands: list[str]) -> None:
        tables = chat.prepared.briefing.tables
        names = {
            name for table in tables for name in (table.name, *(column.name for column in table.columns))
        }
        words = [*commands, *sorted(printable(identifier(name)) for name in names), *chat.prepared.terms]
        history: History = InMemoryHistory()
        with suppress(OSError):
            (path := chat.settings.cache / "asked" / "history").touch(0o600)
            history = _Kept(path)
        self.session = PromptSession[str](
            history=history,
            completer=WordCompleter(words, ignore_case=True, pattern=WORD),
            complete_while_typing=False,
            complete_style=CompleteStyle.READLINE_LIKE,
            output=create_output(sys.stdout if sys.stdout.isatty() else sys.stderr),
        )

    def read(self, prompt: str, start: str) -> str | None:
        """None at the end of input."""
        try:
            return self.session.prompt(prompt, default=start)
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return None
