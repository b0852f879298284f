"""A hub and its replicas are killed in turn, under a trainer whose groups are split between the replicas."""

import asyncio
import itertools
import random
import signal
import time
from collections import Counter, defaultdict
from contextlib import suppress

import httpx
from harness import submit, task_ids
from history import assert_totals_are_true, query
from wire import TASK, stats

from drills.client import Session, patience, until
from drills.fleet import AUTO, TOKEN, fleet, right_answer, unsent, until_sent
from drills.frames import CLOSED, connect
from drills.records import APPEND, stop

RUN = "drill"
HEADERS = {"X-Deskgym-Token": TOKEN}
GROUP_SIZE, SEEDS = 4, 2
# The agent's skill rises by a level every few groups, and then starts again, so that the level keeps moving.
GROUPS_A_LEVEL, TOP_SKILL = 4, 6
# A hub keeps 1,024.
ROUNDS_ASKED_AGAIN = 1000


class Trainer:
    """Plays groups and asks for weights, and notes all that it is told."""

    def __init__(self, replicas):
        self.replicas, self.is_over = replicas, False
        self.numbers = {AUTO: itertools.count(), TASK: itertools.count()}
        self.received, self.tries = {}, Counter()
        self.tasks_by_group, self.weights_by_round = defaultdict(set), defaultdict(set)

    async def attempt(self, replica, task_id, number, name):
        choose, seed, label = random.Random(name), number % SEEDS, f"{task_id}-{number}"
        step = {"step": number} if number % 3 else {}
        async with connect(replica.ws_url, HEADERS) as socket:
            session = Session(socket, Counter())
            first = await session.reset(task_id, seed, run=RUN, group=label, episode_id=name, **step)
            played = first["observation"]["task_id"]
            self.tasks_by_group[label].add(played)
            calls = [APPEND] if choose.random() < 1 / 8 else []
            skill = 1 + number / GROUPS_A_LEVEL % TOP_SKILL
            is_right = choose.random() < 1 / (1 + 4 ** (int(played.rpartition("-L")[2]) - skill))
            for action in (*calls, right_answer(played, seed) if is_right else submit(-1)):
                reward = (await session.ask("step", action))["reward"]
            assert reward == is_right
            self.received[name] = reward, len(calls) + 2

    async def rollout(self, task_id, number, rank):
        """A rollout whose replica has gone starts again on the next."""
        for tries, pause in enumerate(patience()):
            replica = self.replicas[(number + rank + tries) % len(self.replicas)]
            with suppress(*CLOSED):
                return await self.attempt(replica, task_id, number, f"{task_id}-{number}-{rank}-{tries}")
            self.tries["failed"] += 1
            await asyncio.sleep(pause)

    async def play(self, task_id):
        """Half of a group starts once the other half has ended, when the level may have moved."""
        while not self.is_over:
            number = next(self.numbers[task_id])
            for ranks in range(GROUP_SIZE // 2), range(GROUP_SIZE // 2, GROUP_SIZE):
                await asyncio.gather(*(self.rollout(task_id, number, rank) for rank in ranks))

    async def ask_weights(self, http, number, rank):
        question = {"run": RUN, "round": number, "levels": "auto"}
        for tries, pause in enumerate(patience()):
            replica = self.replicas[(rank + tries) % len(self.replicas)]
            with suppress(httpx.TransportError):
                reply = await http.get(f"{replica.url}/api/weights", params=question)
                if reply.status_code != 503:
                    self.weights_by_round[number].add(reply.raise_for_status().text)
                    self.tries["weights"] += 1
                    return
            await asyncio.sleep(pause)

    async def weigh(self):
        """Each rank asks its own replica, and so does a late rank about an earlier round."""
        ranks, choose = range(len(self.replicas)), random.Random(0)
        async with httpx.AsyncClient(headers=HEADERS, timeout=90) as http:
            for number in itertools.count():
                await asyncio.gather(*(self.ask_weights(http, number, rank) for rank in ranks))
                earlier = choose.randint(max(0, number - ROUNDS_ASKED_AGAIN), number)
                await self.ask_weights(http, earlier, number)
                if self.is_over:
                    return
                await asyncio.sleep(0.1)

    async def receive(self, count):
        wanted = len(self.received) + count
        await until(lambda: len(self.received) >= wanted)

    async def begin_round(self):
        rounds = len(self.weights_by_round)
        await until(lambda: len(self.weights_by_round) > rounds)


def assert_each_episode_is_there_once(trainer, hub):
    sql = "SELECT episode_id, outcome, reward, (SELECT count(*) FROM steps WHERE episode = id) FROM episodes"
    rows = query(hub, sql)
    logged = {name: (reward, steps) for name, _, reward, steps in rows}
    assert len(logged) == len(rows), "an episode is on the hub twice"
    lost = trainer.received.items() - logged.items()
    assert not lost, f"{len(lost)} are lost, such as {min(lost)}"
    assert sorted(rows) == sorted(row for replica in trainer.replicas for row in query(replica, sql))


def assert_groups_are_whole(trainer, hub):
    assert not {label: tasks for label, tasks in trainer.tasks_by_group.items() if len(tasks) > 1}
    logged = query(hub, "SELECT group_label, task_id FROM episodes GROUP BY 1, 2, group_id")
    assert sorted(logged) == sorted((label, *tasks) for label, tasks in trainer.tasks_by_group.items())


def assert_figures_are_a_plain_count(hub):
    plain = """SELECT task_id, sum(episodes), sum(solved), count(*), sum(solved BETWEEN 1 AND episodes - 1)
               FROM (SELECT task_id, count(reward) AS episodes, sum(reward = 1) AS solved
                     FROM episodes GROUP BY group_label) GROUP BY 1"""
    names = "task_id", "episodes", "solved", "groups", "mixed_groups"
    figures = [tuple(task[name] for name in names) for task in stats(hub, run=RUN)["tasks"]]
    assert sorted(figures) == query(hub, plain)
    assert_totals_are_true(hub)


async def hub_and_replicas(times=5, replicas=3, at_once=16, episodes=400):
    """A hub and each of its replicas are killed in turn, under groups that are split between the replicas."""
    for task_id in task_ids(levels="1-10"):
        if task_id.startswith(AUTO.removesuffix("auto")):
            for seed in range(SEEDS):
                right_answer(task_id, seed)
    with fleet(replicas) as (hub, servers):
        trainer, most_unsent, started = Trainer(servers), 0, time.monotonic()
        async with asyncio.TaskGroup() as group:
            group.create_task(trainer.weigh())
            for task_id in [AUTO, TASK] * (at_once // 2):
                group.create_task(trainer.play(task_id))
            for victim in [hub, *servers] * times:
                await asyncio.gather(trainer.receive(episodes), trainer.begin_round())
                await stop(victim, signal.SIGKILL)
                await trainer.receive(episodes)
                if victim is hub:
                    most_unsent = max(most_unsent, await asyncio.to_thread(sum, map(unsent, servers)))
                await asyncio.to_thread(victim.start)
            await trainer.receive(episodes)
            trainer.is_over = True
        seconds = time.monotonic() - started
        until_sent(*servers, seconds=600)

        assert_each_episode_is_there_once(trainer, hub)
        assert_groups_are_whole(trainer, hub)
        assert_figures_are_a_plain_count(hub)
        assert [number for number, told in trainer.weights_by_round.items() if len(told) > 1] == []
        for server in hub, *servers:
            assert stats(server)["missed_episodes"] == 0
            assert query(server, "PRAGMA integrity_check") == [("ok",)]
        # Agreement would prove nothing if levels and weights had never moved.
        levels = set().union(*trainer.tasks_by_group.values())
        weights = set().union(*trainer.weights_by_round.values())
        assert len(levels) > 1 and len(weights) > 1 and most_unsent > 0
        ((on_hub, abandoned),) = query(hub, "SELECT count(*), sum(outcome = 'abandoned') FROM episodes")
    return {
        "kills": times * (replicas + 1),
        "seconds of play": round(seconds),
        "rewards received": len(trainer.received),
        "episodes on the hub": on_hub,
        "of those, abandoned": abandoned,
        "attempts that met a dead replica": trainer.tries["failed"],
        "most episodes waiting for the hub": most_unsent,
        "groups": len(trainer.tasks_by_group),
        "groups of -Lauto": next(trainer.numbers[AUTO]),
        "levels played": len(levels),
        "rounds of weights": len(trainer.weights_by_round),
        "replies with weights": trainer.tries["weights"],
        "different weights": len(weights),
    }
