"""A family that does not load, raises or hangs costs only itself, and leaves its traceback for the owner."""

import pytest
from harness import Server, submit
from own_tasks import audited, call, with_tasks, write_tasks
from wire import PROXIED, HttpSession, ended, stats, transcript, unique

SOUND = """
def generate(rng, level):
    number = rng.randrange(10**6)
    return {"instruction": f"Say {number}.", "answer": number}
"""
UNLOADABLE = {
    "syntax": ("x = 1\ndef generate(:\n", "syntax.py, line 2: SyntaxError"),
    "raises": ("\n\nraise KeyError('gone')", "raises.py, line 3: KeyError: 'gone'"),
    "imports": ("import no_such_package", "imports.py, line 1: ModuleNotFoundError"),
    "helped": ("import _broken", "_broken.py, line 2: ZeroDivisionError"),
    "exits": ("import sys\nsys.exit(3)", "exits.py, line 2: SystemExit"),
    "hangs": ("\nwhile True: pass", "hangs.py, line 2: it was still loading"),
    "empty": ("", "empty.py, line 1: it has no function generate(rng, level)"),
    "levels": (SOUND + "LEVELS = 0", "levels.py, line 5: LEVELS is 0"),
    "kit": (SOUND + "KIT = 'rust'", "kit.py, line 5: KIT is 'rust', and must be one of: python, shell, none"),
    "taken": (SOUND + "def submit(state): pass\nTOOLS = [submit]", "taken.py, line 5: the tool name submit"),
    "hint": (SOUND + "def f(state, x: set): pass\nTOOLS = [f]", "hint.py, line 5: f cannot be a tool"),
    "stateless": (
        SOUND + "def f(x: int, y: int): pass\nTOOLS = [f]",
        "stateless.py, line 5: f cannot be a tool: its first parameter must take the state",
    ),
    "swapped": (
        SOUND + "def grade(answer, submitted, state, files): pass",
        "swapped.py, line 5: its parameters are in another order",
    ),
    "waits": ("async def generate(rng, level): pass", "waits.py, line 1: generate must be a plain function"),
    "line-oee": (SOUND, "another task is named line-oee-L1"),
}
FAILING = {
    "generating.py": """
        import os
        LEVELS = 6
        def generate(rng, level):
            if level == 1:
                return {}["secret_key"]
            while level == 2:
                pass
            if level == 3:
                os._exit(0)
            wrong = {4: {"files": {"../up": ""}}, 5: {"state": "x" * 2**21}, 6: {"decoys": {"same": 1}}}
            return {"instruction": "Say 1.", "answer": 1} | wrong[level]
    """,
    "grading.py": """
        import os
        def misbehave(state, how: str):
            state["is_touched"] = True
            if how == "grow":
                state["filler"] = "x" * 2**21
            else:
                grade(how, None, {}, {})
        TOOLS = [misbehave]
        def generate(rng, level):
            return {"instruction": "Say anything."}
        def grade(submitted, answer, state, files):
            if submitted == "raise":
                raise KeyError("secret_key")
            while submitted == "hang":
                pass
            if submitted == "exit":
                os._exit(0)
            odd = {"two": 2, "nan": float("nan"), "text": "1", "none": None}
            return odd.get(submitted, "is_touched" not in state)
    """,
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    files = {f"{name}.py": source for name, (source, _) in UNLOADABLE.items()}
    files |= FAILING | {"sound.py": SOUND, "_broken.py": "\n1 / 0"}
    started = Server("--tasks-dir", write_tasks(tmp_path_factory.mktemp("tasks"), files), "--speedup", 10)
    yield started
    started.close()


def flag_of(server, run):
    return transcript(server, ended(server, run))["flag"]


@pytest.mark.parametrize("name", UNLOADABLE)
def test_a_family_that_does_not_load_is_refused_with_its_place_and_cause(server, name):
    assert f'the family "{name}.py" is refused: {UNLOADABLE[name][1]}' in server.messages()


def test_the_others_are_served(server):
    tasks = server.http.post("/deskgym/tasks", json={"split": "train"}).json()["tasks"]
    assert {task["family"] for task in tasks if task["desk"] == "own"} == {"generating", "grading", "sound"}


@pytest.mark.parametrize(
    ("level", "cause"),
    [
        (1, "KeyError: 'secret_key'"),
        (2, 'File "generating.py", line'),
        (3, "gave no result"),
        (4, "relative path"),
        (5, "the limit is 1048576"),
        (6, 'a decoy such as "same"'),
    ],
)
def test_a_failure_in_generate_is_an_error_whose_cause_only_the_owner_sees(server, level, cause):
    run, task_id = unique(), f"generating-L{level}"
    reply = server.http.post("/reset", json={"task_id": task_id, "run": run}, headers={"X-Session-Id": "new"})
    assert (reply.status_code, reply.json()["code"]) == (500, "EXECUTION_ERROR")
    assert (ended(server, run)["outcome"], ended(server, run)["reward"]) == ("error", None)
    assert cause in flag_of(server, run) and cause not in reply.text


def test_the_tasks_page_shows_why_it_has_no_sample_to_the_owner_alone(server):
    assert "secret_key" in server.http.get("/web/tasks/generating-L1").raise_for_status().text
    assert (
        "secret_key"
        not in server.http.get("/web/tasks/generating-L1", headers=PROXIED).raise_for_status().text
    )


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("raise", "KeyError: 'secret_key'"),
        ("hang", "in grade"),
        ("exit", "gave no result"),
        ("two", "returned 2"),
        ("nan", "returned nan"),
        ("text", "returned '1'"),
        ("none", "returned None"),
    ],
)
def test_a_failure_in_grade_scores_0_and_is_flagged(server, answer, cause):
    run = unique()
    reply = HttpSession(server, task_id="grading-L1", run=run).step(submit(answer))
    assert (reply["reward"], reply["done"]) == (0, True) and cause not in str(reply)
    assert ended(server, run)["outcome"] == "wrong" and cause in flag_of(server, run)
    assert [row["flagged"] for row in stats(server, run=run)["tasks"]] == [1]
    assert "1 flagged episode" in server.http.get("/web", params={"run": run}).text


