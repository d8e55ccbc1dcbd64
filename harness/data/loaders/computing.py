"""Rows that a database computes can be endless or huge, so a child process computes them, under limits."""

import errno
import json
import shutil
import subprocess
import sys
from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Literal

import psutil

from harness.data.loaders import dumping
from harness.data.loaders.limits import MAX_FILE_BYTES
from runs.errors import HarnessError

Engine = Literal["sqlite", "duckdb"]

MEGABYTE = 2**20
MAX_VIEW_STEPS = 200_000_000
WATCH_SECONDS = 0.01
FULL_DISK_BYTES = MEGABYTE
TOO_LARGE = "it takes far more time or space than its file's size can explain; export the rows that you need"


def view_room(size: int) -> int:
    """The bytes that a view may give, in a file of this size."""
    return min(64 * MEGABYTE + 100 * size, MAX_FILE_BYTES)


def table_room(size: int) -> int:
    """The bytes that a compressed table may unpack to."""
    return min(128 * MEGABYTE + 1000 * size, MAX_FILE_BYTES)


def compute(engine: Engine, database: Path, rooms: Mapping[str, int]) -> list[Path | str]:
    """For each quoted name, the file beside `database` with its rows, or why there is none."""
    jobs = [(name, f"{database}.{number}", room) for number, (name, room) in enumerate(rooms.items())]
    outcomes: list[Path | str] = []
    while len(outcomes) < len(jobs):
        with closing(_watched(engine, database, jobs[len(outcomes) :])) as faults:
            for fault in faults:
                file = Path(jobs[len(outcomes)][1])
                if fault and shutil.disk_usage(file.parent).free < FULL_DISK_BYTES:
                    raise OSError(errno.ENOSPC, "No space left on device")
                if fault:
                    file.unlink(missing_ok=True)
                outcomes.append((TOO_LARGE if fault == dumping.OVER else fault) or file)
    return outcomes


def _watched(engine: Engine, database: Path, jobs: list[tuple[str, str, int]]) -> Generator[str, None, None]:
    """The fault of each job, up to the first that the child has to be stopped for."""
    size = database.stat().st_size
    memory = (200 if engine == "sqlite" else 350) * MEGABYTE + 4 * size
    seconds = 20 + size / MEGABYTE
    command = [sys.executable, "-P", dumping.__file__]
    with psutil.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        lines: Queue[bytes] = Queue()

        def listen() -> None:
            for line in child.stdout:
                lines.put(line)
            lines.put(b"")

        def used() -> tuple[float, float]:
            with suppress(psutil.Error):
                return child.memory_info().rss, sum(child.cpu_times()[:2])
            return 0, 0

        (listener := Thread(target=listen, daemon=True)).start()
        try:
            child.stdin.write(json.dumps([engine, str(database), jobs, MAX_VIEW_STEPS]).encode() + b"\n")
            child.stdin.flush()
            for _ in jobs:
                line, deadline = None, used()[1] + seconds
                while line is None:
                    with suppress(Empty):
                        line = lines.get(timeout=WATCH_SECONDS)
                    held, spent = used()
                    if line is None and (held > memory or spent > deadline):
                        yield dumping.OVER
                        return
                if not line:
                    raise HarnessError("The process that reads a database ended early; free some memory.")
                yield json.loads(line)
        finally:
            with suppress(psutil.Error):
                child.kill()
            listener.join()
