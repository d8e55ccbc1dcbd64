"""A person in the model's place."""

import sys
import threading
import time

from harness.models.base import Model, ModelUnusable, Request
from harness.models.replies import text_of
from runs.events import Message, Reply

END = "."


class ManualModel(Model):
    """Prints each prompt to standard error and reads the reply from standard input."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._shown: list[list[Message]] = []

    def complete(self, request: Request) -> Reply:
        started = time.monotonic()
        with self._turn:
            for message in self._unseen(request.messages):
                print(f"--- {message['role']} ---\n{text_of(message.get('content'))}\n", file=sys.stderr)
            print(f"--- your reply, then a line with only {END} ---", file=sys.stderr, flush=True)
            content = _read_reply()
        return Reply(content=content, waited=time.monotonic() - started)

    def _unseen(self, messages: list[Message]) -> list[Message]:
        """What follows the person's own last reply if this goes on from an earlier prompt, else all of it."""
        earlier = next((shown for shown in self._shown if shown == messages[: len(shown)] != messages), [])
        self._shown = [shown for shown in self._shown if shown is not earlier] + [list(messages)]
        return [
            message for message in messages[len(earlier) :] if not earlier or message["role"] != "assistant"
        ]


def _read_reply() -> str:
    lines = []
    for line in iter(sys.stdin.readline, ""):
        if line.strip() == END:
            break
        lines.append(line.rstrip("\r\n"))
    else:
        if not lines:
            raise ModelUnusable(
                f"Standard input ended before the next reply: give one for each prompt, each ended by a line "
                f"with only '{END}'."
            )
    return text_of("\n".join(lines))
