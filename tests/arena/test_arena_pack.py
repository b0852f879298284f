"""`deskgym arena pack` and `deskgym export dataset`."""

import json
import re
import shlex
import sys
from collections import Counter

import jsonschema
import pytest
import yaml
from arena_mocks import DATASET, IMAGE, keeps_the_contract
from harness import ROOT, deskgym, one_of_each_desk, shared_runtime, show, task_ids
from token_count import tokens

TASKS = {
    task["task_id"]: {key: value for key, value in task.items() if key != "is_default"}
    for task in json.loads(deskgym("tasks").stdout)
}
COLUMNS = {*next(iter(TASKS.values())), "seed", "instruction", "file_count", "files"}


def packed_ids(entrant):
    return [task["task_id"] for task in entrant.read()["tasks"]]


def rows_in(folder):
    return [json.loads(line) for line in (folder / "tasks.jsonl").read_bytes().splitlines()]


def test_by_default_the_domains_have_equal_shares_spread_over_families_and_levels(entrant):
    printed = entrant.pack(tasks=None)
    assert "Nothing was screened" in printed and keeps_the_contract(entrant.read())
    up_to_6 = {task["task_id"]: task for task in json.loads(deskgym("tasks", "--levels", "1-6").stdout)}
    packed = [up_to_6[task_id] for task_id in packed_ids(entrant)]
    assert len(packed) == 50 and "manager" not in {task["desk"] for task in packed}
    for start in range(0, 48, 8):
        assert len({task["domain"] for task in packed[start : start + 8]}) == 8
    for domain in {task["domain"] for task in packed}:
        share = [task for task in packed if task["domain"] == domain]
        assert f"{domain} {len(share)}" in printed
        offered = {
            it["family"] for it in up_to_6.values() if it["domain"] == domain and it["desk"] != "manager"
        }
        assert len({task["family"] for task in share}) == min(len(offered), len(share)), domain
        assert len({task["level"] for task in share}) >= 4, domain
    rows = rows_in(entrant.folder / "dataset")
    assert Counter(row["task_id"] for row in rows) == dict.fromkeys(packed_ids(entrant), 2)
    card = (entrant.folder / "dataset/README.md").read_text()
    assert all(f"| `{task['desk']}` |" in card for task in TASKS.values())


@pytest.mark.long
def test_levels_choose_what_is_shared_out_and_a_named_list_is_not_called_unscreened(entrant):
    entrant.pack("--levels", "9-10", tasks=None)
    assert set(packed_ids(entrant)) < set(task_ids(levels="9-10"))
    assert "screened" not in entrant.pack()


@pytest.mark.long
def test_a_task_that_cannot_fit_the_tokens_is_left_out_and_its_place_is_filled(entrant):
    for name, words in ("brief", 5), ("endless", 14_000):
        instance = {"instruction": "Add. " + "1 " * words, "answer": words}
        (entrant.home / "own").mkdir(exist_ok=True)
        (entrant.home / f"own/{name}.py").write_text(f"def generate(rng, level):\n    return {instance!r}\n")
    printed = entrant.pack("--tasks-dir", "own", "--runtime-dir", shared_runtime(), tasks=None)
    assert "cannot fit the Arena's tokens: endless-L1." in printed
    assert len(packed_ids(entrant)) == 50 and "brief-L1" in packed_ids(entrant)
    check = ("arena", "check", entrant.folder, "--offline", "--runtime-dir", shared_runtime())
    assert "For a task of your own, give --tasks-dir" in entrant.run(*check, code=1)
    assert "your own tasks would be refused: brief-L1" in entrant.run(*check, "--tasks-dir", "own")
    assert "give --tasks-dir" in entrant.pack(tasks=["brief-L1"], code=1)


@pytest.mark.parametrize(
    ("interface", "tasks"),
    [("tools", one_of_each_desk()), ("terminal", ["module-repair-L3"]), ("evidence", ["sec-path-v2"])],
)
def test_the_schema_is_the_servers_and_the_limits_leave_room(entrant, server, interface, tasks):
    entrant.pack("--interface", interface, "--completion-tokens", 1, tasks=tasks)
    submission, live = entrant.read(), server.http.get(f"/{interface}/schema").json()
    assert keeps_the_contract(submission) and packed_ids(entrant) == tasks
    assert submission["schema"] == {"action": live["action"], "observation": live["observation"]}
    for action in [*submission["example_actions"], submission["finish_action"]]:
        jsonschema.validate(action, live["action"])
    with server.client(f"/{interface}") as env:
        for task in submission["tasks"]:
            # Not an instance that pack measured.
            prompt = json.dumps([live["action"], env.reset(task_id=task["task_id"], seed=77).observation])
            reference = json.dumps(show(task["task_id"], 77)["reference"])
            assert task["completion_tokens"] > 4096 + len(reference) / 3
            assert task["context_tokens"] - task["completion_tokens"] > len(prompt) / 2
            assert task["tool_calls_total"] > TASKS[task["task_id"]]["budget_calls"]
            assert task["tool_wall_s"] > 55 < task["verifier_wall_s"]


