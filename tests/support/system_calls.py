"""The numbers of the system calls that tests make or refuse directly."""

import platform

IS_AARCH64 = platform.machine() == "aarch64"

# On x86-64, and on aarch64 if it has the call.
BOTH: dict[str, tuple[int, int | None]] = {
    "capget": (125, 90),
    "chmod": (90, None),
    "exit": (60, 93),
    "fallocate": (285, 47),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fcntl": (72, 25),
    "getcwd": (79, 17),
    "getpgid": (121, 155),
    "inotify_add_watch": (254, 27),
    "inotify_init1": (294, 26),
    "kill": (62, 129),
    "open": (2, None),
    "openat": (257, 56),
    "prctl": (157, 167),
    "process_vm_readv": (310, 270),
    "ptrace": (101, 117),
    "rt_sigqueueinfo": (129, 138),
    "setgid": (106, 144),
    "setgroups": (116, 159),
    "setregid": (114, 143),
    "setresgid": (119, 149),
    "setresuid": (117, 147),
    "setreuid": (113, 145),
    "setuid": (105, 146),
    "shmat": (30, 196),
    "tgkill": (234, 131),
    "tkill": (200, 130),
    "truncate": (76, 45),
    "utimensat": (280, 88),
}
NUMBERS = {
    name: number for name, pair in BOTH.items() if (number := pair[1 if IS_AARCH64 else 0]) is not None
}
# From 424 on, all architectures share the numbers.
NUMBERS |= {"pidfd_send_signal": 424, "io_uring_setup": 425, "openat2": 437}
LANDLOCK_CALLS = [444, 445, 446]
LOADER = "/lib/ld-linux-aarch64.so.1" if IS_AARCH64 else "/lib64/ld-linux-x86-64.so.2"


def numbers_of(*names: str) -> list[int]:
    return [NUMBERS[name] for name in names]
