"""A folder that some process holds is never removed. A process that dies holds nothing."""

import os
import shutil
import sys
import weakref
from contextlib import suppress
from pathlib import Path

from harness.data.loaders.own import DRAFT


class Hold:
    """Holds a folder, under any later name, for as long as this object lives."""

    def __init__(self, folder: Path, *, alone: bool = False) -> None:
        """With `alone`, raises BlockingIOError if another holds it."""
        self.folder = folder
        if sys.platform != "win32":  # which renames no folder while a file in it is open
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            weakref.finalize(self, os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
            if not os.path.samestat(os.fstat(descriptor), folder.stat()):
                raise FileNotFoundError(folder)  # it was replaced during the wait


def remove_unheld(folder: Path) -> bool:
    """It first gets a draft's name, so that nobody meets half of it."""
    with suppress(OSError):
        hold = Hold(folder, alone=True)
        shutil.rmtree(hold.folder.rename(folder.with_suffix(DRAFT)))
        return True
    return False