@pytest.mark.parametrize(
    ("how", "cause"),
    [("raise", "secret_key"), ("hang", "in misbehave"), ("exit", "no result"), ("grow", "limit")],
)
def test_a_failure_in_a_tool_changes_nothing_and_is_flagged(server, how, cause):
    run = unique()
    session = HttpSession(server, task_id="grading-L1", run=run)
    observation = session.step(call("misbehave", how=how))["observation"]
    assert (observation["ok"], observation["output"]) == (False, "misbehave failed, and has changed nothing.")
    assert session.step(submit("done"))["reward"] == 1
    assert cause in flag_of(server, run)


def test_an_abandoned_episode_keeps_its_tools_flag(server):
    run = unique()
    session = HttpSession(server, task_id="grading-L1", run=run)
    session.step(call("misbehave", how="raise"))
    session.post("/reset", {"task_id": "sound-L1"})
    assert ended(server, run)["outcome"] == "abandoned" and "secret_key" in flag_of(server, run)


@pytest.mark.long
@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("import random" + SOUND.replace("rng.", "random."), "in two processes"),
        (
            "import os\nSALT = os.urandom(4).hex()" + SOUND.replace("{number}.", "{number}, {SALT}."),
            "in two processes",
        ),
        ("import time" + SOUND.replace("rng.randrange(10**6)", "time.time_ns()"), "in two processes"),
        (SOUND.replace("10**6", "2"), "other instances"),
        (SOUND + "def grade(*_): return 1", "the empty answer scored 1"),
        (SOUND + "def grade(*_): return 0", "the reference scored 0"),
        (
            SOUND + "def grade(submitted, *_): return submitted is not None and submitted != ''",
            "other instances",
        ),
        ("def generate(rng, level): 1 / 0", "ZeroDivisionError"),
        ("def generate(:", "refused: mine.py, line 1"),
    ],
)
def test_the_audit_fails_a_broken_family(tmp_path, source, fault):
    status, audits = audited(write_tasks(tmp_path, {"mine.py": source, "sound.py": SOUND}), "mine", "sound")
    assert audits.pop("sound-L1")["faults"] == []
    [audit] = audits.values()
    assert status == 1 and fault in "\n".join(audit["faults"])


def test_a_command_that_lacks_the_folder_asks_for_it():
    for command in ["show", "audit"]:
        assert "give --tasks-dir" in with_tasks("", command, "unpaid-L1", check=False).stderr


def test_show_prints_the_traceback(tmp_path):
    result = with_tasks(write_tasks(tmp_path, FAILING), "show", "generating-L1", check=False)
    assert result.returncode == 1 and 'File "generating.py", line 6, in generate' in result.stderr
