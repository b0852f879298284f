"""The shell's commands with uutils, the coreutils of Ubuntu 26.04, in place of GNU's.

It needs root, and Debian's or Ubuntu's package rust-coreutils, 0.8 or later.
Only the test's own mounts change.

    .venv/bin/pytest tests/opt_in/test_uutils.py
"""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from drills import timers
from harness import Server, shared_runtime
from hosts import COMMANDS, confined, unconfined
from private_root import checked, enter_private_mounts, libc

PROGRAMS = Path("/usr/lib/cargo/bin/coreutils")


@pytest.fixture(scope="module")
def with_uutils(tmp_path_factory):
    """A preexec_fn after which /usr/bin has uutils."""
    folder = tmp_path_factory.mktemp("bin")
    folder.chmod(0o755)
    for program in PROGRAMS.iterdir():
        if program.name != "coreutils":
            (folder / program.name).symlink_to(program)

    def enter():
        enter_private_mounts()
        checked(libc.mount(b"overlay", b"/usr/bin", b"overlay", 0, f"lowerdir={folder}:/usr/bin".encode()))

    return enter


@pytest.fixture(scope="module", params=[1, 6])
def host(request, with_uutils):
    with closing(Server("--landlock-abi", request.param, preexec_fn=with_uutils)) as server:
        assert "uutils" in confined(server, "sort --version")[0]
        yield server


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[:50])
def test_a_command_behaves_as_it_does_unconfined(host, with_uutils, command):
    assert confined(host, command) == unconfined(command, shared_runtime(), with_uutils)


@pytest.mark.parametrize("timer", ["timeout", "sleep and kill"])
def test_a_timer_gives_its_whole_time_in_a_crowd(host, timer):
    command, crowd = timers.COMMANDS[timer].replace("SECONDS", "2"), 3 * len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(crowd) as pool:
        for output, exit_code in pool.map(lambda _: confined(host, command), range(crowd)):
            assert exit_code == 0 and 1.4 < float(output) < 2.6
