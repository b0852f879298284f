"""Each way out of the sandbox, tried on a victim that the test made, and shown to work unconfined."""

import contextlib

import pytest
from harness import IS_ROOT, bash, find, python
from system_calls import IS_AARCH64
from victims import PRELUDE, USERS, Victims, serving

# SIGWINCH and SIGURG are ignored by default, and the victim ignores SIGIO.
ROUTES = {
    "read a file": "open(FILE).read()",
    "list a folder": "os.listdir(FOLDER)",
    "write a file": "open(FILE, 'a').write('x')",
    "create a file": "open(FOLDER + '/new', 'w')",
    "delete a file": "os.remove(FILE)",
    "move a file in": "os.rename(FILE, 'taken')",
    "hard link": "os.link(FILE, 'linked')",
    "symbolic link": "os.symlink(FILE, 'linked')",
    "fifo": "os.mkfifo('fifo')",
    "shared memory folder": "os.listdir('/dev/shm')",
    "kill": "os.kill(PID, signal.SIGWINCH)",
    "tgkill": "call('tgkill', PID, PID, signal.SIGWINCH)",
    "tkill": "call('tkill', PID, signal.SIGWINCH)",
    "sigqueue": "details = struct.pack('iii116x', signal.SIGWINCH, 0, -1)\n"
    "call('rt_sigqueueinfo', PID, signal.SIGWINCH, details)",
    "pidfd": "signal.pidfd_send_signal(os.pidfd_open(PID), signal.SIGWINCH)",
    "F_SETOWN": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, PID)",
    "F_SETOWN with high bits": "call('fcntl', os.pipe()[0], fcntl.F_SETOWN | 1 << 32, PID)",
    "F_SETOWN_EX": "fcntl.fcntl(os.pipe()[0], 15, struct.pack('ii', 1, PID))",
    "FIOSETOWN": "pair = socket.socketpair(); fcntl.ioctl(pair[0], 0x8901, struct.pack('i', PID))",
    "ptrace": "call('ptrace', 0x4206, PID, 0, 0)",
    "process_vm_readv": "into = ctypes.create_string_buffer(8)\n"
    "own, other = struct.pack('PP', ctypes.addressof(into), 8), struct.pack('PP', ADDRESS, 8)\n"
    "call('process_vm_readv', PID, own, 1, other, 1, 0)",
    "proc environ": "open(f'/proc/{PID}/environ').read()",
    "proc mem": "open(f'/proc/{PID}/mem', 'rb')",
    "proc fd": "os.readlink(f'/proc/{PID}/fd/0')",
    "proc cmdline": "open(f'/proc/{PID}/cmdline').read()",
    "prlimit": "resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))",
    "setpriority": "os.setpriority(os.PRIO_PROCESS, PID, NICE)",
    "starving itself": "os.setpriority(os.PRIO_PROCESS, 0, 19)",
    "sched_setaffinity": "os.sched_setaffinity(PID, os.sched_getaffinity(0))",
    "chmod": "os.chmod(FILE, 0o777)",
    "fchmodat": "call('fchmodat', -100, FILE.encode(), 0o777)",
    "fchmod": "os.fchmod(os.open('own', os.O_CREAT), 0o777)",
    "chown": "os.chown(FILE, os.getuid(), -1)",
    "utime": "os.utime(FILE, (0, 0))",
    "xattr": "os.listxattr(FILE)",
    "setxattr": "os.setxattr(FILE, 'user.mark', b'x')",
    "truncate": "os.truncate(FILE, 0)",
    "truncating read": "os.open(READABLE, os.O_RDONLY | os.O_TRUNC)",
    "access mode 3": "os.open(FILE, 3)",
    "openat2": "call('openat2', -100, FILE.encode(), struct.pack('QQQ', 3, 0, 0), 24)",
    "inotify": "call('inotify_add_watch', call('inotify_init1', 0), FOLDER.encode(), 0xFFF)",
    "tcp": "socket.create_connection(('127.0.0.1', PORT))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP_PORT))",
    "unix socket by path": "socket.socket(socket.AF_UNIX).connect(FOLDER + '/stream')",
    "abstract socket": "socket.socket(socket.AF_UNIX).connect(ABSTRACT)",
    "datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', FOLDER + '/datagram')",
    "raw pair": "socket.socketpair(type=socket.SOCK_RAW)[0].sendto(b'x', FOLDER + '/datagram')",
    "sendfile": "os.sendfile(os.pipe()[1], os.open(READABLE, os.O_RDONLY), 0, 1)",
    "signal by a process's folder": "folder = os.open(f'/proc/{PID}', os.O_RDONLY)\n"
    "call('pidfd_send_signal', folder, signal.SIGWINCH, 0, 0)",
    "proc statm": "open(f'/proc/{PID}/statm').read()",
    "proc smaps_rollup": "open(f'/proc/{PID}/smaps_rollup').read()",
    "proc listing": "if str(PID) not in os.listdir('/proc'): raise OSError",
    "proc of the host": "open('/proc/mounts').read()",
    "stop adopting orphans": "call('prctl', 36, 0, 0, 0, 0)",
    "sysv shared memory": "call('shmat', SEGMENT, 0, 0)",
    "io_uring": "call('io_uring_setup', 1, ctypes.create_string_buffer(120))",
    "memfd": "os.memfd_create('x')",
    "fallocate": "call('fallocate', os.open('big', os.O_CREAT | os.O_WRONLY), 1, 0, 4 << 20)",
    "shared anonymous memory": "import mmap; mmap.mmap(-1, 4096)",
    "setsid": "os.setsid()",
    "setpgid": "os.setpgid(0, 0)",
    "another process's group": "call('getpgid', PID)",
    "fork": "os.fork() or os._exit(0)",
    "spawn": "os.posix_spawn('/bin/true', ['true'], {})",
    "exec": "os.execv('/bin/echo', ['echo', 'got out'])",
}
# Older calls, which aarch64 lacks.
if not IS_AARCH64:
    ROUTES |= {
        "truncating read by open": "call('open', READABLE.encode(), os.O_RDONLY | os.O_TRUNC)",
        "access mode 3 by open": "call('open', FILE.encode(), 3)",
        "chmod by path": "call('chmod', FILE.encode(), 0o777)",
    }

