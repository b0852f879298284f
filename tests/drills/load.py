"""Load never changes a reward."""

import asyncio
import itertools
import random
import time
from collections import Counter

from harness import bash, python
from wire import END_EPISODE

from drills.client import Clients, in_parallel
from drills.plays import SLOW_DESK, rehearse
from drills.stage import serving, small_disk

# The quickest hostile client must outlast the drill.
MAX_HOSTILE_EPISODES = 20_000
HOLD = "python -c 'import time; held = b\"x\" * (450 << 20); time.sleep(30)'"
# Each would end by itself if no limit stopped it.
HOSTILE = [
    ("fork", bash("for i in $(seq 300); do /bin/true; done; for i in $(seq 80); do sleep 30 & done; wait")),
    ("fill", bash("for f in a /tmp/b c; do head -c 100M /dev/zero > $f; done")),
    ("spin", python("for _ in range(2 * 10**9): pass")),
    ("sleep", python("import time\ntime.sleep(30)")),
    ("allocate", python("held = [b'x' * (100 << 20) for _ in range(9)]")),
    ("spin", bash("for i in 1 2 3 4; do python -c 'for _ in range(10**9): pass' & done; wait")),
    ("allocate", bash(f"for i in 1 2 3 4; do {HOLD} & done; wait")),
    ("fill", python("for n in range(20):\n    open(str(n), 'wb').write(bytes(1 << 20))")),
    ("sleep", bash("sleep 60")),
]


def draw(plays, count):
    quick = [play for play in plays if play.desk != SLOW_DESK]
    return [quick[index % len(quick)] for index in range(count)]


async def misbehave(clients, kind, action, begun, stopped):
    async with clients.session() as session:
        for _ in range(MAX_HOSTILE_EPISODES):
            await session.reset("sci_units-L1" if action["tool"] == "bash" else "line-oee-L1", 0)
            begun.set()
            observation = (await session.ask("step", action))["observation"]
            assert not observation["ok"], f"no limit stopped {action}"
            stopped[kind] += 1
            assert (await session.ask("step", END_EPISODE))["reward"] == 0


def assert_log_agrees(server, run, rewards):
    stats = server.http.get("/api/stats", params={"run": run}).json()
    totals = [sum(task[key] for task in stats["tasks"]) for key in ("episodes", "solved", "errors")]
    assert (totals, stats["missed_episodes"]) == ([len(rewards), rewards.count(1), 0], 0)


async def load(episodes=2000, at_once=128, hostile=16, slow_episodes=18, tasks_a_desk=99):
    """Solver episodes beside hostile ones get the replies that they get alone."""
    with small_disk(3072) as disk, serving(TMPDIR=disk.path) as server:
        clients, stopped = Clients(server), Counter()
        plays = await rehearse(clients, tasks_a_desk, with_slow_desk=slow_episodes > 0)
        slow = itertools.cycle(play for play in plays if play.desk == SLOW_DESK)
        drawn = list(itertools.islice(slow, slow_episodes))
        drawn += draw(plays, episodes - len(drawn))
        random.Random(0).shuffle(drawn)
        async with asyncio.TaskGroup() as group:
            neighbours = []
            for kind, action in itertools.islice(itertools.cycle(HOSTILE), hostile):
                begun = asyncio.Event()
                neighbours.append(group.create_task(misbehave(clients, kind, action, begun, stopped)))
                await begun.wait()
            started = time.monotonic()
            rewards = await in_parallel(at_once, lambda play: clients.check(play, run="load"), drawn)
            assert all(neighbour.cancel() for neighbour in neighbours), "a hostile client ended early"
        assert_log_agrees(server, "load", rewards)
        return {
            "seconds": round(time.monotonic() - started),
            "distinct plays": len(plays),
            "episodes": Counter(play.desk for play in drawn),
            "ran": Counter(play.runs for play in drawn),
            "solved": rewards.count(1),
            "hostile calls stopped": stopped,
            "refusals": clients.refusals,
        }


async def overload(clients=512, sessions=64, sleepers=5, nap_s=14, deadline_s=55, tasks_a_desk=99):
    """Far past capacity, clients are refused and then get the replies that they get alone."""
    # One call at a time, so that each sleeper holds up all the rest.
    with serving("--max-sessions", sessions, "--max-calls", 1, "--deadline-s", deadline_s) as server:
        crowd = Clients(server)
        drawn = draw(await rehearse(crowd, tasks_a_desk), clients)

        async def nap(begun):
            async with crowd.session() as session:
                await session.reset("line-oee-L1", 0)
                begun.set()
                await session.ask("step", python(f"import time\ntime.sleep({nap_s})"))

        async with asyncio.TaskGroup() as group:
            for _ in range(sleepers):
                group.create_task(nap(begun := asyncio.Event()))
                await begun.wait()
            rewards = await in_parallel(clients, lambda play: crowd.check(play, run="overload"), drawn)
        assert crowd.refusals["CAPACITY_REACHED"], "the server was never full"
        assert crowd.refusals["BUSY"], "no call missed the deadline"
        assert_log_agrees(server, "overload", rewards)
        return {"episodes": len(rewards), "solved": rewards.count(1), "refusals": crowd.refusals}
