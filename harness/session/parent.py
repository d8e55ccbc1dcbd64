"""The warm parent: loads everything once, then forks a worker for each pair of pipes that it is sent.

It never sees a session's data and holds no session's descriptors, so a worker inherits neither.
"""

import gc
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

from harness.session import kernel, worker


def main() -> None:
    worker.prepare()
    worker.rehearse()
    kernel.prepare()
    gc.freeze()  # A collection would touch, and so copy, every page that the workers share.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel reaps the workers.
    control, parent = socket.socket(fileno=sys.stdin.fileno()), os.getpid()
    while pipes := socket.recv_fds(control, 1, 2)[1]:
        with suppress(OSError):  # Out of processes or memory: that session sees its pipes close.
            if os.fork() == 0:
                become_worker(pipes, parent)
        for pipe in pipes:
            os.close(pipe)
    os._exit(0)


def become_worker(pipes: list[int], parent: int) -> NoReturn:
    try:
        kernel.die_with_parent()
        if os.getppid() == parent:
            for standard, pipe in enumerate(pipes):  # This also closes the control socket.
                os.dup2(pipe, standard)
                os.close(pipe)
            worker.serve()
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
