"""Run the real command under a cap on memory and processor time."""

import subprocess
import tempfile
import time
from contextlib import suppress

import psutil
from driving import COMMAND

PATIENCE = 600


def capped(*arguments, stdin="", megabytes=600, seconds=60):
    """Like `driving.command`, but it fails the test once the command and its children pass either cap.

    Seconds are the processor's, so a busy machine changes nothing.
    """
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode())
        given.seek(0)
        process = psutil.Popen([*COMMAND, *map(str, arguments)], stdin=given, stdout=out, stderr=err)
        family, spent, deadline = [process], {}, time.monotonic() + PATIENCE
        try:
            while process.poll() is None:
                memory = 0
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                for member in family:
                    with suppress(psutil.Error):
                        memory += member.memory_info().rss
                        spent[member.pid] = sum(member.cpu_times()[:2])
                assert memory <= megabytes * 2**20, f"it took more than {megabytes} MB"
                assert sum(spent.values()) <= seconds, f"it took more than {seconds} s"
                assert time.monotonic() < deadline, "it hangs"
                time.sleep(0.03)
        except BaseException:
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
            process.wait()
            raise
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(
            arguments, process.returncode, out.read().decode(), err.read().decode()
        )
