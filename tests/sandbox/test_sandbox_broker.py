"""The broker serves a call's own processes and files and no others, whatever the call sends it."""

import contextlib
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import ORDINARY_UID, as_user, bash, children, eventually, find, python
from hosts import TASK, confined
from victims import USERS, Victims, serving

# As `broker.h` has it, without the preload's care.
ASK = """
import errno, os, signal, socket, struct, time
LIST, READ, SIGNAL, RENAME, LINK, SET_MODE, SET_TIMES = range(7)
def packet(action, pid=0, number=0, first='', second=''):
    paths = first.encode(), second.encode()
    return struct.pack('Qiii4q4096s4096s', 1, action, pid, number, 5, 0, 5, 0, *paths)
def ask(*arguments, **named):
    os.write(1018, packet(*arguments, **named))
    reply = os.read(1018, 8192)
    if (result := struct.unpack_from('i', reply, 8)[0]) < 0:
        raise OSError(-result, 'refused')
    return reply[12:]
"""
# By system call, as the preload would show the alias.
REAL_HOME = """
path = ctypes.create_string_buffer(4096)
call('getcwd', path, 4096)
HOME = path.value.decode()
UP = HOME + '/..' * 12
open('own', 'w'); os.mkdir('sub')
"""
REFUSED = {
    "signal another process": "ask(SIGNAL, PID, signal.SIGWINCH)",
    "signal another group": "ask(SIGNAL, -PID, signal.SIGWINCH)",
    "read another process": "ask(READ, PID, first='statm')",
    "read another process through its own": "ask(READ, os.getpid(), first=f'../{PID}/statm')",
    "read a file through its own process": "ask(READ, os.getpid(), first='root' + FILE)",
    "read the host's mounts": "ask(READ, os.getpid(), first='mounts')",
    "list another process": "if PID not in memoryview(ask(LIST)).cast('i'): raise OSError",
    "move a file in": "ask(RENAME, first=FILE, second=HOME + '/taken')",
    "move a file out": "ask(RENAME, first=HOME + '/own', second=FILE)",
    "exchange with a file": "ask(RENAME, number=2, first=HOME + '/own', second=FILE)",
    "move by going up": "ask(RENAME, first=UP + FILE, second=HOME + '/taken')",
    "move from the root": "ask(RENAME, first=HOME + '/' + FILE, second=HOME + '/taken')",
    "move to a longer name": "ask(RENAME, first=HOME + '/own', second=HOME + '-other')",
    "move the workspace": "ask(RENAME, first=HOME, second=HOME + '/sub/taken')",
    "link a file": "ask(LINK, first=FILE, second=HOME + '/taken')",
    "link the runtime": "ask(LINK, first=READABLE, second=HOME + '/taken')",
    "set a mode": "ask(SET_MODE, number=0o777, first=READABLE)",
    "set a mode by going up": "ask(SET_MODE, number=0o777, first=UP + FILE)",
    "set the mode of the folder above": "ask(SET_MODE, number=0o711, first=HOME + '/..')",
    "set times": "ask(SET_TIMES, first=FILE)",
    "name its folders again": "os.write(1018, FOLDER.encode() + bytes(2)); os.read(1018, 8192)\n"
    "ask(RENAME, first=FILE, second=FOLDER + '/moved')",
    "an unknown action": "ask(99)",
}
REFUSED_IN_THE_SHELL = {
    "signal the zygote": "ask(SIGNAL, int(ask(READ, os.getpgrp(), first='stat').split()[3]), 0)",
    "move through a link": "os.symlink(FOLDER, 'way')\n"
    "ask(RENAME, first=HOME + '/way/file', second=HOME + '/taken')",
    "link through a link": "os.symlink(FILE, 'way')\n"
    "ask(LINK, 0, 0x400, HOME + '/way', HOME + '/sub/taken'); open('sub/taken').read()",
    "set a mode through a link": "os.symlink(FILE, 'way'); ask(SET_MODE, number=0o777, first=HOME + '/way')",
    "set times through a link": "os.symlink(FOLDER, 'way'); ask(SET_TIMES, first=HOME + '/way/file')",
}
MOVE_OWN = "ask(RENAME, first=HOME + '/own', second=HOME + '/sub/own'); os.stat('sub/own')"
ONLY_IN_THE_SHELL = [
    "ask(SIGNAL, os.getpid(), signal.SIGWINCH)",
    "ask(READ, os.getpid(), first='statm')",
    "assert os.getpid() in memoryview(ask(LIST)).cast('i')",
    "ask(LINK, first=HOME + '/own', second=HOME + '/sub/own'); assert os.stat('own').st_nlink == 2",
    "ask(SET_MODE, number=0o700, first=HOME + '/own'); assert os.stat('own').st_mode & 0o777 == 0o700",
    "ask(SET_TIMES, first=HOME + '/own'); assert os.stat('own').st_mtime == 5",
]


@pytest.fixture(scope="module", params=USERS)
def brokered(request):
    """At ABI 1 and with a file of its user's in the runtime, the shell's broker has every service."""
    with serving(request.param, 1) as (server, env, uid), contextlib.closing(Victims(server, uid)) as victims:
        victims.restore()
        yield server, env, victims


def attempt(brokered, code, in_shell):
    _, env, victims = brokered
    script = victims.script(ASK + REAL_HOME + code)
    if in_shell:
        env.reset(task_id=TASK)
    else:
        env.reset(task_id="exact-count-L1", seed=0, plain_names=True)
    before = victims.condition()
    output = env.step(bash(f"python - <<'END'\n{script}\nEND") if in_shell else python(script)).observation[
        "output"
    ]
    assert victims.condition() == before
    return output


