"""The worker process: open the database, shut itself in, then run the cells that it is sent."""

import importlib
import io
import json
import os
import signal
import sqlite3
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from harness.session import audit, kernel, messages
from harness.session.cell import Extension, Interpreter, interrupts
from harness.session.check import HARMLESS_MODULES
from harness.session.database import Database
from harness.session.helpers import Helpers

DISPLAY = {
    "display.float_format": str,  # A rounded number would be retyped as the answer.
    "display.max_colwidth": 100,
    "display.max_columns": 30,
    "display.max_rows": 40,
    "display.min_rows": 10,
    "display.show_dimensions": True,
    "display.width": 200,
}
REHEARSAL = """
df = sql('''SELECT column1 AS "k", column2 AS n, column3 AS x, 1 AS one
            FROM (VALUES ('a', 1, 0.5), ('2020-01-01', NULL, NULL))''')
print(df, df.k, df[df.one > 0].merge(df, on="k").sort_values("k").head(), df.k.str.contains("a"))
print(pd.to_datetime(df.k[1:]), df.k.value_counts(), df.describe())
for answer in df, df.groupby("k").n.sum(), [1], df.iloc[0, 0]:
    write_answer(answer)
"""


def prepare() -> None:
    """The set-up that every session shares."""
    for module in HARMLESS_MODULES:  # Some need system libraries, which a confined worker cannot load.
        importlib.import_module(module)
    with suppress(ImportError):  # scikit-learn would look for thread pools through ctypes; there are none.
        importlib.import_module("threadpoolctl").ThreadpoolController._load_libraries = lambda _: None
    for option, value in DISPLAY.items():
        pd.set_option(option, value)
    np.set_printoptions(legacy="1.25")  # 3, not np.int64(3)
    warnings.simplefilter("ignore", DeprecationWarning)
    importlib.import_module("scouting")  # For analysis, while a checkout is still on the path.
    sys.dont_write_bytecode = True
    sys.path[:] = [entry for entry in sys.path if audit.is_readable(entry)]
    signal.signal(signal.SIGINT, interrupts.handle)


def rehearse() -> None:
    """Run a typical cell, so that what pandas loads on first use is loaded once for all forks."""
    database = Database(":memory:")
    done = Interpreter(Helpers(database, lambda _: messages.Reply()), 1000, Extension()).run(REHEARSAL)
    database.close()
    if done.failed:
        raise RuntimeError(done.output)


class Channel:
    """The pipes to the harness, moved off the standard streams so that no stray print can reach them."""

    def __init__(self) -> None:
        self.reader = os.fdopen(os.dup(0), "rb")
        self.writer = os.fdopen(os.dup(1), "wb")

    def send(self, message: object) -> None:
        line = messages.encode(message)
        if len(line) > messages.MAX_MESSAGE_BYTES:
            raise ValueError(f"That is more than {messages.MAX_MESSAGE_BYTES >> 20} MB. Select less.")
        messages.send(self.writer, line)

    def call(self, call: messages.Call) -> messages.Reply:
        with interrupts.allowed(False):  # Half a message would put the two sides out of step.
            self.send(call)
            reply = json.loads(self.reader.readline())
        tables = {name: messages.Table(**table) for name, table in reply["tables"].items()}
        return messages.Reply(reply["text"], tables, reply["failed"])


def confine(setup: messages.Setup, readable: list[Path]) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(null, standard)
    os.close(null)
    sys.stdin = io.StringIO()
    kernel.limit_resources(setup.address_space_mb)
    if setup.kernel:
        kernel.confine([*audit.readable_folders(), *readable])
    audit.install(readable)


def serve() -> None:
    """Talk to the harness, over standard input and output, until it hangs up."""
    channel = Channel()
    if not (line := channel.reader.readline()):
        return
    setup = messages.Setup(**json.loads(line))
    try:
        # Opened first and kept open, so the worker needs no right to any path in the cache.
        database = Database(f"{Path(setup.database).as_uri()}?mode=ro&immutable=1", setup.today)
        helpers, extension = Helpers(database, channel.call), Extension()
        if setup.analysis:
            from harness.session.analysis import contained

            extension = contained.extension(helpers.sql)
        confine(setup, extension.readable)
    except (OSError, sqlite3.Error) as error:
        channel.send(messages.Ready(os.getpid(), f"Cannot start a session on {setup.database}: {error}"))
        return
    interpreter = Interpreter(helpers, setup.output_chars, extension)
    channel.send(messages.Ready(os.getpid()))
    try:
        for line in channel.reader:
            channel.send(interpreter.run(json.loads(line)))
    except MemoryError:
        messages.send(channel.writer, messages.OUT_OF_MEMORY)


if __name__ == "__main__":
    prepare()
    serve()
