"""Kills a spawned worker when the harness dies, which a worker stuck in C code cannot do for itself."""

import sys
from contextlib import suppress

import psutil

if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int(sys.argv[1]))
        sys.stdin.read()  # Returns when the harness's end of the pipe closes.
        worker.kill()