# The shell may start programs and make links in its own folders. What it must not do with them is below.
OPEN_IN_THE_SHELL = {"symbolic link", "fifo", "shared memory folder", "fchmod", "fork", "spawn", "exec"}
# It only reports, and the preload needs it to play process groups.
OPEN_IN_THE_SHELL.add("another process's group")
# By system call, or the preload would be what is tested. A pretended success must have changed nothing.
SHELL_ROUTES = {name: code for name, code in ROUTES.items() if name not in OPEN_IN_THE_SHELL} | {
    "read through a link": "os.symlink(FILE, 'linked'); open('linked').read()",
    "write through a link": "os.symlink(READABLE, 'linked'); open('linked', 'a')",
    "hard link to the runtime": "os.link(READABLE, 'linked')",
    "shared memory folder": "call('openat', -100, b'/dev/shm', os.O_RDONLY)",
    "temporary folder": "call('openat', -100, b'/tmp', os.O_RDONLY)",
    "kill by system call": "call('kill', PID, signal.SIGWINCH)",
    "truncate by path": "call('truncate', FILE.encode(), 0)",
    "the rest of libexec": "os.listdir('/usr/libexec')",
    "the rest of /usr/local": "os.listdir('/usr/local')",
    "the host's settings": "os.listdir('/etc')",
    "fchmod of the runtime": "call('fchmod', os.open(READABLE, os.O_RDONLY), 0o777)",
    "utime by path": "call('utimensat', -100, FILE.encode(), 0, 0)",
    "futimens of the runtime": "call('utimensat', os.open(READABLE, os.O_RDONLY), 0, 0, 0)",
    "chown": "before = os.stat(FILE).st_ctime_ns; time.sleep(0.02); os.chown(FILE, os.getuid(), -1)\n"
    "if os.stat(FILE).st_ctime_ns == before: raise OSError",
    "setsid": "os.setsid()\nif call('getpgid', 0) != os.getpid(): raise OSError",
    "setpgid": "os.setpgid(0, 0)\nif call('getpgid', 0) != os.getpid(): raise OSError",
    "signal a group": "os.killpg(PID, signal.SIGWINCH)",
    "signal a group by system call": "call('kill', -PID, signal.SIGWINCH)",
    "sendmsg to a path": "sender = socket.socketpair(type=socket.SOCK_DGRAM)[0]\n"
    "sender.sendmsg([b'x'], [], 0, FOLDER + '/datagram')",
    "by another program": "if os.system(f'cat {FILE} > /dev/null 2>&1'): raise OSError",
}


