"""Every call takes effect once and gets its turn, whatever its neighbours do."""

import asyncio
import os
import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from math import ceil

from harness import bash, find, python, show, submit
from scrape import samples, total
from wire import END_EPISODE

from deskgym_env import ShellTools
from drills.client import Clients, in_parallel, until
from drills.load import assert_log_agrees
from drills.stage import memory_group, serving

CORES = len(os.sched_getaffinity(0))
SHELL_TASK, SCRIPT_TASK = "sci_stoich-L1", "line-oee-L1"
SHORT_CALLS = {
    "script": (SCRIPT_TASK, python("print(sum(range(1000)))")),
    "command": (SHELL_TASK, bash("python -c 'import pandas; print(1)'")),
}


def append_right_rows():
    """A command that solves `SHELL_TASK` at seed 1 if it runs once, and fails it if it runs twice."""
    right = show(SHELL_TASK, 1)["reference"][0]["args"]
    return f"cat >> {right['path']} <<E\n{right['content']}E\n"


async def call_once(clients, task_id, action, **labels):
    """The call's observation, and the episode's reward."""
    async with clients.session() as session:
        await session.reset(task_id, 1, **labels)
        observation = (await session.ask("step", action))["observation"]
        return observation, (await session.ask("step", END_EPISODE))["reward"]


async def resends(rollouts=64, nap_s=20, max_calls=16, deadline_s=55):
    """Rollouts whose commands append to a file all score 1, although many are sent again after BUSY."""
    command = f"{append_right_rows()}sleep {nap_s}"
    with serving("--max-calls", max_calls, "--deadline-s", deadline_s) as server:

        def roll_out(_):
            with ShellTools(server.url, run="resends") as tools:
                tools.reset(task_id=SHELL_TASK, seed=1)
                asyncio.run(tools.bash(command))
                asyncio.run(tools.submit())
                return tools.get_reward()

        await call_once(Clients(server), SHELL_TASK, bash("true"))
        before = total(samples(server), "busy_replies_total")
        with ThreadPoolExecutor(rollouts) as pool:
            rewards = list(pool.map(roll_out, range(rollouts)))
        busy = total(samples(server), "busy_replies_total") - before
        assert rewards == [1] * rollouts and busy > 0
        assert_log_agrees(server, "resends", rewards)
        return {"solved": rewards.count(1), "BUSY": busy}


async def time_short_calls(clients, goes_on):
    """The median milliseconds of each kind, with a rest before each call."""
    times = {kind: [] for kind in SHORT_CALLS}
    async with clients.session() as session:
        while goes_on(len(times["command"])):
            for kind, (task_id, action) in SHORT_CALLS.items():
                await session.reset(task_id, 1)
                await asyncio.sleep(0.05)
                started = time.perf_counter()
                assert (await session.ask("step", action))["observation"]["ok"]
                times[kind].append(1000 * (time.perf_counter() - started))
    return {kind: round(statistics.median(all_times), 2) for kind, all_times in times.items()}


async def loops(a_core=4, memory_mib=16384, speedup=1, most_slowdown=5, idle_calls=100):
    """Endless loops each get their time limit, in turn, and short calls pass them. 0 checks no slowdown."""
    endless = {
        "commands": (SHELL_TASK, bash("python -c 'while True: pass'"), f"more than {ceil(40 / speedup)} s]"),
        "scripts": (SCRIPT_TASK, python("while True: pass"), f"more than {ceil(8 / speedup)} s of CPU time]"),
    }
    with memory_group(memory_mib) as enter, serving("--speedup", speedup, preexec_fn=enter) as server:
        clients = Clients(server)
        idle = await time_short_calls(clients, lambda count: count < idle_calls)
        figures = {"idle ms": idle}
        for name, (task_id, action, limit) in endless.items():
            started = time.monotonic()

            async def spin(task_id=task_id, action=action, limit=limit, started=started):
                observation, reward = await call_once(clients, task_id, action)
                assert observation["output"].endswith(limit) and reward == 0, observation
                return round(time.monotonic() - started)

            spinning = [asyncio.create_task(spin()) for _ in range(a_core * CORES)]

            def are_cores_taken(count, spinning=spinning):
                return count == 0 or sum(not task.done() for task in spinning) >= CORES

            beside = await time_short_calls(clients, are_cores_taken)
            ended_at = sorted(await asyncio.gather(*spinning))
            slowdowns = {kind: round(beside[kind] / idle[kind], 1) for kind in idle}
            figures[f"beside {name}"] = {"ms": beside, "slowdown": slowdowns, "loops ended at s": ended_at}
            if most_slowdown:
                assert max(slowdowns.values()) <= most_slowdown, figures
                assert ended_at[0] < 0.7 * ended_at[-1], f"they did not take turns: {figures}"
        return figures | {"refusals": clients.refusals}


async def neighbours(crowd=3, speedup=1):
    """Commands just inside and outside the time limit get the same verdicts alone and in a crowd."""

    def spin(share_of_limit):
        seconds = share_of_limit * ceil(40 / speedup)
        return f"python -c 'import time\nwhile time.process_time() < {seconds}: pass'"

    verdicts = {
        f"{spin(0.575)} & {spin(0.575)}; wait": True,
        f"{spin(0.45)}; {spin(0.45)}": True,
        f"{spin(0.55)}; {spin(0.55)}": False,
    }
    with serving("--speedup", speedup) as server:
        clients = Clients(server)

        async def check(command):
            observation, reward = await call_once(
                clients, SHELL_TASK, bash(f"{command}; {append_right_rows()}")
            )
            assert (observation["ok"], reward) == (verdicts[command],) * 2, (command, observation)

        await in_parallel(1, check, verdicts)
        await in_parallel(crowd * len(verdicts), check, list(verdicts) * crowd)
        return {"commands": (1 + crowd) * len(verdicts), "refusals": clients.refusals}


async def stall(gradings=10, stall_s=16, speedup=1):
    """Right answers score 1 although the server is stopped for longer than their limit on time."""
    source = show("module-repair-L1", 1)["reference"][0]["args"]["answer"]
    answer = submit(f"import time\nopen('grading', 'w').close()\ntime.sleep(1)\n{source}")
    with serving("--speedup", speedup) as server:
        clients = Clients(server)

        async def grade():
            async with clients.session() as session:
                await session.reset("module-repair-L1", 1)
                return (await session.ask("step", answer))["reward"]

        graded = [asyncio.create_task(grade()) for _ in range(gradings)]
        await until(lambda: len(find(server.tmp_dir, "**/grading")) == gradings or graded[0].done())
        server.process.send_signal(signal.SIGSTOP)
        try:
            stalled = sum(not task.done() for task in graded)
            await asyncio.sleep(stall_s)
        finally:
            server.process.send_signal(signal.SIGCONT)
        assert await asyncio.gather(*graded) == [1] * gradings and stalled
        return {"gradings stalled": stalled, "solved": gradings}
