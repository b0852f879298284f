"""What passes between the agent and a family's functions arrives whole, up to the stated limits."""

import pytest
from harness import Server, bash, submit
from own_tasks import call, write_tasks
from wire import HttpSession

FAMILIES = {
    "large.py": """
        def keep(state, text: str):
            state["kept"] = text
            return len(state["filler"])
        def echo(state, count: int = 0, anything=None):
            return {"count": count, "set": {2, 1}}
        TOOLS = [keep, echo]
        def generate(rng, level):
            files = {"large.bin": bytes([255]) * (8 << 20)}
            return {"instruction": "Keep it.", "files": files, "state": {"filler": "x" * 800_000}}
        def grade(submitted, answer, state, files):
            return list(files) == ["large.bin"] and len(state["kept"]) == 200_000
    """,
    "exact.py": """
        KIT = "shell"
        def generate(rng, level):
            return {"instruction": "Name it, and remove junk.", "files": {"junk": ""}, "answer": "Oslo"}
        def grade(submitted, answer, state, files):
            return submitted == answer and not any(name.endswith("junk") for name in files)
    """,
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    files = FAMILIES | {"sheet.xlsx": b"PK"}
    started = Server("--tasks-dir", write_tasks(tmp_path_factory.mktemp("tasks"), files))
    yield started
    started.close()


def test_a_state_and_files_near_their_limits_reach_tools_and_grade(server):
    session = HttpSession(server, task_id="large-L1")
    assert session.step(call("keep", text="y" * 200_000))["observation"]["output"] == "800000"
    assert session.step(submit("done"))["reward"] == 1


def test_a_number_that_a_float_would_change_is_a_wrong_argument(server):
    session = HttpSession(server, task_id="large-L1")
    assert session.step(call("echo", count=1e3))["observation"]["output"] == '{"count": 1000, "set": [1, 2]}'
    assert "must fit" in session.step(call("echo", count=1e30))["observation"]["output"]


@pytest.mark.parametrize(
    ("command", "reward"),
    [
        ("echo Oslo > answer.txt; rm junk", 1),
        ("echo oslo > answer.txt; rm junk", 0),
        ("echo Oslo > answer.txt", 0),
        ("echo Oslo > answer.txt; mkdir d; mv junk d; chmod 0 d", 0),
    ],
)
def test_grade_sees_the_answer_in_its_own_case_and_no_file_is_hidden_from_it(server, command, reward):
    session = HttpSession(server, task_id="exact-L1")
    assert session.step(bash(command))["observation"]["ok"]
    assert session.step(call("submit"))["reward"] == reward


def test_a_workbook_is_refused_with_the_formats_to_save_it_in(server):
    assert '"sheet.xlsx" is refused: a dataset\'s name must end in .jsonl' in server.messages()
