"""Cache entries that appear whole, are checked when opened, are built once, and are safe to delete."""

import json
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from harness.data.holding import Hold
from harness.data.inputs import file_fingerprint
from harness.data.loaders.own import DRAFT, SEAL
from harness.data.loaders.sources import broken_link
from runs.errors import HarnessError

if TYPE_CHECKING:
    from filelock import BaseFileLock

Build = Callable[[Path], object]


class CacheUnusable(HarnessError):
    """No task is to blame for it."""


def entry(folder: Path, files: list[str], build: Build) -> Path:
    """Return `folder`, first having `build` write its `files` if any is missing or cut.

    It is for a model: others may read it, it is never trimmed, and it is too large to check but by size.
    """
    return _entry(folder, files, build, private=False).folder


def private_entry(folder: Path, files: list[str], build: Build) -> Hold:
    """Likewise for what is made of data. Only its owner can read it, and any change to it is noticed."""
    return _entry(folder, files, build, private=True)


def _entry(folder: Path, files: list[str], build: Build, private: bool) -> Hold:
    if hold := existing(folder):
        return hold
    draft = folder.with_suffix(DRAFT)
    with writing(folder.parent):
        taken = lock(folder).acquire()
    with taken:
        if hold := existing(folder):
            return hold
        with writing(folder.parent):
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(stat.S_IRWXU if private else 0o777)
            hold = Hold(draft)
        try:
            build(draft)
            with writing(folder.parent):
                _seal(draft, files, private)
                shutil.rmtree(folder, ignore_errors=True)
                hold.folder = draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return hold


def lock(folder: Path) -> "BaseFileLock":
    """Whoever builds or removes an entry has it. Entries share locks, so that these do not pile up."""
    from filelock import FileLock

    return FileLock(folder.with_name(f"{folder.name[:2]}.lock"))


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Make a folder of the cache, and explain a failure to write in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        for place in (folder, *folder.parents):
            if broken := broken_link(place):
                raise CacheUnusable(f"The cache cannot be written at {place}: {broken}.") from None
        raise CacheUnusable(
            f"The cache cannot be written at {folder} ({error.strerror or error});"
            " set HARNESS_CACHE to a folder that you can write to."
        ) from None


def _seal(draft: Path, files: list[str], private: bool) -> None:
    seal = {}
    for name in files:
        if private:
            (draft / name).chmod(stat.S_IRUSR | stat.S_IWUSR)
        status = (draft / name).stat()
        seal[name] = [status.st_size, status.st_mtime_ns, private and file_fingerprint(draft / name)]
    (draft / SEAL).write_text(json.dumps(seal), encoding="utf-8")
    (draft / SEAL).chmod(stat.S_IMODE((draft / files[0]).stat().st_mode))


def existing(folder: Path) -> Hold | None:
    """The entry, if it is as it was sealed. Content is read again only where the time has changed."""
    with suppress(OSError, ValueError):
        hold = Hold(folder)
        for name, (size, time, content) in json.loads((folder / SEAL).read_bytes()).items():
            status = (folder / name).stat()
            touched = content and status.st_mtime_ns != time
            if status.st_size != size or (touched and file_fingerprint(folder / name) != content):
                return None
        with suppress(OSError):  # a read-only cache serves what it has
            os.utime(folder)
        return hold
    return None
