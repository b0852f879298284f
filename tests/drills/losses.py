"""Nothing is lost: not to a kill, a dead zygote or a full disk."""

import asyncio
import itertools
import os
import random
import shutil
import signal
import sqlite3
import tempfile
from contextlib import AsyncExitStack, closing, suppress

from harness import bash, children, eventually, find, python, show
from wire import END_EPISODE, stats

from drills.client import Clients, Refused, in_parallel, until
from drills.frames import CLOSED
from drills.plays import rehearse, without_packages
from drills.stage import assert_no_orphan, serving, small_disk

MAX_EPISODES_A_CLIENT = 100_000
HELD_SCRIPT = ("line-oee-L1", python("import time\nopen('held', 'w')\ntime.sleep(30)"))
HELD_COMMAND = ("sci_units-L1", bash("(setsid sleep 30 &); sleep 30 & touch held; wait"))


def query(data_dir, sql, *values):
    with closing(sqlite3.connect(f"file:{data_dir}/episodes.sqlite?mode=ro", uri=True)) as log:
        return log.execute(sql, values).fetchall()


def assert_log_is_sound(server, data_dir):
    counted = sum(task["episodes"] for task in stats(server)["tasks"])
    assert query(data_dir, "SELECT count(reward) FROM episodes") == [(counted,)]
    assert query(data_dir, "PRAGMA integrity_check") == [("ok",)]
    assert not list(data_dir.glob("*damaged*"))


async def play_until_killed(clients, plays, at_once, run, count, held):
    """Kills the server at the `count`th reward. Returns every reward received, by episode."""
    server, received, choose = clients.server, {}, random.Random(run).choice

    async def keep_playing(number, session):
        with suppress(*CLOSED):
            for turn in range(MAX_EPISODES_A_CLIENT):
                name = f"{number}-{turn}"
                received[name] = await session.check(choose(plays), run=run, episode_id=name)
                if len(received) == count:
                    server.process.kill()

    async with AsyncExitStack() as stack:
        sessions = [await stack.enter_async_context(clients.session()) for _ in range(at_once + len(held))]
        for task_id, action in held:
            holder = sessions.pop()
            await holder.reset(task_id, 0)
            holder.send("step", action)
        await until(lambda: len(find(server.tmp_dir, "**/held")) == len(held))
        await asyncio.gather(*map(keep_playing, range(at_once), sessions))
    assert len(received) >= count and server.stop(signal.SIGKILL) == -signal.SIGKILL
    return received


async def kills(times=100, at_once=32, most_rewards=300, shell_every=5, tasks_a_desk=6):
    """A killed server keeps every reward that it sent, and its successor starts clean."""
    # Small enough that kills fall on pruning too.
    with serving("--max-transcripts-mib", 1) as server:
        clients, counts, rewards = Clients(server), random.Random(0), 0
        plays = await rehearse(clients, tasks_a_desk)
        for number in range(times):
            # The shell takes a second to warm up.
            has_shell, run = number % shell_every == 0, f"kill-{number}"
            held = [HELD_COMMAND, HELD_SCRIPT] if has_shell else [HELD_SCRIPT]
            mix, count = plays if has_shell else without_packages(plays), counts.randint(1, most_rewards)
            received = await play_until_killed(clients, mix, at_once, run, count, held)
            assert server.workspaces()
            server.start()
            logged = query(server.data_dir, "SELECT episode_id, reward FROM episodes WHERE run = ?", run)
            assert not received.items() - set(logged), f"{run} lost rewards"
            assert query(server.data_dir, "SELECT id FROM episodes WHERE outcome IS NULL") == []
            assert_log_is_sound(server, server.data_dir)
            assert_no_orphan(server)
            eventually(lambda: len(list(server.tmp_dir.iterdir())) == 1 and not server.workspaces())
            rewards += len(received)
        outcomes = query(server.data_dir, "SELECT outcome, count(*) FROM episodes GROUP BY outcome")
        return {"kills": times, "rewards received": rewards, "logged": dict(outcomes)}


async def zygotes(times=20, at_once=16, episodes_between=60, tasks_a_desk=6):
    """Zygotes that are killed under load come back. An episode gets its usual reward, or is an error."""
    with serving() as server:
        clients, killed, lost = Clients(server), 0, 0
        plays = [play for play in await rehearse(clients, tasks_a_desk) if play.runs != "nothing"]
        choose = random.Random(0).choices

        async def check(numbered):
            nonlocal killed, lost
            number, play = numbered
            try:
                await clients.check(play)
            except Refused as refusal:
                assert "the zygote ended" in str(refusal)
                lost += 1
            if number == episodes_between // 4:
                for pid in children(server.process.pid):
                    os.kill(pid, signal.SIGKILL)
                    killed += 1

        for _ in range(times):
            await in_parallel(at_once, check, enumerate(choose(plays, k=episodes_between)))
        await in_parallel(at_once, clients.check, plays)
        assert_no_orphan(server)
        assert killed >= times and "the zygote ended with signal: 9" in server.messages()
        assert sum(task["errors"] for task in stats(server)["tasks"]) == lost
        return {
            "zygotes killed": killed,
            "episodes": times * episodes_between + len(plays),
            "lost as errors": lost,
            "refusals": clients.refusals,
        }


