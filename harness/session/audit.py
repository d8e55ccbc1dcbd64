"""The audit hook: on every system, refuses what Python can see at run time, and says what to use instead.

It stops mistakes and plain attempts. Only the kernel stops code that sets out to get round it.
"""

import os
import sys
import zoneinfo
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.session.check import NO_CONNECTING, NO_NETWORK, NO_READING, NO_SYSTEM, NO_WRITING
from harness.session.seccomp import WRITING

# By event, or by the module that an event's name starts with.
REFUSED = {
    **dict.fromkeys(["ftplib", "http", "smtplib", "socket", "urllib", "webbrowser"], NO_NETWORK),
    **dict.fromkeys(["mmap", "os", "shutil", "tempfile"], NO_WRITING),
    **dict.fromkeys(
        ["os.exec", "os.fork", "os.forkpty", "os.kill", "os.killpg", "os.posix_spawn"], NO_SYSTEM
    ),
    **dict.fromkeys(["os.spawn", "os.startfile", "os.system", "pty", "subprocess"], NO_SYSTEM),
    **dict.fromkeys(["_winapi", "ctypes", "fcntl", "msvcrt", "resource", "signal", "winreg"], NO_SYSTEM),
    "sqlite3": NO_CONNECTING,
}
LISTING = {"os.listdir", "os.scandir", "os.walk"}
# These open files and sockets from C++, where the hook sees nothing.
ARROW_FILE_MODULES = (
    "pyarrow._dataset",
    "pyarrow._feather",
    "pyarrow._fs",
    "pyarrow._orc",
    "pyarrow._parquet",
)


@cache
def readable_folders() -> tuple[Path, ...]:
    """The standard library, the installed packages and the time zones, but no editable checkout."""
    installed = {"site-packages", "dist-packages", "lib-dynload", "DLLs"}
    folders = [
        *(Path(str(module.__file__)).parent for module in (os, np, pd)),
        *(Path(entry) for entry in sys.path if Path(entry).name in installed),
        *map(Path, zoneinfo.TZPATH),
    ]
    return tuple({folder.resolve() for folder in folders if folder.is_dir()})


def is_readable(path: str | bytes, also: Sequence[Path] = ()) -> bool:
    resolved = Path(os.fsdecode(path)).resolve()
    return any(resolved.is_relative_to(folder) for folder in (*readable_folders(), *also))


def refusal(event: str, arguments: tuple[Any, ...], readable: Sequence[Path]) -> str | None:
    if event == "open" and arguments[2] & WRITING:
        return NO_WRITING
    if event == "open" or event in LISTING:
        path = arguments[0]
        return (
            None
            if isinstance(path, str | bytes | os.PathLike) and is_readable(os.fspath(path), readable)
            else NO_READING
        )
    if event == "os.putenv":  # scikit-learn does so as it loads, and no process is there to inherit it
        return None
    if event == "import":
        return f"{NO_READING} {NO_WRITING}" if arguments[0].startswith(ARROW_FILE_MODULES) else None
    return REFUSED.get(event) or REFUSED.get(event.partition(".")[0])


def install(readable: Sequence[Path]) -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if advice := refusal(event, arguments, readable):
            raise PermissionError(advice)

    sys.addaudithook(hook)
