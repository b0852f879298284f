"""Nothing leaks."""

import itertools
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

from harness import children, eventually, find, python
from wire import END_EPISODE, stats

from drills.client import Clients, in_parallel
from drills.losses import query
from drills.plays import rehearse
from drills.stage import assert_no_orphan, serving

EPISODES_A_CONNECTION = 50
SHARES = {"nothing": 80, "new instance": 8, "script": 10, "packages": 2, "analysis": 0.005}
# An allocator keeps some of what the busiest moment took.
MEMORY_SLACK_MIB = 8
MEMORY = ("server MiB", "zygotes MiB")


def memory_mib(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def count_descriptors(pid):
    """By the folder's size, as only root may list it."""
    return Path(f"/proc/{pid}/fd").stat().st_size


def measure(server, rest_s):
    """Once the server has come to rest."""
    pid = server.process.pid

    def counts():
        return {
            "server descriptors": count_descriptors(pid),
            "zygote descriptors": sum(map(count_descriptors, children(pid))),
            "processes": len(server.descendants()),
            "temporary files": len(find(server.tmp_dir, "**/*")),
        }

    def settled():
        stats(server)
        before = counts()
        time.sleep(1)
        return counts() == before and before

    at_rest = eventually(settled)
    # Freed memory goes back only once the log's writer is idle, which a slow disk puts off.
    time.sleep(rest_s)
    memory = [memory_mib(pid), sum(map(memory_mib, children(pid)))]
    return at_rest | {name: round(mib, 1) for name, mib in zip(MEMORY, memory, strict=True)}


async def leaks(
    episodes=200_000, baseline=10_000, at_once=32, transcripts_mib=16, tasks_a_desk=99, slow=1, rest_s=5
):
    """Memory, descriptors, processes and temporary files end where they were at the baseline."""
    with serving("--max-transcripts-mib", transcripts_mib) as server:
        clients, chance, ran, rewards = Clients(server), random.Random(0), Counter(), Counter()
        plays = await rehearse(clients, tasks_a_desk, with_slow_desk=bool(slow))
        kinds = {kind: [play for play in plays if play.runs == kind] for kind in SHARES}
        kinds["new instance"] = [play for play in kinds["nothing"] if play.desk != "manager"]
        shares = [share * bool(kinds[kind]) for kind, share in SHARES.items()]

        async def use_connection(number):
            labels = {"run": "leaks", "group": str(number), "step": number}
            async with clients.session() as session:
                for kind in chance.choices(list(SHARES), shares, k=EPISODES_A_CONNECTION - 1):
                    play = chance.choice(kinds[kind])
                    if kind == "new instance":
                        await session.reset(play.task_id, chance.getrandbits(50), **labels)
                        rewards[(await session.ask("step", END_EPISODE))["reward"]] += 1
                    else:
                        rewards[await session.check(play, **labels)] += 1
                    ran[kind] += 1
                await session.reset("line-oee-L1", 0, **labels)
                session.send("step", python("import time\ntime.sleep(10)"))
                ran["left during a call"] += 1

        marks, figures = sorted({0, baseline, episodes, *range(0, episodes, 5 * baseline)}), {}
        for start, end in itertools.pairwise(marks):
            connections = range(start // EPISODES_A_CONNECTION, end // EPISODES_A_CONNECTION)
            await in_parallel(at_once, use_connection, connections)
            figures[end] = measure(server, rest_s)
            print(end, figures[end], file=sys.stderr)
        for name, early in figures[baseline].items():
            assert figures[episodes][name] <= early + MEMORY_SLACK_MIB * (name in MEMORY), (name, figures)
        assert_no_orphan(server)

        tasks = stats(server, run="leaks")["tasks"]
        totals = [sum(task[key] for task in tasks) for key in ("episodes", "solved", "abandoned")]
        assert totals == [rewards.total(), rewards[1], ran["left during a call"]]
        [(pruned,)] = query(server.data_dir, "SELECT sum(pruned) FROM episodes")
        sql = "SELECT total(length(CAST(ifnull(action, '') || ifnull(observation, '') AS BLOB))) FROM steps"
        [(kept_bytes,)] = query(server.data_dir, sql)
        assert pruned > 0 and 0.9 < kept_bytes / (transcripts_mib << 20) <= 1
        log_mib = sum(file.stat().st_size for file in server.data_dir.iterdir()) >> 20
        return {"after": figures, "episodes": ran, "pruned": pruned, "log MiB": log_mib}
