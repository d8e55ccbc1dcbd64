"""What Linux enforces on a worker, with no privileges: Landlock, seccomp and resource limits."""

import ctypes
import errno
import os
import signal
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from harness.session import seccomp

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
SECCOMP_MODE_FILTER = 2
LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 444, 445, 446
LANDLOCK_ASK_VERSION = LANDLOCK_PATH_BENEATH = 1
READ_FILE, READ_DIR = 1 << 2, 1 << 3
# By the version of Landlock that brought them: rights over files, rights over TCP, and scopes.
FILE_RIGHTS = {1: (1 << 13) - 1, 2: 1 << 13, 3: 1 << 14, 5: 1 << 15}
TCP_RIGHTS = {4: 0b11}
SCOPES = {6: 0b11}
MAX_OPEN_FILES = 64

NO_LANDLOCK = (
    "This system has no Landlock (Linux 5.13 or later), so only checks inside Python keep the model's code "
    "from reading your files; use a container for data that you don't trust."
)
NO_SECCOMP = (
    "This system has no seccomp (Linux on x86-64 or arm64), so only checks inside Python keep the model's "
    "code from changing files, using the network or starting processes."
)


def containment() -> list[str]:
    """One sentence for each protection that this system lacks."""
    return [
        text for text, held in [(NO_LANDLOCK, landlock_version()), (NO_SECCOMP, has_seccomp())] if not held
    ]


@cache
def landlock_version() -> int:
    if sys.platform == "linux":
        with suppress(OSError):
            return _call("syscall", LANDLOCK_CREATE_RULESET, 0, 0, LANDLOCK_ASK_VERSION)
    return 0


@cache
def has_seccomp() -> bool:
    if sys.platform == "linux" and seccomp.architecture():
        try:
            _call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 0)
        except OSError as error:  # A kernel that takes filters complains of the null pointer.
            return error.errno == errno.EFAULT
    return False


def prepare() -> None:
    """Work out, once for all forks, what `confine` needs."""
    landlock_version()
    if has_seccomp():
        seccomp.program()


def confine(readable: Iterable[Path]) -> None:
    """Leave this process, which must have one thread, able to compute and to read those folders."""
    if sys.platform != "linux":
        return
    _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if landlock_version():
        _restrict_files(readable)
    if has_seccomp():
        program = seccomp.program()
        code = ctypes.create_string_buffer(program)
        header = struct.pack("HP", len(program) // seccomp.INSTRUCTION.size, ctypes.addressof(code))
        _call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, header)


def limit_resources(address_space_mb: int | None) -> None:
    """The address space is counted from what is mapped now, most of which is never resident."""
    if sys.platform == "win32":
        return
    import resource

    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: 0, resource.RLIMIT_NOFILE: MAX_OPEN_FILES}
    if address_space_mb is not None:
        mapped = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
        limits[resource.RLIMIT_AS] = mapped + (address_space_mb << 20)
    for kind, value in limits.items():
        if not 0 <= resource.getrlimit(kind)[1] < value:  # Unless the user's own limit is lower.
            resource.setrlimit(kind, (value, value))


def die_with_parent() -> None:
    _call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL)


def _restrict_files(readable: Iterable[Path]) -> None:
    denied = [
        sum(bits for since, bits in rights.items() if since <= landlock_version())
        for rights in (FILE_RIGHTS, TCP_RIGHTS, SCOPES)
    ]
    attributes = struct.pack("QQQ", *denied)
    ruleset = _call("syscall", LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0)
    for folder in readable:
        handle = os.open(folder, os.O_PATH)
        rule = struct.pack("=Qi", READ_FILE | READ_DIR, handle)
        _call("syscall", LANDLOCK_ADD_RULE, ruleset, LANDLOCK_PATH_BENEATH, rule, 0)
        os.close(handle)
    _call("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    result: int = getattr(_libc(), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