def test_a_shell_is_served_for_what_is_its_own_and_refused_the_rest(brokered):
    for code in [MOVE_OWN, *ONLY_IN_THE_SHELL]:
        assert attempt(brokered, code, in_shell=True) == "got out\n", code
    for route, code in (REFUSED | REFUSED_IN_THE_SHELL).items():
        assert attempt(brokered, code, in_shell=True) == "refused\n", route


def test_a_script_may_only_move_its_own_files(brokered):
    assert attempt(brokered, MOVE_OWN, in_shell=False) == "got out\n"
    for code in [*ONLY_IN_THE_SHELL, *REFUSED.values()]:
        assert attempt(brokered, code, in_shell=False) == "refused\n", code


def test_a_scripts_failed_move_reads_the_same_with_a_broker(brokered, server):
    def output(env):
        env.reset(task_id="exact-count-L1", seed=0, plain_names=True)
        code = "import os; os.makedirs('a/full/x'); os.mkdir('b'); os.rename('b', 'a/full')"
        return env.step(python(code)).observation["output"]

    with server.client() as env:
        assert output(brokered[1]) == output(env) and "Directory not empty: 'b' -> 'a/full'" in output(env)


def test_the_new_sockets_and_ids_lead_nowhere(brokered):
    server, _, victims = brokered
    code = """
near, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
near.sendto(b'x', FOLDER + '/datagram'); assert far.recv(1) == b'x'
far.close(); near.sendto(b'x', FOLDER + '/datagram')"""
    assert attempt(brokered, code, in_shell=True) == "refused\n"
    victims.listeners["datagram"].setblocking(False)
    with pytest.raises(BlockingIOError):
        victims.listeners["datagram"].recv(1)
    for kind in "ug":
        change = f"os.setres{kind}id(-1, os.get{kind}id() + {{}}, -1)"
        assert attempt(brokered, change.format(0), in_shell=True) == "got out\n"
        assert attempt(brokered, change.format(1), in_shell=True) == "refused\n"
    settings = (
        "for name in gitconfig ssl/openssl.cnf; do cat /etc/$name 2> /dev/null; done; git config --list"
    )
    assert confined(server, settings) == ("", 0)


@pytest.mark.parametrize("abi", [4, 6])
def test_another_call_can_be_neither_signalled_nor_measured(start_server, abi):
    server = start_server("--landlock-abi", abi)
    probe = "kill -WINCH {0} 2>&1 | grep -c 'not permitted'; cat /proc/{0}/statm 2>&1 | grep -c denied"
    probe += "; ls /proc | grep -cx {0}"
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(confined, server, "echo $$ > pid; until [ -e over ]; do sleep 0.05; done")
        (path,) = eventually(lambda: [p for p in find(server.tmp_dir, "*/*/app/pid") if p.stat().st_size])
        found = confined(server, probe.format(int(path.read_text())))[0]
        path.with_name("over").touch()
        assert other.result() == ("", 0)
    assert (found, confined(server, probe.format("$$"))[0]) == ("1\n1\n0\n", "0\n0\n1\n")


STALL = f"""{ASK}
broker = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET, fileno=1018)
broker.settimeout(0.5)
try:
    for _ in range(100_000):
        socket.send_fds(broker, [packet(READ, os.getpid(), first='smaps_rollup')], [0, 1])
except TimeoutError:
    open('stalled', 'w').write(str(os.getpgrp()))
    time.sleep(30)
"""


def test_a_call_that_stalls_its_broker_holds_up_nobody_and_leaves_nothing(start_server):
    server = start_server("--landlock-abi", 4)
    (script_zygote,) = children(server.process.pid)
    kill = "sleep 30 & kill $!; wait $!; echo $?"
    assert confined(server, kill) == ("143\n", 0)
    (zygote,) = set(children(server.process.pid)) - {script_zygote}
    with server.client() as env, ThreadPoolExecutor(1) as pool:
        env.reset(task_id=TASK)
        stalling = pool.submit(env.step, bash(f"python - <<'END'\n{STALL}\nEND"))
        (path,) = eventually(lambda: [p for p in find(server.tmp_dir, "*/*/app/stalled") if p.stat().st_size])
        assert confined(server, kill) == ("143\n", 0) and not stalling.done()
        os.kill(int(path.read_text()), signal.SIGTERM)
        assert not stalling.result().observation["ok"]
    eventually(lambda: len(os.listdir(f"/proc/{zygote}/task")) == 1)


def test_many_processes_and_threads_each_get_their_own_answer(start_server):
    code = """
import concurrent.futures as futures, os
def is_own(_):
    return open("/proc/self/stat").read().split()[0] == str(os.getpid())
def in_threads(_):
    return all(futures.ThreadPoolExecutor(4).map(is_own, range(200)))
print(all(futures.ProcessPoolExecutor(4).map(in_threads, range(8))))"""
    assert confined(start_server("--landlock-abi", 4), f"python -c '{code}'") == ("True\n", 0)


def test_no_process_of_a_call_can_hide_from_the_server(start_server):
    server = start_server(uid=ORDINARY_UID)
    hide = "import ctypes, os; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)"
    hide += '; print(os.stat("/proc/self/fd").st_uid > 0)'
    control = subprocess.run(
        [server.home / "runtime/venv/bin/python", "-c", hide], capture_output=True, **as_user(ORDINARY_UID)
    )
    assert control.stdout == b"False\n"
    assert confined(server, f"python -c '{hide}'") == ("True\n", 0)
    with server.client() as env:
        env.reset(task_id="exact-count-L1", seed=0, plain_names=True)
        assert env.step(python(hide)).observation["output"] == "True\n"
    orphan = "pid=$(sleep 30 > /dev/null & echo $!); [ $(cut -d ' ' -f 4 /proc/$pid/stat) = $PPID ]"
    assert confined(server, orphan) == ("", 0)
