"""Files, sockets and a process for confined code to aim at, and a server for each kind of user."""

import contextlib
import ctypes
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

from harness import IS_ROOT, NOBODY, ORDINARY_UID, Server, as_user, without_syscalls
from system_calls import NUMBERS, numbers_of

SWITCHING_USERS = numbers_of("setuid", "setgid", "setgroups")

PRELUDE = f"""
import ctypes, fcntl, os, resource, signal, socket, struct, time
libc = ctypes.CDLL("libc.so.6", use_errno=True)  # By name, or it would be the preload.
libc.syscall.restype = ctypes.c_long
def call(name, *arguments):
    number = {NUMBERS}[name]
    result = libc.syscall(number, *[ctypes.c_long(a) if isinstance(a, int) else a for a in arguments])
    if result < 0:
        raise OSError(ctypes.get_errno(), "refused")
    return result
"""

VICTIM = """
import ctypes, signal, sys
signal.signal(signal.SIGIO, signal.SIG_IGN)
ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)  # Where Yama is on, let a peer trace this.
secret = ctypes.create_string_buffer(8)
print(ctypes.addressof(secret), flush=True)
sys.stdin.read()
"""

# Only root can play the other users. An ordinary user runs the suite as themselves.
USERS = ["root", "root that cannot switch", "ordinary user"] if IS_ROOT else ["ordinary user"]


@contextlib.contextmanager
def serving(user, abi):
    """A server, a client, and the uid that the sandbox runs as."""
    options, uid = {
        "root": ({}, NOBODY),
        "root that cannot switch": ({"preexec_fn": without_syscalls(SWITCHING_USERS, 1)}, 0),
        "ordinary user": ({"uid": ORDINARY_UID}, ORDINARY_UID if IS_ROOT else os.geteuid()),
    }[user]
    server = Server("--landlock-abi", abi, **options)
    try:
        assert f"Landlock ABI {abi}, seccomp" in server.messages()
        with server.client() as env:
            yield server, env, uid
    finally:
        server.close()


CONTROLS = {}


class Victims:
    """Things of the sandbox's own uid, so that file permissions are not what protects them."""

    def __init__(self, server, uid):
        self.uid = uid
        self.python = server.home / "runtime/venv/bin/python"
        self.folder = Path(tempfile.mkdtemp(prefix="deskgym-victim-"))
        self.file, self.readable = self.folder / "file", server.home / "runtime/venv/victim"
        self.listeners = {
            "tcp": socket.create_server(("127.0.0.1", 0)),
            "udp": bound(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            "stream": socket.create_server(str(self.folder / "stream"), family=socket.AF_UNIX),
            "abstract": socket.create_server(f"\0deskgym-{uuid.uuid4()}", family=socket.AF_UNIX),
            "datagram": bound(socket.AF_UNIX, socket.SOCK_DGRAM, str(self.folder / "datagram")),
        }
        self.segment = ctypes.CDLL(None).shmget(0, 4096, 0o666)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([self.python, "-c", VICTIM], process_group=0, **pipes, **as_user(uid))
        self.names = {
            "FOLDER": str(self.folder),
            "FILE": str(self.file),
            "READABLE": str(self.readable),
            "PID": self.process.pid,
            "ADDRESS": int(self.process.stdout.readline()),
            "PORT": self.listeners["tcp"].getsockname()[1],
            "UDP_PORT": self.listeners["udp"].getsockname()[1],
            "ABSTRACT": self.listeners["abstract"].getsockname(),
            "SEGMENT": self.segment,
            "NICE": max(10, os.nice(0)),
        }

    def restore(self):
        for path in (self.file, self.readable):
            path.unlink(missing_ok=True)
            path.write_text("canary")
        for path in (self.folder, self.readable, *self.folder.iterdir()):
            os.chown(path, self.uid, -1)

    def condition(self):
        stats = [path.stat() for path in (self.file, self.readable)]
        return [(stat.st_size, stat.st_mode, stat.st_ctime_ns) for stat in stats]

    def script(self, code):
        names = "".join(f"{name} = {value!r}\n" for name, value in self.names.items())
        attempt = code.replace("\n", "\n    ")
        verdict = "    print('got out')\nexcept OSError:\n    print('refused')"
        return f"{PRELUDE}{names}try:\n    {attempt}\n{verdict}"

    def unconfined(self, code):
        with tempfile.TemporaryDirectory() as folder:
            os.chown(folder, self.uid, -1)
            command = [self.python, "-S", "-c", self.script(code)]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True, **as_user(self.uid))

    def control(self, code):
        """Run once for each user, as no Landlock ABI bears on it."""
        if (self.uid, code) not in CONTROLS:
            CONTROLS[self.uid, code] = self.unconfined(code)
        return CONTROLS[self.uid, code]

    def close(self):
        self.process.communicate()
        ctypes.CDLL(None).shmctl(self.segment, 0, None)
        for listener in self.listeners.values():
            listener.close()
        shutil.rmtree(self.folder)


def bound(family, kind, address):
    listener = socket.socket(family, kind)
    listener.bind(address)
    return listener
