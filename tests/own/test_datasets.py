"""A dataset in `--tasks-dir` is one task, whose seed picks the row."""

import json

import pytest
from harness import Server, python, submit
from own_tasks import TEST_SEED, audited, own_tasks, with_tasks, write_tasks
from wire import HttpSession, ask, open_socket, stats, unique

ROWS = [(f"What is {number} times 1001?", number * 1001) for number in range(1, 201)]


def table(separator=",", header=("question", "answer"), ending="\n"):
    return ending.join(separator.join(map(str, row)) for row in [header, *ROWS]) + ending


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


SAME_ROWS = {
    "clean.csv": table(),
    "excel.csv": "\ufeff" + table(";", ("Question", "ANSWER"), "\r\n"),
    "tabs.CSV": table("\t", ("Prompt", "Target")),
    "titled.csv": "Sums for March,\n,\n" + table(ending="\n\n"),
    "solved.jsonl": lines(
        {"problem": question, "answer": f"Multiply.\n#### {answer}"} for question, answer in ROWS
    ),
}
OTHERS = {
    "named.jsonl": lines(
        [{"question": "A?", "answer": 1, "split": "train"}, {"question": "B?", "answer": 2, "split": "test"}]
    ),
    "held.csv": "question,answer,split\nC?,3,test\n",
    "lacking.csv": "Question,Result,Notes\nD?,4,\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_tasks(
        tmp_path_factory.mktemp("tasks"), {name: text.encode() for name, text in (SAME_ROWS | OTHERS).items()}
    )


@pytest.fixture(scope="module")
def server(folder):
    started = Server("--tasks-dir", folder)
    yield started
    started.close()


def question(server, task_id, seed):
    return HttpSession(server, task_id=task_id, seed=seed).first["observation"]["output"].splitlines()[0]


def test_the_way_that_it_was_saved_changes_nothing(server, folder):
    tasks, names = own_tasks(folder), [name.split(".")[0] for name in SAME_ROWS]
    assert len({tasks[name]["family_version"] for name in names}) == 1
    for name in names:
        session = HttpSession(server, task_id=name, seed=5)
        answer = dict(ROWS)[session.first["observation"]["output"].splitlines()[0]]
        assert session.step(submit(f"{answer:,}"))["reward"] == 1
        assert HttpSession(server, task_id=name, seed=5).step(submit(answer + 1))["reward"] == 0


def test_only_test_seeds_reach_the_test_rows(server):
    train, test = (
        {question(server, "clean", first + seed) for seed in range(200)} for first in [0, TEST_SEED]
    )
    assert not train & test and len(train | test) == 200 and 10 <= len(test) <= 30
    assert [question(server, "named", seed) for seed in [0, 1, TEST_SEED, TEST_SEED + 1]] == [
        "A?",
        "A?",
        "B?",
        "B?",
    ]


def test_a_split_without_rows_is_neither_listed_nor_played(server):
    def is_listed(split):
        tasks = server.http.post("/deskgym/tasks", json={"split": split}).json()["tasks"]
        return "held" in [task["task_id"] for task in tasks]

    assert (is_listed("train"), is_listed("test")) == (False, True)
    reply = server.http.post("/reset", json={"task_id": "held"}, headers={"X-Session-Id": "new"})
    assert reply.status_code == 422 and f"test seeds, which start at {TEST_SEED}" in reply.text
    assert "C?" in server.http.get("/web/tasks/held").text


def test_a_missing_column_is_named_with_those_found(server):
    [line] = [line for line in server.messages().splitlines() if "lacking.csv" in line]
    assert all(word in line for word in ["`answer`", "Question", "Result", "Notes"])


def test_it_is_played_with_python_and_in_the_terminal(server):
    session = HttpSession(server, task_id="named", seed=0)
    assert session.step(submit(session.step(python("print(1)"))["observation"]["output"]))["reward"] == 1
    with open_socket(server, "/terminal/ws") as socket:
        ask(socket, "reset", {"task_id": "named", "seed": 0})
        ask(socket, "step", {"action_type": "exec", "command": "echo 1 > answer.txt"})
        assert ask(socket, "step", {"action_type": "evaluate"})["data"]["reward"] == 1


def test_it_is_audited_and_screened(server, folder):
    status, audits = audited(folder, "clean", "held")
    assert (status, audits["clean"]["references_solved"], audits["held"]["references_solved"]) == (0, 5, 1)
    run = unique()
    with_tasks(folder, "screen", "--policy", "scripted", "--url", server.url, "--run", run, "clean")
    [row] = stats(server, run=run)["tasks"]
    assert 0 < row["solved"] < row["episodes"]


def test_the_metrics_do_not_grow_with_the_rows_played(server):
    def series():
        return len([line for line in server.http.get("/metrics").text.splitlines() if "tabs" in line])

    before = series()
    for seed in range(20):
        HttpSession(server, task_id="tabs", seed=seed).step(submit(0))
    assert series() == before > 0
