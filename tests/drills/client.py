"""A client that waits and sends again as the protocol says to."""

import asyncio
import json
from collections import Counter
from contextlib import asynccontextmanager

from drills.frames import connect

MAX_TRIES = 200


class Refused(Exception):
    def __init__(self, data):
        super().__init__(data)
        self.code = data["code"]


def patience():
    """The pauses between tries, in seconds."""
    for tries in range(MAX_TRIES):
        yield min(0.02 * 2**tries, 3)
    raise AssertionError(f"refused {MAX_TRIES} times")


class Session:
    def __init__(self, socket, refusals):
        self.socket, self.refusals = socket, refusals

    def send(self, kind, data):
        self.socket.send(json.dumps({"type": kind, "data": data}))

    async def ask_once(self, kind, data):
        self.send(kind, data)
        reply = json.loads(await self.socket.receive())
        if reply["type"] == "error":
            self.refusals[reply["data"]["code"]] += 1
            raise Refused(reply["data"])
        return reply["data"]

    async def ask(self, kind, data):
        for pause in patience():
            try:
                return await self.ask_once(kind, data)
            except Refused as refusal:
                if refusal.code != "BUSY":
                    raise
            await asyncio.sleep(pause)

    async def reset(self, task_id, seed, **labels):
        return await self.ask("reset", {"task_id": task_id, "seed": seed, "plain_names": True} | labels)

    async def play(self, play, **labels):
        """Every reply, from the reset's to the final one."""
        replies = [await self.reset(play.task_id, play.seed, **labels)]
        for action in play.actions:
            replies.append(await self.ask("step", action))
            if replies[-1]["done"]:
                return replies
        raise AssertionError(f"{play.task_id} did not end")

    async def check(self, play, **labels):
        """Plays, and returns the reward. Every reply must be the one that the play got alone."""
        replies = await self.play(play, **labels)
        for reply, alone in zip(replies, play.alone, strict=True):
            assert reply == alone, f"{play.task_id}, seed {play.seed}: {reply}, and alone {alone}"
        return replies[-1]["reward"]


class Clients:
    """All the clients of one server."""

    def __init__(self, server):
        self.server, self.refusals = server, Counter()

    @asynccontextmanager
    async def session(self):
        async with connect(self.server.ws_url) as socket:
            yield Session(socket, self.refusals)

    async def check(self, play, **labels):
        """In a session of its own, once there is room for one."""
        for pause in patience():
            try:
                async with self.session() as session:
                    return await session.check(play, **labels)
            except Refused as refusal:
                if refusal.code != "CAPACITY_REACHED":
                    raise
            await asyncio.sleep(pause)


async def in_parallel(at_once, work, items):
    """The results of `work` on each of `items`, in the order that they came."""
    items, results = iter(items), []

    async def worker():
        for item in items:
            results.append(await work(item))

    await asyncio.gather(*(worker() for _ in range(at_once)))
    return results


async def until(condition):
    for pause in patience():
        if condition():
            return
        await asyncio.sleep(min(pause, 0.3))
