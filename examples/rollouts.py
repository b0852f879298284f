"""Plays 64 rollouts at once: python examples/rollouts.py MODEL [DESKGYM_URL]

OPENAI_BASE_URL and OPENAI_API_KEY name any OpenAI-compatible endpoint.
"""

import asyncio
import sys
from typing import Any

from openai import AsyncOpenAI

from deskgym_env import AsyncEpisode, Row, fetch_rows


async def play(client: Any, model: str, url: str, row: Row) -> float:
    async with AsyncEpisode(url, row["task_id"], run=model, group=row["group"]) as episode:
        while not episode.done:
            reply = await client.chat.completions.create(
                model=model, messages=episode.messages, tools=episode.tools
            )
            await episode.step(reply.choices[0].message, reply.usage)
        return await episode.finish()


async def main(model: str, url: str = "http://127.0.0.1:8000") -> None:
    rows = fetch_rows(url, "train", 2, desk="shift", levels=1)
    async with AsyncOpenAI() as client:
        rollouts = [play(client, model, url, row) for row in rows for _ in range(4)]
        results = await asyncio.gather(*rollouts, return_exceptions=True)
    # A rollout that met a failure has no reward, which is not a 0.
    rewards = [result for result in results if not isinstance(result, BaseException)]
    failures = {repr(result) for result in results if isinstance(result, BaseException)}
    print(f"solved {rewards.count(1)} of {len(rewards)}; {len(results) - len(rewards)} failed", *failures)
    sys.exit(bool(failures))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
