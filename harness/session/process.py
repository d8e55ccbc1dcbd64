"""One worker process as the harness sees it: its pipes, its clock and its memory."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from harness.session import launch, messages
from harness.session.api import Limits

WATCH_SECONDS = 0.05
GRACE_SECONDS = 0 if sys.platform == "win32" else 1
"""How long an interrupted cell has to stop before it is killed. Windows has no signal to interrupt with."""

CRASHED = "The Python process crashed."
GARBLED = "The Python process sent a broken message, and was stopped."
TOO_BIG = "The cell used more than {} MB of memory. Filter or aggregate in SQL first."
TOO_SLOW = "The cell ran past its time limit and was stopped."


class WorkerLost(Exception):
    """The worker is gone, for the reason given."""


class WorkerProcess:
    def __init__(self, database: Path, limits: Limits) -> None:
        self._limits = limits
        self._spawned = limits.start == "spawn" or not launch.CAN_FORK
        self._deadline: float | None = None
        self._fate = CRASHED
        self.last_bytes = 0
        """The size of the worker's last message."""
        self._closed = threading.Event()
        self._cleanup = ExitStack()
        try:
            self._launch()
            self._set_up(database)
        except BaseException:
            self._cleanup.close()
            raise
        threading.Thread(target=self._watch, name="session-watch", daemon=True).start()

    def exchange(self, message: object, seconds: float) -> messages.Call | messages.Done:
        """Send a message, and give the worker that long to send its next."""
        self._deadline = time.monotonic() + seconds
        try:
            line = self._round_trip(message)
        finally:
            self._deadline = None
        self.last_bytes = len(line)
        if not line:
            raise WorkerLost(self._fate)
        if line == messages.OUT_OF_MEMORY:
            raise WorkerLost(TOO_BIG.format(self._limits.memory_mb))
        try:
            return messages.parse(line)
        except ValueError:
            raise WorkerLost(GARBLED) from None

    def close(self) -> None:
        self._closed.set()
        self._kill()
        with suppress(OSError):  # Closing a pipe flushes it, and nobody is reading.
            self._cleanup.close()

    def _launch(self) -> None:
        stdin, ours_to_write = os.pipe()
        ours_to_read, stdout = os.pipe()
        self._writer = self._cleanup.enter_context(os.fdopen(ours_to_write, "wb"))
        self._reader = self._cleanup.enter_context(os.fdopen(ours_to_read, "rb"))
        try:
            if self._spawned:
                self._own(launch.python("worker", stdin=stdin, stdout=stdout))
            else:
                launch.warm_parent.fork(stdin, stdout)
        finally:
            os.close(stdin)
            os.close(stdout)

    def _set_up(self, database: Path) -> None:
        limits = self._limits
        address_space = None if self._spawned else limits.memory_mb
        line = self._round_trip(
            messages.Setup(
                str(database),
                address_space,
                limits.output_chars,
                limits.kernel,
                limits.analysis,
                limits.today,
            )
        )
        if not line:
            raise OSError("The session's Python process ended as it started.")
        ready = messages.Ready(**json.loads(line))  # Trusted: no cell has run yet.
        if ready.error:
            raise OSError(ready.error)
        self._process = psutil.Process(ready.pid)
        if self._spawned:
            self._max_resident = self._process.memory_info().rss + (limits.memory_mb << 20)
            self._own(
                launch.python("keeper", str(ready.pid), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
            )

    def _own(self, child: subprocess.Popen[bytes]) -> None:
        self._cleanup.enter_context(child)
        self._cleanup.callback(child.kill)

    def _round_trip(self, message: object) -> bytes:
        """The worker's next line, or nothing if it is gone. Killing it ends either wait, on any system."""
        try:
            messages.send(self._writer, messages.encode(message))
            return self._reader.readline(messages.MAX_MESSAGE_BYTES)
        except (OSError, ValueError):  # The latter, if another thread has closed the pipes.
            return b""

    def _watch(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while not self._closed.wait(WATCH_SECONDS):
                deadline = self._deadline
                late = 0 if deadline is None else time.monotonic() - deadline
                if self._spawned and self._process.memory_info().rss > self._max_resident:
                    self._fate = TOO_BIG.format(self._limits.memory_mb)
                    self._kill()
                elif late > GRACE_SECONDS:
                    self._fate = TOO_SLOW
                    self._kill()
                elif late > 0:
                    self._process.send_signal(signal.SIGINT)

    def _kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.kill()