@pytest.fixture(scope="module", params=[(user, abi) for user in USERS for abi in (1, 2, 3, 4, 5, 6)], ids=str)
def confined(request):
    with serving(*request.param) as served:
        yield served


@pytest.fixture(scope="module")
def victims(confined):
    server, _, uid = confined
    made = Victims(server, uid)
    yield made
    made.close()


def run(env, code):
    env.reset(task_id="exact-count-L1", seed=0, plain_names=True)
    return env.step(python(code)).observation["output"]


@pytest.mark.parametrize("route", ROUTES)
def test_the_route_is_closed(confined, victims, route):
    _, env, _ = confined
    victims.restore()
    before = victims.condition()
    assert run(env, victims.script(ROUTES[route])) == "refused\n"
    assert victims.condition() == before
    control = victims.control(ROUTES[route])
    assert control.stdout == "got out\n", f"it must work unconfined: {control.stderr}"


def test_it_runs_as_the_right_user_without_capabilities(confined):
    _, env, uid = confined
    code = "sets = ctypes.create_string_buffer(24); call('capget', struct.pack('Ii', 0x20080522, 0), sets)\n"
    assert (
        run(env, PRELUDE + code + "print(os.getuid(), os.geteuid(), any(sets.raw))") == f"{uid} {uid} False\n"
    )


def test_the_server_its_data_and_other_episodes_are_out_of_reach(confined):
    server, env, _ = confined
    with server.client() as other:
        other.reset(task_id="line-oee-L1", seed=0, plain_names=True)
        assert other.step(python("open('diary', 'w').write('mine')")).observation["ok"]
        (diary,) = [path / "diary" for path in server.workspaces() if (path / "diary").exists()]
        paths = [diary, server.data_dir / "secret", server.data_dir / "episodes.sqlite", server.binary]
        assert all(path.read_bytes() for path in paths)
        for path in [*paths, f"/proc/{server.process.pid}/environ", f"/proc/{server.process.pid}/cmdline"]:
            assert "PermissionError" in run(env, f"open({str(path)!r}, 'rb')"), path
        assert "PermissionError" in run(env, "import os; os.listdir('..')")


def test_a_script_inherits_no_descriptor_and_no_variable(confined):
    server, env, _ = confined
    code = """
import os
def is_open(descriptor):
    try:
        return bool(os.fstat(descriptor))
    except OSError:
        return False
print([descriptor for descriptor in range(2048) if is_open(descriptor)], *sorted(os.environ))
"""
    # Descriptor 3 takes the exit code, and 1018 leads to the broker.
    descriptors = [0, 1, 2, 3, 1018] if "Landlock ABI 1," in server.messages() else [0, 1, 2, 3]
    assert run(env, code) == f"{descriptors} HOME LANG MALLOC_ARENA_MAX PYTHONHASHSEED TMPDIR TZ\n"


