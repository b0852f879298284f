"""Folders of a user's own tasks."""

import json
import textwrap

from harness import ROOT, deskgym, shared_runtime

EXAMPLES = ROOT / "examples/tasks"
TEST_SEED = 2**52


def write_tasks(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(
            contents if isinstance(contents, bytes) else textwrap.dedent(contents).encode()
        )
    return folder


def with_tasks(folder, *arguments, check=True, **settings):
    """Runs a subcommand that takes `--tasks-dir`."""
    settings = {"DESKGYM_RUNTIME_DIR": shared_runtime(), "DESKGYM_TASKS_DIR": folder} | settings
    return deskgym(*arguments, check=check, **settings)


def own_tasks(folder):
    listed = json.loads(with_tasks(folder, "tasks").stdout)
    return {task["task_id"]: task for task in listed if task["desk"] == "own"}


def shown(folder, task_id, seed=0):
    return json.loads(with_tasks(folder, "show", task_id, "--seed", seed, "--answer").stdout)


def audited(folder, *arguments):
    """The exit status, and each task's result."""
    result = with_tasks(folder, "audit", "--json", "--others", 100, "--seeds", 5, *arguments, check=False)
    assert result.stdout, result.stderr
    return result.returncode, {audit["task_id"]: audit for audit in json.loads(result.stdout)}


def call(tool, **args):
    return {"tool": tool, "args": args}
