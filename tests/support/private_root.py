"""Runs a process under a root of its own, so that the links can exist without touching the host's."""

import ctypes
import os
from pathlib import Path

from harness import IS_ROOT

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
LINKED = {"app", "tests", "logs", "solution"}

libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def enter_private_mounts():
    """For a process that has one thread."""
    uid, gid = os.geteuid(), os.getegid()
    checked(libc.unshare(CLONE_NEWNS if IS_ROOT else CLONE_NEWNS | CLONE_NEWUSER))
    if not IS_ROOT:
        maps = {"setgroups": "deny", "uid_map": f"{uid} {uid} 1", "gid_map": f"{gid} {gid} 1"}
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)
    # First, so that no mount reaches the host.
    checked(libc.mount(None, b"/", None, MS_REC | MS_PRIVATE, None))


def under_root(root):
    """A preexec_fn. The process sees the host's folders, but only `root`'s own links."""
    folders = []
    for path in Path("/").iterdir():
        own = root / path.name
        if path.name in LINKED or not path.is_dir():
            continue
        if not path.is_symlink():
            own.mkdir(exist_ok=True)
            folders.append((bytes(path), bytes(own)))
        elif not own.is_symlink():
            own.symlink_to(path.readlink())

    def enter():
        folder = os.getcwd()
        enter_private_mounts()
        for path, own in folders:
            checked(libc.mount(path, own, None, MS_BIND | MS_REC, None))
        os.chroot(root)
        os.chdir(folder)

    return enter
