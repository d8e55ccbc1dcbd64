"""Writing a file: whole or not at all, no more open than it was, and never over an input."""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from runs.errors import RunError

SCRATCH = ".harness-draft-"
"""How the name of a draft's folder starts. Only a killed process leaves one behind."""

_OWNER = stat.S_IRWXU


def write_atomically(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """Replace `path` with bytes, or with text in UTF-8, as `replacing` does."""
    with replacing(path, private=private) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """A path to write to, with the same name, which takes the place of `path` if all goes well.

    An error, a crash or a full disk leaves the old content. The old file's mode and group are kept,
    and `private` narrows the mode to the owner. A link stays, and the file that it names is
    replaced. A device or a pipe is written to. A folder or a read-only file is refused.
    """
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    if path.exists() and not path.is_file():
        with tempfile.TemporaryDirectory(prefix=SCRATCH) as scratch:
            yield (draft := Path(scratch, path.name))
            with draft.open("rb") as source, path.open("wb") as stream:
                shutil.copyfileobj(source, stream)
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        # A folder of its own hides the draft from other users, and takes a writer's side files.
        folder = tempfile.TemporaryDirectory(prefix=SCRATCH, dir=target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    with folder as scratch:
        yield (draft := Path(scratch, path.name))
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        _guard_like(target, draft, private)
        draft.replace(target)


def _guard_like(old: Path, draft: Path, private: bool) -> None:
    """Give `draft` the mode and the group of the file that it replaces, if there is one."""
    new = draft.stat()
    was = old.stat() if old.exists() else new
    mode = stat.S_IMODE(was.st_mode)
    if was.st_gid != new.st_gid:
        try:
            os.chown(draft, -1, was.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # Another group must not inherit the old one's rights.
    if private:
        mode &= _OWNER
    if mode != stat.S_IMODE(new.st_mode):
        draft.chmod(mode)


def refuse_input(
    target: Path, inputs: Iterable[Path], option: str = "--out", *, allow_new: bool = False
) -> None:
    """Raise `RunError` if `target` is one of `inputs` or lies in one, by whatever link.

    With `allow_new`, a file that does not exist yet may be made in an input folder.
    """
    if allow_new and not target.exists():
        return
    real = Path(os.path.realpath(target))
    for source in inputs:
        if _same(real, source):
            raise RunError(f"{target} is an input of this command: give {option} another path.")
        if source.is_dir() and _holds(source, real):
            raise RunError(f"{target} lies among the inputs in {source}: give {option} a path outside it.")


def _holds(folder: Path, real: Path) -> bool:
    places = [real, *real.parents]
    if any(_same(place, folder) for place in places):
        return True
    links = (entry for entry in folder.rglob("*") if entry.is_symlink())
    return any(_same(place, link) for link in links for place in places)


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
