"""What a task's files are, before any is loaded."""

from collections.abc import Sequence
from pathlib import Path

from harness.config.settings import Settings
from harness.data import cache
from harness.data.loaders import Source
from harness.data.tasks import is_task


def fingerprint_inputs(sources: Sequence[Source]) -> dict[str, str]:
    return {source.name: _content(source.path) for source in sources}


def _content(path: Path) -> str:
    log = path.with_name(f"{path.name}-wal")  # a database's latest rows may be here alone
    found = cache.file_fingerprint(path)
    return found + cache.file_fingerprint(log) if log.is_file() and log.stat().st_size else found


def keeps_spelling(paths: Sequence[Path], settings: Settings) -> bool:
    return any(map(is_task, paths)) if settings.as_written is None else settings.as_written
