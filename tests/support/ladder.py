"""A family whose every instance has one answer, so that a test chooses each attempt's reward."""

import json

from harness import Server, deskgym, submit
from own_tasks import write_tasks
from wire import HttpSession, stats

RIGHT, HALVED, WRONG = "4218", "2109", "777"
TOP_LEVEL = 6
SOURCE = f"""
    '''Give the number in note.txt.'''
    LEVELS = {TOP_LEVEL}
    def generate(rng, level):
        files = {{"note.txt": f"Instance {{rng.random()}}. Twice {HALVED}."}}
        decoys = {{"halved it": {HALVED}}}
        return {{"instruction": "Give it.", "files": files, "answer": {RIGHT}, "decoys": decoys}}
"""
ANSWERS = {"1": RIGHT, "0": WRONG, "h": HALVED}


def ladder_folder(folder, **others):
    families = {"ladder": SOURCE} | others
    return write_tasks(folder, {f"{name}.py": source for name, source in families.items()})


def ladder_server(folder, *arguments, **settings):
    return Server("--tasks-dir", ladder_folder(folder), *arguments, **settings)


def begin(server, level=1, **reset):
    return HttpSession(server, **{"task_id": f"ladder-L{level}"} | reset)


def attempt(server, results, level=1, **reset):
    """One episode for each of `results`: 1 is solved, 0 is wrong and h is the wrong method.

    Returns the ids of the tasks that were played.
    """
    played = []
    for result in results:
        session = begin(server, level, **reset)
        assert session.step(submit(ANSWERS[result]))["reward"] == (result == "1")
        played.append(session.first["observation"]["task_id"])
    return played


def attempt_in_terminal(server, results, level=1, **reset):
    for result in results:
        body = {"task_id": f"ladder-L{level}", "seed": 1} | reset
        first = server.http.post("/terminal/reset", json=body, headers={"X-Session-Id": "new"})
        headers = {"X-Session-Id": first.raise_for_status().headers["X-Session-Id"]}
        write = {"action_type": "write_file", "file_path": "answer.txt", "content": ANSWERS[result]}
        for action in write, {"action_type": "evaluate"}:
            reply = server.http.post("/terminal/step", json={"action": action}, headers=headers)
        assert reply.raise_for_status().json()["reward"] == (result == "1")


def get(server, path, **parameters):
    return server.http.get(path, params=parameters).raise_for_status().json()


def mixed_of_groups(server, **filters):
    tasks = stats(server, **filters)["tasks"]
    return sum(task["mixed_groups"] for task in tasks), sum(task["groups"] for task in tasks)


def selection(folder, run, *source):
    """The rows of `deskgym select`, by task. Its list goes to `folder`."""
    result = deskgym("select", "--run", run, "--json", "--out", folder / "selected.txt", *source, check=False)
    assert result.stdout, result.stderr
    return {row["task_id"]: row for row in json.loads(result.stdout)}
