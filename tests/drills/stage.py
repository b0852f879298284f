"""The process that a drill runs in: its own mounts and disks, and every process below it."""

import asyncio
import ctypes
import errno
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from harness import Server, children, eventually
from private_root import checked, enter_private_mounts, libc

PR_SET_CHILD_SUBREAPER, MNT_DETACH = 36, 2


def perform(drill, **sizes):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(perform_here, drill, sizes).result()


def perform_here(drill, sizes):
    enter_private_mounts()
    # An orphan then comes to this process, where it can be seen.
    checked(libc.prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    return asyncio.run(drill(**sizes))


def serving(*arguments, **settings):
    return closing(Server(*arguments, **settings))


class Disk:
    """A tmpfs that only this drill sees."""

    def __init__(self, path, mib):
        self.path, self.mib = path, mib

    def fill(self):
        with open(self.path / "ballast", "ab", buffering=0) as ballast:
            try:
                for _ in range(self.mib + 2):
                    ballast.write(bytes(1 << 20))
            except OSError as error:
                assert error.errno == errno.ENOSPC
        assert os.statvfs(self.path).f_bavail == 0

    def free(self):
        (self.path / "ballast").unlink()


@contextmanager
def small_disk(mib):
    with tempfile.TemporaryDirectory(prefix="deskgym-drill-") as folder:
        checked(libc.mount(b"tmpfs", folder.encode(), b"tmpfs", 0, f"size={mib}m,mode=755".encode()))
        try:
            yield Disk(Path(folder), mib)
        finally:
            checked(libc.umount2(folder.encode(), MNT_DETACH))


def memory_parent():
    """A control group of this process in which one with a memory limit can be made, and the limit's file."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    if "memory" in groups:
        mount = Path("/sys/fs/cgroup/memory")
        # A container sees its own group as the top.
        own = mount / groups["memory"].lstrip("/")
        return own if own.exists() else mount, "memory.limit_in_bytes"
    own = Path("/sys/fs/cgroup", groups[""].lstrip("/"))
    for group in (own, *own.parents):
        controllers = group / "cgroup.subtree_control"
        if controllers.exists() and "memory" in controllers.read_text().split():
            return group, "memory.max"
    return own, "memory.max"


@contextmanager
def memory_group(mib):
    """A nested control group, as Slurm makes. Gives a preexec_fn that enters it."""
    parent, limit = memory_parent()
    group = Path(tempfile.mkdtemp(prefix="deskgym-drill-", dir=parent))
    try:
        (group / limit).write_text(str(mib << 20))
        yield lambda: (group / "cgroup.procs").write_text("0")
    finally:
        eventually(lambda: not (group / "cgroup.procs").read_text())
        group.rmdir()


def assert_no_orphan(server):
    def is_clear():
        orphans = set(children(os.getpid())) - {server.process.pid}
        for pid in orphans:
            os.waitpid(pid, os.WNOHANG)
        return not orphans

    # Sooner than anything that a drill starts would end by itself.
    eventually(is_clear, seconds=10)
