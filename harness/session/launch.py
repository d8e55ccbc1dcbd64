"""Starting workers: forked from a warm parent on Linux, spawned elsewhere."""

import atexit
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

# The parent must have one thread when it forks. The hash seed and the zone make a replay repeat its run.
FIXED_ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    "JOBLIB_MULTIPROCESSING": "0",
    "MALLOC_ARENA_MAX": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "TZ": "UTC",
}
NEEDED_TO_START = ("DYLD_LIBRARY_PATH", "LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT")


def python(module: str, *arguments: str, stdin: int, stdout: int) -> subprocess.Popen[bytes]:
    """Run a module of this package, with none of the user's environment and out of Ctrl-C's reach."""
    root = Path(__file__).parents[2]
    path = [*(entry for entry in sys.path if Path(entry).is_absolute()), str(root)]
    inherited = {name: os.environ[name] for name in NEEDED_TO_START if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments],
        stdin=stdin,
        stdout=stdout,
        cwd=root.anchor,
        env={**inherited, **FIXED_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(path)},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


class WarmParent:
    """The harness's handle on the process that has pandas loaded and forks a worker on request."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def start(self) -> socket.socket:
        with self._lock:
            if self._running and self._running[0].poll() is not None:
                self.stop()
            if not self._running:
                ours, theirs = socket.socketpair()
                with theirs:
                    self._running = python("parent", stdin=theirs.fileno(), stdout=subprocess.DEVNULL), ours
            return self._running[1]

    def fork(self, stdin: int, stdout: int) -> None:
        with self._lock:
            socket.send_fds(self.start(), [b"f"], [stdin, stdout])

    def stop(self) -> None:
        if self._running:
            process, control = self._running
            self._running = None
            control.close()
            process.kill()
            process.wait()

    def disown(self) -> None:
        """In a fork of the harness, let go of the socket whose closing ends the parent."""
        if self._running:
            self._running[1].close()
        self._lock, self._running = threading.RLock(), None


CAN_FORK = sys.platform == "linux"
warm_parent = WarmParent()
if CAN_FORK:
    atexit.register(warm_parent.stop)
    os.register_at_fork(after_in_child=warm_parent.disown)


def warm_up() -> None:
    """Start loading pandas for the sessions to come, without waiting for it."""
    if CAN_FORK:
        warm_parent.start()
