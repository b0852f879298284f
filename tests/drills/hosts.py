"""An older kernel changes no reward."""

import shlex
from collections import Counter

from harness import bash, show

from drills.client import Clients, in_parallel
from drills.stage import assert_no_orphan, serving

TASK = "sci_units-L1"
# Leaving the block signals the workers. The rows are appended, so a command that ran twice would score 0.
WITH_POOL = """
import multiprocessing, sys
with multiprocessing.Pool() as pool:
    rows = pool.map(str.strip, sys.stdin.readlines())
with open(sys.argv[1], "a") as answer:
    print(*rows, sep="\\n", file=answer)
"""


async def pools(runs=120, at_once=8, landlock_abi=4):
    """A right solution that uses `with multiprocessing.Pool()` always scores 1 on Ubuntu 24.04's kernel."""
    answer = show(TASK, 1)["reference"][0]["args"]
    command = f"python -c {shlex.quote(WITH_POOL)} {answer['path']} <<'END'\n{answer['content'].strip()}\nEND"
    with serving("--landlock-abi", landlock_abi) as server:
        assert f"Landlock ABI {landlock_abi}, seccomp" in server.messages()
        clients = Clients(server)

        async def play(_):
            async with clients.session() as session:
                await session.reset(TASK, 1)
                observation = (await session.ask("step", bash(command)))["observation"]
                assert observation["ok"], observation["output"]
                return (await session.ask("step", {"tool": "submit", "args": {}}))["reward"]

        rewards = Counter(await in_parallel(at_once, play, range(runs)))
        assert rewards == {1: runs}
        assert_no_orphan(server)
        return {"rewards": rewards, "refusals": clients.refusals}