def test_the_completion_budget_holds_what_a_job_of_many_look_ups_returns(entrant, server):
    entrant.pack(
        "--completion-tokens", 1, tasks=[it for it in task_ids("office", "10") if it.startswith("office-")]
    )
    with server.client() as env:
        for task in entrant.read()["tasks"]:
            env.reset(task_id=task["task_id"], seed=77, plain_names=True)
            turns = [[call, env.step(call).observation] for call in show(task["task_id"], 77)["worked"]]
            assert tokens(json.dumps(turns)) + 2048 < task["completion_tokens"], task["task_id"]


def test_the_largest_completion_budget_still_leaves_room_for_the_prompt(entrant):
    entrant.pack("--completion-tokens", 32768)
    (task,) = entrant.read()["tasks"]
    assert 30_000 < task["completion_tokens"] < 32_000 < task["context_tokens"] == 32768


@pytest.mark.parametrize(
    "text",
    [
        "# chosen\nexact-count-L1\ntask-manager-easy  # named\nline-oee-L1-i7\n",
        "\ufeffexact-count-L1\r\n\r\n TASK-MANAGER-EASY \r\nexact-count-l1\r\nline-oee-l1-I7",
        "# chosen\rexact-count-L1\rtask-manager-easy\rline-oee-L1-i7\r",
        '"exact-count-L1",task-manager-easy;\tline-oee-L1-i7,,\n',
    ],
)
def test_a_task_list_is_read_however_it_was_saved(entrant, text):
    entrant.pack(tasks=text.encode())
    assert packed_ids(entrant) == ["exact-count-L1", "task-manager-easy", "line-oee-L1-i7"]
    assert [row["seed"] for row in rows_in(entrant.folder / "dataset")] == [0, 1, 0, 1, 7]


@pytest.mark.parametrize(
    ("arguments", "options", "complaint"),
    [
        ([], {"tasks": ["exact-count-L1", "line-oe-L1"]}, "line 2: unknown task"),
        ([], {"tasks": ["# none"]}, "names no task"),
        ([], {"tasks": "exact-count-L1".encode("utf-16")}, "UTF-8"),
        ([], {"tasks": list(TASKS)[:51]}, "names 51 tasks"),
        ([], {"tasks": [f"exact-count-L1-i{2**52}"]}, "no task has the split train"),
        ([], {"tasks": [f"exact-count-L1-i{2**63}"]}, "below 2^63"),
        (["--interface", "evidence"], {}, "does not serve exact-count-L1"),
        (["--id", "my entry"], {}, "submission_id is not valid"),
        (["--source", "http://example.org"], {}, "source is not valid"),
        ([], {"image": "registry.hf.space/me-deskgym:latest", "code": 2}, "only from ghcr.io and docker.io"),
        ([], {"image": "ghcr.io/me/a;b", "code": 2}, "expected a name such as"),
        ([], {"dataset": "tasks", "code": 2}, "expected OWNER/NAME"),
    ],
)
def test_what_the_arena_would_refuse_is_not_packed(entrant, arguments, options, complaint):
    assert complaint in entrant.pack(*arguments, **{"code": 1} | options)
    assert not entrant.folder.exists()


def test_the_manager_interface_is_packed_with_a_warning(entrant):
    assert "the Arena may refuse it" in entrant.pack("--interface", "manager", tasks=None)
    assert packed_ids(entrant) == task_ids("manager")


