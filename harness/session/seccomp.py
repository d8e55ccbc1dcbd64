"""The seccomp filter: the system calls that computing needs are allowed, and every other one fails."""

import errno
import os
import platform
import struct
import sys
from functools import cache

Numbers = tuple[int, int | None]
"""A system call's number on each of `ARCHITECTURES`, where it exists."""

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
ALLOWED: dict[str, Numbers] = {
    "brk": (12, 214),
    "clock_getres": (229, 114),
    "clock_gettime": (228, 113),
    "clock_nanosleep": (230, 115),
    "close": (3, 57),
    "exit": (60, 93),
    "exit_group": (231, 94),
    "fstat": (5, 80),
    "futex": (202, 98),
    "getcwd": (79, 17),
    "getdents64": (217, 61),
    "getegid": (108, 177),
    "geteuid": (107, 175),
    "getgid": (104, 176),
    "getpid": (39, 172),
    "getrandom": (318, 278),
    "getrusage": (98, 165),
    "gettid": (186, 178),
    "gettimeofday": (96, 169),
    "getuid": (102, 174),
    "lseek": (8, 62),
    "lstat": (6, None),
    "madvise": (28, 233),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "mremap": (25, 216),
    "munmap": (11, 215),
    "nanosleep": (35, 101),
    "newfstatat": (262, 79),
    "pread64": (17, 67),
    "pselect6": (270, 72),
    "read": (0, 63),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "readv": (19, 65),
    "restart_syscall": (219, 128),
    "rseq": (334, 293),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sched_getaffinity": (204, 123),
    "sched_yield": (24, 124),
    "select": (23, None),
    "set_robust_list": (273, 99),
    "stat": (4, None),
    "statx": (332, 291),
    "sysinfo": (99, 179),
    "uname": (63, 160),
    "write": (1, 64),
    "writev": (20, 66),
}
OPEN, OPENAT, CLONE, CLONE3 = (2, None), (257, 56), (56, 220), (435, 435)
FCNTL, IOCTL = (72, 25), (16, 29)
CLONE_THREAD, FIOCLEX = 0x10000, 0x5451
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
ALL_BITS = 0xFFFFFFFF
# A call, and the position, mask and masked value of the argument with which it is allowed.
CONDITIONAL: list[tuple[Numbers, int, int, int]] = [
    (OPEN, 1, WRITING, 0),
    (OPENAT, 2, WRITING, 0),
    (CLONE, 0, CLONE_THREAD, CLONE_THREAD),  # Arrow aborts if it cannot start a thread.
    (FCNTL, 1, ALL_BITS & ~0b11, 0),  # F_DUPFD, F_GETFD, F_SETFD and F_GETFL
    (IOCTL, 1, ALL_BITS, FIOCLEX),
]

INSTRUCTION = struct.Struct("HBBI")
LOAD, AND, JUMP_IF_EQUAL, RETURN = 0x20, 0x54, 0x15, 0x06
NUMBER_AT, ARCHITECTURE_AT, ARGUMENTS_AT = 0, 4, 16
ALLOW, FAIL_WITH = 0x7FFF0000, 0x50000


def architecture() -> str | None:
    machine = platform.machine()
    return machine if machine in ARCHITECTURES and sys.maxsize > ALL_BITS else None


@cache
def program() -> bytes:
    """The filter for this machine, in classic BPF: operation, jump if true, jump if false, operand."""
    machine = platform.machine()
    column = list(ARCHITECTURES).index(machine)
    allow, deny = (RETURN, 0, 0, ALLOW), (RETURN, 0, 0, FAIL_WITH | errno.EPERM)
    code = [(LOAD, 0, 0, ARCHITECTURE_AT), (JUMP_IF_EQUAL, 1, 0, ARCHITECTURES[machine]), deny]
    code.append((LOAD, 0, 0, NUMBER_AT))

    def on(call: Numbers, *steps: tuple[int, int, int, int]) -> None:
        if (number := call[column]) is not None:
            code.extend([(JUMP_IF_EQUAL, 0, len(steps), number), *steps])

    for call in ALLOWED.values():
        on(call, allow)
    for call, position, mask, value in CONDITIONAL:
        argument = (LOAD, 0, 0, ARGUMENTS_AT + 8 * position)
        on(call, argument, (AND, 0, 0, mask), (JUMP_IF_EQUAL, 0, 1, value), allow, deny)
    # A filter cannot see clone3's flags. Told that it doesn't exist, libc falls back to clone.
    on(CLONE3, (RETURN, 0, 0, FAIL_WITH | errno.ENOSYS))
    return b"".join(INSTRUCTION.pack(*instruction) for instruction in [*code, deny])
