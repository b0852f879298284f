"""Strangers take nothing from the owner, and clients that share a session get no wrong grade."""

import asyncio
import json
import time
from collections import Counter
from contextlib import closing, suppress
from http.client import HTTPConnection

import httpx
from harness import python, show
from wire import PROXIED, RESET, TASK

from drills.client import Refused, Session, in_parallel, until
from drills.frames import CLOSED, connect
from drills.stage import serving

RUN = "training"
# Not idempotent: its output says how often it has run in the episode.
COUNT = python("open('count', 'a').write('x')\nprint(len(open('count').read()))")
NAP = python("import time\ntime.sleep(0.2)")
NEW = {"X-Session-Id": "new"}
# Each stranger's loop ends by itself, long after the drill.
MAX_TRIES = 1_000_000


async def post(server, path, body, headers):
    """The reply's body, and the header that names its session. httpx would take more of the cores than the
    server does."""

    def send():
        with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=90)) as connection:
            connection.request("POST", path, json.dumps(body).encode(), headers | {"Connection": "close"})
            reply = connection.getresponse()
            return json.load(reply), {"X-Session-Id": reply.getheader("X-Session-Id")}

    return await asyncio.to_thread(send)


async def flood(sessions=16_384, intruders=8):
    """Strangers fill the server and keep at it. The owner gets half of it, and every reward."""
    with serving("--max-sessions", sessions) as server:
        answers, seen = {seed: show(TASK, seed)["reference"][0] for seed in (1, 2)}, Counter()

        async def intrude_once(**labels):
            reply, _ = await post(server, "/reset", RESET | labels, NEW | PROXIED)
            return reply.get("code", "session taken")

        async def intrude():
            for _ in range(MAX_TRIES):
                seen[await intrude_once()] += 1
                assert await intrude_once(run=RUN) != "session taken"
                with suppress(Refused, *CLOSED):
                    async with connect(server.ws_url, PROXIED) as socket:
                        session = Session(socket, seen)
                        await session.reset(TASK, 1)
                        await session.ask("step", NAP)
                await asyncio.sleep(0.1)

        async def begin(number):
            seed = 1 + number % 2
            reply, session = await post(server, "/reset", RESET | {"run": RUN, "seed": seed}, NEW)
            assert "observation" in reply, reply
            return seed, session

        async def finish(episode):
            seed, session = episode
            counted, _ = await post(server, "/step", {"action": COUNT}, session)
            assert counted["observation"]["output"].strip() == "1"
            last, _ = await post(server, "/step", {"action": answers[seed]}, session)
            return last["reward"]

        await finish(await begin(0))
        assert set(await in_parallel(8, lambda _: intrude_once(), range(sessions - 1))) == {"session taken"}
        started = time.monotonic()
        async with asyncio.TaskGroup() as group:
            intruding = [group.create_task(intrude()) for _ in range(intruders)]
            await until(lambda: seen.total() >= intruders)
            episodes = await in_parallel(8, begin, range(sessions // 2))
            rewards = await in_parallel(8, finish, episodes)
            assert all(task.cancel() for task in intruding), "a stranger ended early"
        assert rewards == [1] * (sessions // 2)
        [logged] = server.http.get("/api/stats", params={"run": RUN}).json()["tasks"]
        assert [logged[key] for key in ("episodes", "solved", "abandoned")] == [len(rewards) + 1] * 2 + [0]
        return {"seconds": round(time.monotonic() - started), "owner solved": len(rewards), "strangers": seen}


async def sharing(clients=32, episodes=25):
    """HTTP clients that name no session get their own reward by their cookie, and without one no grade."""
    with serving() as server:
        answers, results = [show(TASK, seed)["reference"][0] for seed in range(2 * clients)], Counter()
        everyone = asyncio.Barrier(2 * clients)

        async def work(seed):
            kind = "with cookies" if seed % 2 else "without"
            async with httpx.AsyncClient(base_url=server.url, timeout=90) as http:

                async def send(path, body):
                    if kind == "without":
                        http.cookies.clear()
                    return await http.post(path, json=body)

                for _ in range(episodes):
                    await everyone.wait()
                    (await send("/reset", RESET | {"seed": seed, "run": kind})).raise_for_status()
                    await everyone.wait()
                    counted, last = [await send("/step", {"action": step}) for step in (COUNT, answers[seed])]
                    if kind == "without":
                        assert (counted.status_code, last.status_code) == (409, 409)
                    else:
                        assert counted.json()["observation"]["output"].strip() == "1"
                    results[f"{kind}: {last.json().get('reward', last.status_code)}"] += 1

        await asyncio.gather(*map(work, range(2 * clients)))
        assert results == {"with cookies: 1.0": clients * episodes, "without: 409": clients * episodes}
        logged = server.http.get("/api/stats").json()["tasks"]
        assert [(task["episodes"], task["solved"]) for task in logged] == [(clients * episodes,) * 2]
        return results