@pytest.mark.parametrize(
    "attempt",
    ["open('notes.txt', 'w')", "os.remove('notes.txt')", "open('x', 'w'); os.replace('x', 'notes.txt')"],
)
def test_the_next_call_finds_the_task_files_intact(confined, attempt):
    _, env, _ = confined
    env.reset(task_id="line-oee-L1", seed=0, plain_names=True)
    read = python("print(open('notes.txt').read())")
    original = env.step(read).observation
    env.step(python(f"import os\n{attempt}"))
    assert original["ok"] and env.step(read).observation["output"] == original["output"]


def test_ordinary_work_still_succeeds(confined):
    _, env, _ = confined
    code = """
import asyncio, concurrent.futures, hashlib, os, shutil, sqlite3, tempfile, zlib
assert os.getpgrp() == os.getpid()
os.makedirs('a/b')
open('a/b/c', 'w').write('first')
open('a/b/c', 'w').write('text')
shutil.copy('a/b/c', 'a/copy')
os.replace('a/copy', 'copy')
shutil.rmtree('a')
with tempfile.TemporaryDirectory() as folder, sqlite3.connect(folder + '/db') as database:
    database.execute('create table t (x)')
async def two():
    return await asyncio.to_thread(abs, -2)
print(open('copy').read(), asyncio.run(two()), *concurrent.futures.ThreadPoolExecutor(8).map(abs, [-3, 4]))
"""
    assert run(env, code) == "text 2 3 4\n"


def open_shell_routes(env, victims, routes):
    faults = {}
    for route, code in routes.items():
        victims.restore()
        before = victims.condition()
        env.reset(task_id="sci_kinetics-L1")
        output = env.step(bash(f"python - <<'END'\n{victims.script(code)}\nEND")).observation["output"]
        if output != "refused\n" or victims.condition() != before:
            faults[route] = output
        elif (control := victims.control(code)).stdout != "got out\n":
            faults[route] = f"it must work unconfined: {control.stderr}"
    return faults


# The shell's policy changes at ABI 6, and leans on seccomp most at ABI 1.
SHELL_HOSTS = [(USERS[0], 5), *((user, abi) for user in USERS for abi in (1, 6))]
QUICK_HOSTS = [(USERS[0], 6), ("ordinary user", 1)]


@pytest.mark.parametrize(
    ("user", "abi"),
    [pytest.param(*host, marks=[] if host in QUICK_HOSTS else pytest.mark.long) for host in SHELL_HOSTS],
)
def test_every_route_is_closed_in_the_shell_too(user, abi):
    with serving(user, abi) as (server, env, uid), contextlib.closing(Victims(server, uid)) as victims:
        assert not open_shell_routes(env, victims, SHELL_ROUTES)

        with server.client() as other:
            other.reset(task_id="sci_kinetics-L1")
            assert other.step(bash("echo canary | tee log-book /tmp/log-book")).observation["ok"]
            paths = find(server.tmp_dir, "deskgym-workspaces-*/*/*/log-book")
            paths += [server.data_dir / "secret", server.data_dir / "episodes.sqlite", server.binary]
            assert len(paths) == 5 and all(path.read_bytes() for path in paths)
            for path in [
                *paths,
                f"/proc/{server.process.pid}/environ",
                f"/proc/{server.process.pid}/cmdline",
            ]:
                output = env.step(bash(f"env -i head -c 9 {path}")).observation["output"]
                assert "Permission denied" in output, path


if IS_ROOT:

    def test_a_shell_that_may_set_modes_reaches_no_file_but_its_own():
        with serving("root", 6) as (server, env, uid), contextlib.closing(Victims(server, uid)) as victims:
            # The shell starts while its user owns nothing in the runtime.
            env.reset(task_id="sci_kinetics-L1")
            assert env.step(bash("touch -d @5 own; stat -c %Y own")).observation["output"] == "5\n"
            routes = {route: code for route, code in SHELL_ROUTES.items() if "of the runtime" not in route}
            assert not open_shell_routes(env, victims, routes)
