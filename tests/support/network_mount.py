"""An empty FUSE mount under any type's name. It stands in for a file server, which a test cannot have."""

import ctypes
import errno
import os
import signal
import stat
import struct

from private_root import checked, enter_private_mounts, libc

LOOKUP, FORGET, GETATTR, INIT, STATX = 1, 2, 3, 26, 52
PR_SET_PDEATHSIG = 1
MAX_REQUESTS = 1000


def answer(device):
    for _ in range(MAX_REQUESTS):
        _, opcode, unique = struct.unpack_from("IIQ", os.read(device, 1 << 17))
        error, body = 0, b""
        if opcode == INIT:
            body = struct.pack("IIIIHHI40x", 7, 23, 0, 0, 0, 0, 4096)
        elif opcode == GETATTR:
            body = struct.pack("16xQ52xIIII12x", 1, stat.S_IFDIR | 0o755, 2, os.geteuid(), os.getegid())
        else:
            error = {LOOKUP: errno.ENOENT, STATX: errno.ENOSYS}.get(opcode, errno.EROFS)
        if opcode != FORGET:
            os.write(device, struct.pack("IiQ", 16 + len(body), -error, unique) + body)


def mounted_as(kind, folder):
    """A preexec_fn. Only the process sees the mount, which ends with it."""

    def mount():
        enter_private_mounts()
        device = os.open("/dev/fuse", os.O_RDWR)
        options = f"fd={device},rootmode=40000,user_id={os.geteuid()},group_id={os.getegid()}"
        checked(libc.mount(b"test", bytes(folder), f"fuse.{kind}".encode(), 0, options.encode()))
        if os.fork() == 0:
            try:
                libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
                # Whoever started the process waits for its pipes to close.
                os.dup2(device, 0)
                os.closerange(1, 1024)
                answer(0)
            finally:
                os._exit(0)

    return mount
