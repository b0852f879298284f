"""A script behaves as it would under `python script.py`."""

import subprocess

import pytest
from harness import python, without_syscalls

CLOSE_RANGE = 436
SCRIPTS = {
    "main": "import sys\nif __name__ == '__main__':\n"
    "    print(sys.argv, sys.modules['__main__'].__dict__ is globals())",
    "traceback": "def inner():\n    return 1 / 0\n\nprint('before')\ninner()",
    "chained traceback": "try:\n    {}['key']\nexcept KeyError as error:\n"
    "    raise ValueError('no') from error",
    "syntax error": "print('never')\nx = (1,",
    "indentation error": "if True:\nprint(1)",
    "exit code": "import sys\nprint('out')\nsys.exit(3)",
    "exit with zero": "print('a')\nexit()\nprint('b')",
    "exit with text": "raise SystemExit('bad input')",
    "exit code wraps": "raise SystemExit(-1)",
    "hard exit": "import os\nprint('out')\nos._exit(7)",
    "streams interleave": "import sys\nprint(1)\nprint(2, file=sys.stderr)\nprint(3)",
    "no final newline": "print('partial', end='')",
    "binary output": "import sys\nsys.stdout.buffer.write(b'caf\\xc3\\xa9 \\xff')",
    "unicode": "größe = '日本語'\nprint(größe, len(größe))",
    "atexit": "import atexit\natexit.register(print, 'last')\nprint('first')",
    "thread outlives main": "import threading, time\n"
    "threading.Thread(target=lambda: (time.sleep(0.05), print('late'))).start()",
    "daemon thread": "import threading, time\n"
    "threading.Thread(target=time.sleep, args=[99], daemon=True).start()\nprint(1)",
    "destructor": "word = 'gone'\nclass A:\n    def __del__(self):\n        print(word)\na = A()",
    "stdin is empty": "import sys\nprint(repr(sys.stdin.read()))\ninput()",
    "pickle": "import pickle, dataclasses\n@dataclasses.dataclass\nclass P:\n"
    "    x: int\nprint(pickle.loads(pickle.dumps(P(1))))",
    "own module": "open('helper.py', 'w').write('value = 5')\nimport helper\nprint(helper.value)",
    "own hook": "import sys\nsys.excepthook = lambda kind, *_: print('caught', kind.__name__)\n1 / 0",
    "warning": "import warnings\nwarnings.warn('careful')",
    "closed descriptors": "import os\nos.closerange(3, 100)\nprint('still here')\nraise SystemExit(4)",
    "alarm": "import signal, time\nsignal.signal(signal.SIGALRM, lambda *_: exit('rang'))\n"
    "signal.setitimer(signal.ITIMER_REAL, 0.01)\ntime.sleep(5)",
    "alarm that repeats": "import signal\nsignal.signal(signal.SIGALRM, lambda *_: None)\nsignal.alarm(9)\n"
    "signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)\nfor n in range(3):\n    print(n, signal.pause())\n"
    "signal.alarm(0)",
    "dates": "import datetime, time\nprint(datetime.datetime.strptime('Apr 9', '%b %d'), time.tzname)",
    "archives": "import os, shutil\nos.mkdir('in')\nopen('in/a', 'w').close()\n"
    "for kind in ('zip', 'gztar', 'bztar', 'xztar'):\n"
    "    shutil.unpack_archive(shutil.make_archive('packed', kind, 'in'), kind)\n"
    "    print(kind, os.listdir(kind))",
    "signal handlers": "import signal\nprint(signal.getsignal(signal.SIGCHLD), signal.set_wakeup_fd(-1))",
    "runaway recursion": "def down():\n    down()\n"
    "try:\n    down()\nexcept RecursionError:\n    print('deep')",
}


@pytest.fixture
def env(server):
    with server.client() as client:
        client.reset(task_id="exact-count-L3", seed=0, plain_names=True)
        yield client


@pytest.mark.parametrize("name", SCRIPTS)
def test_output_and_exit_code_equal_a_cold_interpreters(server, env, tmp_path, name):
    (tmp_path / "script.py").write_text(SCRIPTS[name])
    cold = subprocess.run(
        [server.home / "runtime/venv/bin/python", "-u", "script.py"],
        cwd=tmp_path,
        env={"LANG": "C.UTF-8", "TZ": "UTC"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    expected = cold.stdout.decode(errors="replace").replace(f"{tmp_path}/", "")
    if cold.returncode:
        expected += f"[exit code {cold.returncode}]"
    observation = env.step(python(SCRIPTS[name])).observation
    assert (observation["output"], observation["ok"]) == (expected, cold.returncode == 0)


def test_each_call_has_fresh_randomness_and_no_memory_of_the_last(env):
    code = (
        "import random, sys, uuid\nprint(random.random(), uuid.uuid4(), hasattr(sys, 'mark'))\nsys.mark = 1"
    )
    outputs = [env.step(python(code)).observation["output"].split() for _ in range(4)]
    numbers, ids, marks = map(set, zip(*outputs, strict=True))
    assert (len(numbers), len(ids), marks) == (4, 4, {"False"})


def test_an_unclosed_file_is_flushed_and_lasts_for_the_episode_only(env):
    env.step(python("def keep(): pass\nfile = open('notes', 'w')\nfile.write('kept')"))
    read = python("print(open('notes').read())")
    assert env.step(read).observation["output"] == "kept\n"
    env.reset(task_id="exact-count-L3", seed=0, plain_names=True)
    assert "FileNotFoundError" in env.step(read).observation["output"]


def test_the_workspaces_random_path_reads_as_a_dot(env):
    assert env.step(python("import os\nprint(os.path.abspath('a'))")).observation["output"] == "./a\n"


def test_its_folder_is_its_home_and_the_only_one_added_to_its_path(env):
    code = "import os, sys\nprint(os.environ['HOME'], os.environ['TMPDIR'], sys.path[0], '/' in sys.path)"
    for _ in range(3):
        assert env.step(python(code)).observation["output"] == ". . . False\n"


@pytest.mark.parametrize("missing", [[], [CLOSE_RANGE]], ids=["a new kernel", "no close_range"])
def test_it_holds_no_descriptor_but_its_streams_and_its_channel(start_server, missing):
    code = "import os\nprint([descriptor for descriptor in range(1024) if os.path.exists(descriptor)])"
    with start_server(preexec_fn=without_syscalls(missing)).client() as env:
        env.reset(task_id="exact-count-L3", seed=0, plain_names=True)
        for _ in range(3):
            assert env.step(python(code)).observation["output"] == "[0, 1, 2, 3]\n"


def test_a_crash_is_not_ok_and_keeps_what_was_printed(env):
    observation = env.step(python("import ctypes\nprint('before')\nctypes.string_at(0)")).observation
    assert (observation["output"], observation["ok"]) == ("before\n[killed by signal 11]", False)
