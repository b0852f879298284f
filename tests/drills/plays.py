"""Right and wrong ways through the tasks, and what each gets from an idle server."""

import json
from dataclasses import dataclass

from harness import bash, deskgym, python, show
from wire import END_EPISODE, LIST_FILES

READ_FILES = python(
    "import glob, zlib\nfor name in sorted(glob.glob('*')):\n"
    "    print(name, zlib.crc32(open(name, 'rb').read()))"
)
# Its episodes take seconds each.
SLOW_DESK = "data"


@dataclass
class Play:
    task_id: str
    desk: str
    seed: int
    actions: list
    is_right: bool
    alone: list | None = None

    @property
    def runs(self):
        """The heaviest thing that it has the sandbox run."""
        tools = {action["tool"] for action in self.actions}
        if self.desk == SLOW_DESK:
            return "analysis"
        if "bash" in tools or ("submit" in tools and self.task_id.startswith("sec-")):
            return "packages"
        return "script" if "python" in tools or self.task_id.startswith("module-repair") else "nothing"


def through_code(desk, actions):
    """The same attempt by way of the sandbox, where the desk has a tool for that."""
    if desk == "shift":
        return [READ_FILES, *actions]
    if actions and actions[0]["tool"] == "write_file":
        path = actions[0]["args"]["path"]
        draft = {"tool": "write_file", "args": actions[0]["args"] | {"path": "/tmp/draft"}}
        copy = bash(f'python -c \'import pandas; print(open("/tmp/draft").read(), end="")\' > {path}')
        return [draft, copy, *actions[1:]]
    return actions


def plays_of(task):
    task_id, desk = task["task_id"], task["desk"]
    right, other = (show(task_id, seed)["reference"] for seed in (1, 2))
    wrong = other if other != right else right[1:]
    for actions in (right, wrong):
        yield Play(task_id, desk, 1, [*through_code(desk, actions), END_EPISODE], actions is right)
        if desk == "shift":
            yield Play(task_id, desk, 1, [LIST_FILES, *actions], actions is right)


async def rehearse(clients, tasks_a_desk, with_slow_desk=False):
    """The plays of each desk's first tasks, each played alone."""
    by_desk = {}
    for task in json.loads(deskgym("tasks").stdout):
        if with_slow_desk or task["desk"] != SLOW_DESK:
            by_desk.setdefault(task["desk"], []).append(task)
    plays = [play for tasks in by_desk.values() for task in tasks[:tasks_a_desk] for play in plays_of(task)]
    async with clients.session() as session:
        for play in plays:
            play.alone = await session.play(play, run="alone")
            assert play.alone[-1]["reward"] == 1 or not play.is_right, play
    assert {play.desk for play in plays if play.alone[-1]["reward"] < 1} == set(by_desk)
    return plays


def without_packages(plays):
    """Those that a server can play at once after its start."""
    return [play for play in plays if play.runs in ("nothing", "script")]