async def full_log(episodes=2000, at_once=32, tasks_a_desk=6):
    """With the log's disk full, episodes go on while the reserve lasts, and then wait. No reward is lost."""
    with (
        small_disk(128) as disk,
        tempfile.TemporaryDirectory() as bucket,
        serving("--deadline-s", 1, "--snapshot-dir", bucket, DESKGYM_DATA_DIR=disk.path) as server,
    ):
        clients, choose = Clients(server), random.Random(0).choice
        plays = without_packages(await rehearse(clients, tasks_a_desk))
        received, names = set(), map(str, itertools.count())

        async def play(_):
            name, chosen = next(names), choose(plays)
            received.add((name, await clients.check(chosen, episode_id=name), len(chosen.alone)))

        def assert_all_on_record():
            # A call that outlasts the deadline also logs its BUSY, which is no reply of the play.
            replies = "SELECT count(*) FROM steps WHERE episode = id AND error IS NULL"
            missing = received - set(
                query(disk.path, f"SELECT episode_id, reward, ({replies}) FROM episodes")
            )
            assert not missing, missing

        def fill():
            """The server must be at rest, or it could free some room again."""
            stats(server)
            eventually(lambda: find(bucket, "whole-*") and not find(disk.path, "*-scratch/*"))
            disk.fill()

        async def play_until_all_wait():
            """The reserve is taken away, as if it had been spent."""
            fill()
            os.truncate(disk.path / "episodes.sqlite-reserve", 0)
            disk.fill()
            clients.refusals.clear()
            wanted = (None for _ in range(MAX_EPISODES_A_CLIENT) if not clients.refusals["BUSY"])
            playing = asyncio.create_task(in_parallel(at_once, play, wanted))
            await until(lambda: playing.done() or clients.refusals["BUSY"] >= 2 * at_once)
            assert "Episodes wait until it can" in server.messages() and not playing.done()
            assert server.http.get("/ready").status_code == 503
            assert_all_on_record()
            return playing

        fill()
        await in_parallel(at_once, play, range(episodes))
        assert "disk is nearly full" in server.messages()
        for _ in range(2):
            server.stop(signal.SIGKILL)
            disk.fill()
            server.start()
            assert_all_on_record()
            await in_parallel(at_once, play, range(at_once))

        playing = await play_until_all_wait()
        disk.free()
        await playing
        assert_all_on_record()
        assert stats(server)["missed_episodes"] == 0
        await until(lambda: 'class="alert"' not in server.http.get("/web").text)

        playing = await play_until_all_wait()
        assert await asyncio.to_thread(server.stop) == 0
        with suppress(OSError, *CLOSED):
            await playing
        shutil.rmtree(disk.path, ignore_errors=True)
        server.start()
        assert_all_on_record()
        assert_log_is_sound(server, disk.path)
        return {"episodes from the reserve": episodes, "rewards received": len(received)}


async def full_workspaces(episodes=500, at_once=32, tasks_a_desk=6):
    """With the workspaces' disk full, calls that need it wait, with BUSY, and then get their usual reply."""
    with small_disk(64) as disk, serving("--deadline-s", 1, TMPDIR=disk.path) as server:
        clients = Clients(server)
        plays = await rehearse(clients, tasks_a_desk)
        write = show("sci_units-L1", 1)["reference"][0]
        path, text = write["args"]["path"], write["args"]["content"]
        grow = {"tool": "str_replace", "args": {"path": "notes", "old_str": "short", "new_str": "x" * 10**5}}
        # An episode's task, what it does while there is room, and what it then needs more room for.
        cases = [
            ("sci_units-L1", bash("true"), bash(f"cat > {path} <<'END'\n{text}END\necho written"), 1),
            ("sci_units-L1", bash("true"), write, 1),
            ("sci_units-L1", bash("echo short > notes"), grow, 0),
            ("line-oee-L1", python("pass"), python("open('notes', 'w').write('x' * 10**5)"), 0),
        ]

        def wait_for_old_workspaces():
            """Removing one would make room again. A warm interpreter's own folder holds no task file."""
            eventually(lambda: not find(disk.path, "**/*.csv") + find(disk.path, "**/*.py"))

        for task_id, before, writing, reward in cases:
            wait_for_old_workspaces()
            async with clients.session() as session:
                await session.reset(task_id, 1)
                calls_left = (await session.ask("step", before))["observation"]["calls_left"]
                disk.fill()
                with suppress(Refused):
                    raise AssertionError(
                        f"answered on a full disk: {await session.ask_once('step', writing)}"
                    )
                disk.free()
                observation = (await session.ask("step", writing))["observation"]
                assert (observation["ok"], observation["calls_left"]) == (True, calls_left - 1), observation
                assert (await session.ask("step", END_EPISODE))["reward"] == reward

        drawn = random.Random(0).choices(plays, k=episodes)
        without_code = [play for play in drawn if play.runs == "nothing"]
        wait_for_old_workspaces()
        disk.fill()
        await in_parallel(at_once, clients.check, without_code)
        clients.refusals.clear()
        async with asyncio.TaskGroup() as group:
            group.create_task(in_parallel(at_once, clients.check, drawn))
            await until(lambda: clients.refusals["BUSY"] > 2 * at_once)
            disk.free()
        return {"served while full": len(without_code), "episodes": episodes, "refusals": clients.refusals}
