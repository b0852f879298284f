"""Every reward stays on record: through locks, damage, rolling restarts, a clock that jumps and a stop."""

import asyncio
import itertools
import random
import shutil
import signal
import sqlite3
import tempfile
import time
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path

from clock import Clock
from harness import eventually, python, submit
from history import FILE_NAME, assert_totals_are_true, query, restart_wiped, right, write_lock
from wire import MIB, TASK, stats

from drills.client import Clients, Refused, until
from drills.frames import CLOSED
from drills.stage import serving

APPEND = python("open('marks', 'a').write('x'); print(open('marks').read())")
MAX_EPISODES_A_CLIENT = 1_000_000
DOCKER_GRACE_S = 10
SETUP_S = 1800
DAY_S = 86_400
PAGE = 4096


class Players:
    """Clients that keep playing, and note every reward that they receive."""

    def __init__(self, at_once):
        self.at_once, self.received, self.names = at_once, {}, itertools.count()

    async def play(self, session):
        number = next(self.names)
        await session.reset(TASK, 1, episode_id=str(number), run="drill")
        steps = 2 if number % 8 == 0 else 0
        for marks in range(1, steps + 1):
            assert (await session.ask("step", APPEND))["observation"]["output"] == "x" * marks + "\n"
        reward = (await session.ask("step", right() if number % 2 else submit(0)))["reward"]
        assert reward == number % 2
        self.received[str(number)] = reward, steps + 2

    @asynccontextmanager
    async def on(self, server):
        """They play until the block ends, or the server does."""
        is_over = False

        async def keep_playing():
            with suppress(Refused, *CLOSED):
                async with Clients(server).session() as session:
                    for _ in range(MAX_EPISODES_A_CLIENT):
                        if is_over:
                            return
                        await self.play(session)

        async with asyncio.TaskGroup() as group:
            for _ in range(self.at_once):
                group.create_task(keep_playing())
            yield
            is_over = True

    async def receive(self, count):
        wanted = len(self.received) + count
        await until(lambda: len(self.received) >= wanted)

    def lost(self, server):
        sql = "SELECT episode_id, reward, (SELECT count(*) FROM steps WHERE episode = id) FROM episodes "
        rows = query(server, sql + "WHERE run = 'drill'")
        logged = {name: (reward, steps) for name, reward, steps in rows}
        assert len(logged) == len(rows), "an episode is in the log twice"
        return self.received.items() - logged.items()

    def assert_all_on_record(self, server):
        assert stats(server)["missed_episodes"] == 0
        lost = self.lost(server)
        assert not lost, f"{len(lost)} are lost, such as {min(lost)}\n{server.messages()}"
        assert_totals_are_true(server)
        assert query(server, "PRAGMA integrity_check") == [("ok",)]


async def stop(server, how=signal.SIGTERM):
    """The clients go on meanwhile. Returns how long it took."""
    started = time.monotonic()
    status = await asyncio.to_thread(server.stop, how)
    assert status == (0 if how == signal.SIGTERM else -how), server.messages()
    return time.monotonic() - started


async def locked_log(times=12, seconds=6, at_once=32, episodes=200):
    """Another program holds the log's write lock, and now and then the server is killed meanwhile."""
    players = Players(at_once)
    with serving() as server:
        for number in range(times):
            is_killed = number % 2 == 1
            async with players.on(server):
                await players.receive(episodes)
                with write_lock(server):
                    await asyncio.sleep(seconds)
                    await players.receive(episodes)
                    if is_killed:
                        await stop(server, signal.SIGKILL)
                if not is_killed:
                    await players.receive(episodes)
            if is_killed:
                server.start()
            players.assert_all_on_record(server)
    return {"locks": times, "rewards received": len(players.received)}