@pytest.mark.parametrize(("count", "window_s"), [(1, 300), (6, 600)])
def test_the_build_line_bakes_in_what_the_arena_needs(entrant, count, window_s):
    tasks = [f"exact-count-L1-i{number}" for number in range(count)]
    entrant.pack("--interface", "terminal", tasks=tasks, image="ghcr.io/Me/Deskgym:arena")
    build, push, *_ = map(shlex.split, entrant.last.stdout.splitlines())
    arguments = dict(word.split("=") for word in build if "=" in word)
    assert arguments == {
        "INTERFACE": "terminal",
        "UNSEEDED": "window",
        "WINDOW_S": str(window_s),
        "IGNORE_SEED": "true",
        "ISOLATION": "best-effort",
    }
    assert arguments.keys() <= set(re.findall(r"^ARG (\w+)", (ROOT / "Dockerfile").read_text(), re.M))
    assert build[:4] + build[-3:] == ["docker", "build", "--platform", "linux/amd64", "--tag", IMAGE, "."]
    assert push == ["docker", "push", IMAGE] and entrant.read()["image"] == IMAGE


def test_the_upload_line_works_with_the_hubs_own_client(entrant):
    entrant.pack(dataset=f"https://hub.example/datasets/{DATASET}/")
    (upload,) = (line for line in entrant.last.stdout.splitlines() if line.startswith("hf upload"))
    entrant.run("-m", "huggingface_hub.cli.hf", *shlex.split(upload)[1:], program=sys.executable)
    assert entrant.hub.files == {
        path.name: path.read_bytes() for path in (entrant.folder / "dataset").iterdir()
    }


def test_the_dataset_holds_what_an_agent_is_given_and_nothing_else(entrant):
    tasks = [*one_of_each_desk(), "auth-hunt-L3"]
    entrant.pack(tasks=tasks)
    entrant.run("export", "dataset", "--tasks", "tasks.txt", "--out", "exported")
    exported = entrant.home / "exported"
    assert {path.name: path.read_bytes() for path in exported.iterdir()} == {
        name: (entrant.folder / "dataset" / name).read_bytes() for name in ("README.md", "tasks.jsonl")
    }
    card = yaml.safe_load((exported / "README.md").read_text().split("---\n")[1])
    assert {feature["name"] for feature in card["dataset_info"]["features"]} == COLUMNS
    rows = rows_in(exported)
    assert [(row["task_id"], row["seed"]) for row in rows] == [(one, n) for one in tasks for n in (0, 1)]
    for number, row in enumerate(rows):
        given = entrant.home / str(number)
        shown = json.loads(deskgym("show", row["task_id"], "--seed", row["seed"], "--out", given).stdout)
        assert row.keys() == COLUMNS and row.items() >= TASKS[row["task_id"]].items()
        assert (row["instruction"], row["file_count"]) == (shown["instruction"], len(shown["files"]))
        assert [file["path"] for file in row["files"]] == shown["files"][:16]
        for file in row["files"]:
            whole = (given / file["path"]).read_bytes()
            head = {"text": whole[:4000].decode(errors="ignore"), "is_whole": len(whole) <= 4000}
            assert file == {"path": file["path"], "size_bytes": len(whole)} | head
    assert {file["is_whole"] for row in rows for file in row["files"]} == {True, False}


def test_an_export_replaces_an_earlier_one_but_not_another_readme(entrant):
    entrant.pack()
    export = ("export", "dataset", "--tasks", "tasks.txt", "--out")
    assert "rows written: 2" in entrant.run(*export, entrant.folder / "dataset")
    (entrant.home / "README.md").write_text("mine")
    assert "name another folder" in entrant.run(*export, ".", code=1)
    assert (entrant.home / "README.md").read_text() == "mine"


def test_own_task_folders_are_packed_without_their_tests_or_solution(entrant):
    example = ROOT / "examples/harbor/overdue-invoices"
    own = ("--tasks-dir", example, "--runtime-dir", shared_runtime())
    printed = entrant.pack(*own, tasks=[example.name])
    assert (
        "--build-arg TASKS_DIR=/srv/tasks" in printed
        and "will hold their source, tests and answers" in printed
    )
    assert keeps_the_contract(entrant.read()) and packed_ids(entrant) == [example.name]
    row, _ = rows_in(entrant.folder / "dataset")
    published = row["instruction"] + "".join(file["text"] for file in row["files"])
    assert row["files"] and row["instruction"] == (example / "instruction.md").read_text().removesuffix("\n")
    for hidden in [*example.glob("tests/*.*"), *example.glob("solution/*")]:
        assert max(hidden.read_text().splitlines(), key=len) not in published
    entrant.pack("--pip", "a>=1,<2 b")
    assert "PIP=a>=1,<2 b" in shlex.split(entrant.last.stdout.splitlines()[0])
