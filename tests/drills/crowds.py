"""Overload costs no throughput, and never holds up the sockets. A ratio of 0 is not checked."""

import asyncio
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack

from harness import bash, python, show
from wire import END_EPISODE, open_socket

from drills.client import Clients, in_parallel
from drills.stage import serving, small_disk
from drills.turns import CORES, SCRIPT_TASK, SHELL_TASK

NOTEBOOK_TASK, HEAVIEST_TASK = "pandas-memory-optimization-colab", "analyze-company-data"
WORK = "print(sum(n * n for n in range(300_000)))"
# Two notebooks a core, each with its workspace's limit, and four shared inputs.
RESERVED_MIB = 2 * CORES * 512 + 4 * 256


async def rate_of(clients, at_once, count, task_id, action, group_size):
    """Episodes a second, of one call and its grading. Without an `action`, that is the reference."""
    seeds = [] if action else range(count // group_size + 1)
    references = [show(task_id, seed)["reference"][0] for seed in seeds]

    async def play(number):
        async with clients.session() as session:
            seed = number // group_size
            await session.reset(task_id, seed)
            assert (await session.ask("step", action or references[seed]))["observation"]["ok"]
            reward = (await session.ask("step", END_EPISODE))["reward"]
            assert reward == 1 or task_id != NOTEBOOK_TASK

    started = time.monotonic()
    await in_parallel(at_once, play, range(count))
    return round(count / (time.monotonic() - started), 2)


async def throughput(calls=384, rounds=5, notebooks=16, crowd=64, least_percent=90):
    """Scripts, commands and notebook gradings, from one client a core up to far more than can be served."""
    kinds = {
        "scripts": (rounds, calls, SCRIPT_TASK, python(WORK)),
        "commands": (rounds, calls // 2, SHELL_TASK, bash(f"python -c '{WORK}' | tee -a out")),
        "notebooks": (1, notebooks, NOTEBOOK_TASK, None),
    }
    figures = {}
    with small_disk(16384) as disk, serving(TMPDIR=disk.path) as server:
        clients, most_mib = Clients(server), 0
        for kind, (turns, count, task_id, action) in kinds.items():
            await rate_of(clients, 1, 1, task_id, action, 1)
            crowds = sorted({min(clients_a_core * CORES, crowd) for clients_a_core in (1, 2, 8)} | {crowd})
            samples = {at_once: [] for at_once in crowds}
            # The crowds take turns, as a shared machine's speed drifts within seconds.
            for at_once in crowds * turns:
                playing = asyncio.create_task(
                    rate_of(clients, at_once, max(count, at_once), task_id, action, 8)
                )
                while not playing.done():
                    usage = os.statvfs(disk.path)
                    most_mib = max(most_mib, (usage.f_blocks - usage.f_bfree) * usage.f_frsize >> 20)
                    await asyncio.wait([playing], timeout=0.05)
                samples[at_once].append(await playing)
            rates = {at_once: round(statistics.harmonic_mean(samples[at_once]), 2) for at_once in crowds}
            overloaded = min(rate for at_once, rate in rates.items() if at_once >= min(8 * CORES, crowd))
            percent = round(100 * overloaded / max(rates.values()))
            figures[kind] = {"a second, by clients": rates, "percent of the best": percent}
        figures |= {"most disk MiB": most_mib, "reserved MiB": RESERVED_MIB, "refusals": clients.refusals}
        assert all(figures[kind]["percent of the best"] >= least_percent for kind in kinds), figures
        assert most_mib <= RESERVED_MIB, figures
        return figures


class Address:
    def __init__(self, url):
        self.url = url


def ping_p99_ms(url, is_done):
    """It has a process of its own, so that the crowd's client does not hold it up."""
    # A socket on each of the server's threads.
    sockets, times = [open_socket(Address(url)) for _ in range(CORES)], []
    while len(times) < 100 or not is_done.is_set():
        for socket in sockets:
            started = time.perf_counter()
            assert socket.ping().wait(60)
            times.append(1000 * (time.perf_counter() - started))
            time.sleep(0.002)
    return round(statistics.quantiles(times, n=100)[-1], 2), round(max(times), 2)


async def resets(count=512, idle_s=10, most_slowdown=10):
    """A ping's p99 while every one of a crowd resets the heaviest task with a seed of its own."""
    context = multiprocessing.get_context("fork")
    with serving() as server, context.Manager() as manager, ProcessPoolExecutor(1, context) as pinger:
        clients = Clients(server)

        async def pings_during(work):
            is_done = manager.Event()
            pinging = pinger.submit(ping_p99_ms, server.url, is_done)
            await work
            is_done.set()
            return await asyncio.wrap_future(pinging)

        async def reset_all(sessions, seed_of):
            started = time.monotonic()
            await asyncio.gather(*(it.reset(HEAVIEST_TASK, seed_of(n)) for n, it in enumerate(sessions)))
            return round(time.monotonic() - started, 2)

        async with clients.session() as first:
            await first.reset(HEAVIEST_TASK, count)
        idle, _ = await pings_during(asyncio.sleep(idle_s))
        async with AsyncExitStack() as stack:
            sessions = [await stack.enter_async_context(clients.session()) for _ in range(count)]
            distinct = asyncio.create_task(reset_all(sessions, lambda number: number))
            loaded, longest = await pings_during(distinct)
            in_groups = await reset_all(sessions, lambda number: 2 * count + number // 8)
        figures = {
            "ping p99 ms": {"idle": idle, "during the resets": loaded},
            "longest ping ms": longest,
            "seconds": {"all different": distinct.result(), "in groups of 8": in_groups},
        }
        assert not most_slowdown or loaded <= most_slowdown * idle, figures
        return figures