async def damaged_log(times=20, at_once=32, episodes=300):
    """The log loses its header after a kill, or a third of its pages after a stop."""
    players, choose = Players(at_once), random.Random(0)
    with tempfile.TemporaryDirectory() as bucket, serving("--snapshot-dir", bucket) as server:
        for number in range(times):
            is_killed = number % 2 == 1
            async with players.on(server):
                await players.receive(episodes)
                await stop(server, signal.SIGKILL if is_killed else signal.SIGTERM)
            path = server.data_dir / FILE_NAME
            # SQLite would not notice damage to a page that the journal has a later version of.
            with closing(sqlite3.connect(path)) as log:
                log.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            pages = path.stat().st_size // PAGE
            with open(path, "r+b") as file:
                for page in [0] if is_killed else choose.sample(range(pages), pages // 3):
                    file.seek(page * PAGE)
                    file.write(choose.randbytes(PAGE))
            server.start()
            players.assert_all_on_record(server)
        damaged = len(list(server.data_dir.glob("*damaged*.sqlite")))
        assert damaged == times
        restart_wiped(server)
        players.assert_all_on_record(server)
    return {"logs damaged": times, "rewards received": len(players.received)}


async def rolling_restarts(times=20, at_once=16, episodes=300):
    """A second server starts on the same bucket under load, and then one of the two is stopped and wiped."""
    players = Players(at_once)
    with tempfile.TemporaryDirectory() as bucket, ExitStack() as servers:

        def start():
            return servers.enter_context(serving("--snapshot-dir", bucket, "--snapshot-s", 1))

        staying = start()
        for number in range(times):
            old = staying
            async with players.on(old):
                await players.receive(episodes)
                new = await asyncio.to_thread(start)
                async with players.on(new):
                    await players.receive(episodes)
                    leaving, staying = (new, old) if number % 2 else (old, new)
                    await stop(leaving)
                    shutil.rmtree(leaving.data_dir)
                    await players.receive(episodes)
            await until(lambda staying=staying: not players.lost(staying))
        restart_wiped(staying)
        # Another server's whole snapshot is merged after the start.
        await until(lambda: not players.lost(staying))
        players.assert_all_on_record(staying)
        files = len(list(Path(bucket).iterdir()))
    return {"restarts": times, "rewards received": len(players.received), "files in the bucket": files}


async def clock_jumps(times=40, at_once=32, episodes=200):
    """The wall clock jumps by up to a year, both ways, under load."""
    players, choose = Players(at_once), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        clock = Clock(Path(folder))
        with serving(
            "--snapshot-dir", Path(folder, "bucket"), "--snapshot-s", 1, **clock.environment
        ) as server:
            async with players.on(server):
                for number in range(times):
                    clock.set_ahead(choose.randint(1, 365) * DAY_S * (-1) ** number)
                    await players.receive(episodes)
            clock.set_ahead(0)
            restart_wiped(server)
            async with players.on(server):
                await players.receive(1)
            players.assert_all_on_record(server)
            assert query(server, "SELECT id FROM episodes WHERE ended_ms < started_ms") == []
            starts = [
                start / 1000 - time.time()
                for (start,) in query(server, "SELECT started_ms FROM episodes ORDER BY id")
            ]
            assert min(starts) < -DAY_S / 2 and max(starts) > DAY_S / 2 and -600 < starts[-1] <= 0
    return {"jumps": times, "rewards received": len(players.received)}


def enlarge(server, mib):
    """Adds copies of the first episode, of 16 KiB each, for the next start to count."""
    count = mib * 64
    with closing(sqlite3.connect(server.data_dir / FILE_NAME)) as log, log:
        log.executescript(f"""
            PRAGMA journal_mode = OFF;
            CREATE TEMP TABLE copies AS
            WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})
            SELECT episodes.* FROM n, episodes WHERE id = (SELECT min(id) FROM episodes WHERE reward NOTNULL);
            UPDATE copies SET id = rowid + (SELECT max(id) FROM episodes), uid = 'copy-' || rowid, run = NULL;
            INSERT INTO episodes SELECT * FROM copies;
            INSERT INTO steps (episode, number, started_ms, duration_us, observation)
            SELECT id, 0, started_ms, 1, json_quote(hex(randomblob(8000))) FROM copies;
            INSERT INTO uncounted SELECT id FROM copies;
        """)
    return count


async def large_stop(mib=2048, times=5, at_once=32, episodes=200):
    """SIGTERM comes under load, at each stage of a large log's whole snapshot. The disk is then wiped."""
    players, stops = Players(at_once), []
    with tempfile.TemporaryDirectory() as folder, serving() as server:
        bucket, plain = Path(folder), server.arguments

        async def start_whole_snapshot():
            """A start without the bucket makes the next start with it take one."""
            for server.arguments in plain, [*plain, "--snapshot-dir", folder]:
                server.stop()
                server.start()

        async with players.on(server):
            await players.receive(episodes)
        server.stop()
        copies = enlarge(server, mib)
        server.start()
        eventually(lambda: not query(server, "SELECT 1 FROM uncounted LIMIT 1"), SETUP_S)
        await start_whole_snapshot()
        started = time.monotonic()
        eventually(lambda: list(bucket.glob("whole-*")), SETUP_S)
        whole_s = time.monotonic() - started
        for number in range(times):
            await start_whole_snapshot()
            async with players.on(server):
                await asyncio.gather(asyncio.sleep(whole_s * number / times), players.receive(episodes))
                stops.append(await stop(server))
            assert stops[-1] < DOCKER_GRACE_S, stops
            assert "the last snapshot did not" not in server.messages(), (stops, server.messages())
        size = (server.data_dir / FILE_NAME).stat().st_size
        shutil.rmtree(server.data_dir)
        started = time.monotonic()
        server.start(SETUP_S)
        restore_s = time.monotonic() - started
        players.assert_all_on_record(server)
        assert query(server, "SELECT count(*) FROM episodes WHERE run IS NULL") == [(copies,)]
    return {
        "MiB of log": size // MIB,
        "seconds for a whole snapshot": round(whole_s, 1),
        "seconds for each stop": [round(seconds, 1) for seconds in stops],
        "seconds to restore": round(restore_s, 1),
        "rewards received": len(players.received),
    }
