"""Cache entries that appear whole, are built once among all processes, and are safe to delete."""

import shutil
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

from runs import fingerprint


def entry(folder: Path, files: list[str], build: Callable[[Path], object]) -> Path:
    """Return `folder`, first having `build` write its `files` if any is missing."""

    def whole() -> bool:
        return all((folder / name).exists() for name in files)

    if whole():
        return folder
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = folder.with_suffix(".draft")
    with FileLock(folder.with_suffix(".lock")):
        if not whole():
            for leftover in (draft, folder):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir()
            try:
                build(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


def file_fingerprint(path: Path) -> str:
    """A file is read once in a process, unless it changes. Its reader reports one that cannot be read."""
    try:
        status = path.stat()
        return _file_fingerprint(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return "unreadable"


@lru_cache(maxsize=20_000)
def _file_fingerprint(path: Path, *_version: int) -> str:
    return fingerprint.of_file(path)


@cache
def code_fingerprint(*packages: str) -> str:
    """Part of an entry's key, so that changed code never meets what older code prepared."""
    root = Path(__file__).parents[2]
    files = [path for package in packages for path in sorted((root / package).rglob("*.py"))]
    return fingerprint.of_value([fingerprint.of_file(path) for path in files])
