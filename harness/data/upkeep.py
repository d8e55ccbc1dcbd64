"""What the cache holds, and keeping it within its bound.

Only what has an entry's name is ever removed, so the cache may be a folder with other things in it.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from harness.config.settings import ModelSettings
from harness.data import cache
from harness.data.holding import Hold, remove_unheld
from harness.data.loaders.own import DRAFT, KEY

MEGABYTE = 2**20
RENEWABLE = ("data", "documents", "extractions", "files", "prompts", "servers")
"""These can be made again, and the bound is on them."""
KEPT = ("models", "asked", "explored", "seen")
"""Models, records, and what a model saw in pictures, which a replay needs."""
SLACK = 0.05
"""The share of the bound that a process adds before it looks through the cache again."""

_added: dict[Path, int] = {}


def entry(folder: Path, files: list[str], build: cache.Build, settings: ModelSettings) -> Hold:
    """A private entry, for which others make room. It is held, so it stays even if it is past the bound."""
    root, bound = settings.cache, settings.cache_mb * MEGABYTE
    built = []
    hold = cache.private_entry(folder, files, lambda draft: built.append(build(draft)))
    if built:
        _added[root] = _added.get(root, bound) + _size(folder)
        if _added[root] >= SLACK * bound:
            _added[root] = 0
            trim(root, bound)
    return hold


def survey(root: Path, kind: str) -> tuple[int, int]:
    """How many entries of this kind there are, and their bytes."""
    paths = _entries(root / kind) if kind in RENEWABLE else _listing(root / kind)
    sizes = [_size(path) for path in paths if path.suffix != ".lock"]
    return len(sizes), sum(sizes)


def trim(root: Path, bound: int) -> None:
    """Remove what killed processes left, then what was used longest ago, but nothing that is in use."""
    for kind in RENEWABLE + KEPT:
        for path in _entries(root / kind):
            if path.suffix == DRAFT:
                _remove(path)
    found = []
    for path in (path for kind in RENEWABLE for path in _entries(root / kind)):
        with suppress(OSError):
            found.append((path.stat().st_mtime_ns, _size(path), path))
    total = sum(size for _, size, _ in found)
    for _, size, path in sorted(found):
        if (total > bound or not bound) and _remove(path):
            total -= size


def clear(root: Path) -> int:
    """Returns the bytes that were freed."""
    for folder in (root / kind for kind in RENEWABLE if (root / kind).is_dir()):
        with cache.writing(folder):
            TemporaryFile(dir=folder).close()
    before = sum(survey(root, kind)[1] for kind in RENEWABLE)
    trim(root, 0)
    return before - sum(survey(root, kind)[1] for kind in RENEWABLE)


def _remove(path: Path) -> bool:
    with suppress(OSError):  # the lock's Timeout is one
        if path.is_file():
            path.unlink()
            return True
        with cache.lock(path).acquire(blocking=False):
            return remove_unheld(path)
    return False


def _entries(folder: Path) -> Iterator[Path]:
    for path in _listing(folder):
        if KEY.fullmatch(path.stem) and (path.suffix in (".json", ".lock") or path.is_dir()):
            yield path


def _listing(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []


def _size(path: Path) -> int:
    with suppress(OSError):  # another process has just removed it
        return sum(map(_size, path.iterdir())) if path.is_dir() else path.lstat().st_size
    return 0
