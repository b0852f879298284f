"""Calls keep within the machine's memory and disk, and one that the machine fails is never scored."""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from harness import bash, find
from wire import ended

from drills.client import Clients, Refused, in_parallel, until
from drills.load import assert_log_agrees
from drills.stage import memory_group, serving, small_disk
from drills.turns import SHELL_TASK, append_right_rows, call_once

WAIT_FOR_TEST = "touch /tmp/waiting; while [ -e /tmp/waiting ]; do sleep 0.02; done"


def hold(mib, then):
    return f"python -c 'import os, time; held = b\"x\" * ({mib} << 20); {then}'"


def sleeps_on(fifo, pid):
    """Whether that process reads the FIFO, and its whole call is asleep."""
    group, states = os.getpgid(pid), set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, its_group, *_ = stat.read_text().rpartition(")")[2].split()
            if int(its_group) == group:
                states.add(state)
    return fifo.samefile(f"/proc/{pid}/fd/0") and states == {"S"}


async def assert_lost(server, call, run, cause):
    try:
        observation, reward = await call
    except Refused as refusal:
        assert cause in str(refusal)
    else:
        raise AssertionError(f"it was scored {reward}: {observation}")
    row = ended(server, run)
    assert (row["outcome"], row["reward"]) == ("error", None)


async def memory(commands=16, each_mib=200, large_commands=4, hold_s=3):
    """In a nested 2 GiB control group, commands that together want more all score 1."""
    with memory_group(2048) as enter, serving(preexec_fn=enter) as server:
        clients, started = Clients(server), time.monotonic()

        async def play(mib):
            command = f"{hold(mib, f'time.sleep({hold_s})')} && {append_right_rows()}"
            observation, reward = await call_once(clients, SHELL_TASK, bash(command), run="memory")
            assert reward == 1, observation
            return reward

        sizes = [each_mib] * commands + [1300] * large_commands
        rewards = await in_parallel(len(sizes), play, sizes)
        assert_log_agrees(server, "memory", rewards)
        seconds = round(time.monotonic() - started)

        # The limit must come before the kernel does, or an agent could turn a failure into an error.
        greedy = [
            "python -c 'import numpy; numpy.ones(3000 << 17)'",
            f"for i in 1 2 3 4; do {hold(900, 'time.sleep(30)')} & done; wait",
        ]
        for command in greedy * large_commands:
            observation, _ = await call_once(clients, SHELL_TASK, bash(command))
            assert "more than 1536 MiB of memory" in observation["output"], observation

        # Another program in the group takes the memory, and the kernel kills the command.
        waiting = hold(900, f'os.system("{WAIT_FOR_TEST}")')
        call = call_once(clients, SHELL_TASK, bash(f"{waiting} && {append_right_rows()}"), run="killed")
        call = asyncio.create_task(call)
        await until(lambda: find(server.tmp_dir, "**/waiting"))
        subprocess.run([sys.executable, "-c", 'b"x" * (1300 << 20)'], preexec_fn=enter, check=True)
        await assert_lost(server, call, "killed", "ran out of memory")
        return {"solved": len(rewards), "seconds": seconds, "refusals": clients.refusals}


async def disk(commands=16, each_mib=200):
    """On a 600 MiB disk, commands that together write more all score 1. A full disk is never a score."""
    with small_disk(600) as small, serving(TMPDIR=small.path) as server:
        clients, least_free = Clients(server), []

        async def play(_):
            command = (
                f"head -c {each_mib}M /dev/zero > /tmp/a && sleep 0.3 && rm /tmp/a && {append_right_rows()}"
            )
            observation, reward = await call_once(clients, SHELL_TASK, bash(command), run="disk")
            assert reward == 1, observation
            return reward

        playing = asyncio.create_task(in_parallel(commands, play, range(commands)))
        while not playing.done():
            least_free.append(os.statvfs(small.path).f_bavail * 4096 >> 20)
            await asyncio.sleep(0.005)
        assert_log_agrees(server, "disk", await playing)

        # The disk is full only in the middle of both calls. One writes then, silently, and one sleeps.
        write = f"{WAIT_FOR_TEST}; {{ {append_right_rows()} }} 2> /dev/null; sleep 1"
        writer = asyncio.create_task(call_once(clients, SHELL_TASK, bash(write), run="writer"))
        await until(lambda: find(small.path, "**/waiting"))
        sleep = f"echo $$ > /tmp/pid; mkfifo /tmp/bell; read < /tmp/bell; {append_right_rows()}"
        sleeper = asyncio.create_task(call_once(clients, SHELL_TASK, bash(sleep)))
        await until(lambda: find(small.path, "**/bell"))
        (bell,) = find(small.path, "**/bell")
        with open(bell, "w"):
            # On a busy machine the call may wait long for a core. The server must then see it at rest.
            await until(lambda: sleeps_on(bell, int(bell.with_name("pid").read_text())))
            await asyncio.sleep(0.5)
            small.fill()
            find(small.path, "**/waiting")[0].unlink()
            await asyncio.sleep(0.3)
            small.free()
            await assert_lost(server, writer, "writer", "ran out of room")
        assert (await sleeper)[1] == 1
        return {"solved": commands, "least free MiB": min(least_free), "refusals": clients.refusals}
