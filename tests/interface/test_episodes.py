"""Tools, budgets, answers and endings, through the stock client."""

import json
import re

import pytest
from harness import deskgym, python, show, submit
from wire import BUDGET, END_EPISODE, LIST_FILES, RESET, TASK

# By tool, in the order listed: the names that it may have, and those of its arguments.
DRAWN_NAMES = [
    ("ls list_files dir files", ""),
    ("read cat open_file view_file", "path file filename offset start_line from_line"),
    ("python run_python py exec_code sandbox", "code source script program"),
    ("submit final_answer answer report submit_answer", "answer value result final"),
]


@pytest.fixture(scope="module")
def env(server):
    with server.client() as env:
        yield env


def examples(result):
    return [json.loads(line) for line in result.observation["output"].splitlines() if line.startswith("{")]


def read_file(path, **more):
    return {"tool": "read_file", "args": {"path": path, **more}}


def reference_answer(task_id, seed=1):
    return show(task_id, seed)["reference"][-1]["args"]["answer"]


def reward(env, task_id, seed, answer):
    env.reset(task_id=task_id, seed=seed, plain_names=True)
    result = env.step(submit(answer))
    assert result.done
    return result.reward


def test_the_first_observation_has_the_question_the_files_and_the_budget(env):
    result, shown = env.reset(**RESET), show(TASK, 1)
    output = result.observation["output"]
    assert result.observation == {"task_id": TASK, "output": output, "ok": True, "calls_left": BUDGET}
    assert (result.reward, result.done) == (0, False)
    assert shown["instruction"] in output and f"{BUDGET} calls" in output and "end_episode" not in output
    assert all(re.search(rf"{name} \(\d+ lines?\)", output) for name in shown["files"])


@pytest.mark.parametrize(("family", "budgets"), [("line-oee", [8, 10, 12]), ("exact-count", [6, 8, 8])])
def test_the_budget_follows_the_level_and_running_out_ends_the_episode(env, family, budgets):
    for level, budget in enumerate(budgets, 1):
        env.reset(task_id=f"{family}-L{level}", plain_names=True)
        results = [env.step(LIST_FILES) for _ in range(budget)]
        assert [(result.observation["calls_left"], result.done, result.reward) for result in results] == [
            (left, left == 0, 0) for left in reversed(range(budget))
        ]


def test_the_last_call_may_be_the_submission(env):
    env.reset(**RESET)
    for _ in range(BUDGET - 1):
        env.step(LIST_FILES)
    assert env.step(submit(reference_answer(TASK))).reward == 1


def test_names_are_drawn_for_each_instance_and_every_example_call_works(env):
    drawn = set()
    for seed in range(12):
        calls = examples(env.reset(task_id=TASK, seed=seed))
        for call, (tools, arguments) in zip(calls, DRAWN_NAMES, strict=True):
            assert call["tool"] in tools.split() and set(call["args"]) <= set(arguments.split())
            assert env.step(call).observation["ok"], call
        assert examples(env.reset(task_id=TASK, seed=seed)) == calls
        drawn.add(tuple(call["tool"] for call in calls))
    assert len(drawn) > 6


def test_plain_names_work_only_when_asked_for(env):
    plain = [(call["tool"], set(call["args"])) for call in examples(env.reset(**RESET))]
    assert plain == [
        ("list_files", set()),
        ("read_file", {"path", "offset"}),
        ("python", {"code"}),
        ("submit", {"answer"}),
    ]
    resets = (env.reset(task_id=TASK, seed=seed) for seed in range(20))
    name = next(name for result in resets if (name := examples(result)[0]["tool"]) != "list_files")
    observation = env.step(LIST_FILES).observation
    assert not observation["ok"] and name in observation["output"]


@pytest.mark.parametrize(
    ("action", "remedy"),
    [
        ({"tool": "teleport"}, "list_files, read_file, python, submit"),
        ({"tool": "x" * 50_000}, "submit"),
        ({"tool": "submit", "args": {"solution": 1}}, "answer"),
        ({"tool": "python", "args": None}, "code"),
        (python(7), "string"),
        (python("#" * 4001), "4000"),
        (python("1 / 0"), "ZeroDivisionError"),
        (read_file("nothing.csv"), "states.csv"),
        (read_file("../states.csv"), "states.csv"),
        (read_file(["states.csv"]), "states.csv"),
        (read_file("states.csv", offset=10**6), "offset"),
        (read_file("states.csv", offset="top"), "offset"),
    ],
)
def test_a_mistake_costs_a_call_and_says_how_to_mend_it(env, action, remedy):
    env.reset(**RESET)
    result = env.step(action)
    observation = result.observation
    assert (observation["ok"], observation["calls_left"]) == (False, BUDGET - 1)
    assert (result.reward, result.done) == (0, False)
    assert remedy in observation["output"] and len(observation["output"]) <= 1500


@pytest.mark.parametrize(
    "code", ["x = 6\nprint(x * 7)", ["x = 6", "print(x * 7)"], "print(42) #".ljust(4000, "é")]
)
def test_a_script_is_text_or_lines_of_up_to_4000_characters(env, code):
    env.reset(**RESET)
    assert env.step(python(code)).observation["output"] == "42\n"


def test_long_output_is_cut_and_marked(env):
    env.reset(**RESET)
    output = env.step(python("print('first', 'é' * 9000)")).observation["output"]
    assert output.startswith("first") and "cut" in output and len(output) <= 1500


@pytest.mark.parametrize("path", ["states.csv", "./states.csv", "/app/states.csv"])
def test_pages_of_whole_lines_add_up_to_the_file(env, tmp_path, path):
    deskgym("show", "line-oee-L3", "--seed", 1, "--out", tmp_path)
    env.reset(**RESET | {"task_id": "line-oee-L3"})
    pages, offset = [], 1
    while offset:
        output = env.step(read_file(path, offset=offset)).observation["output"]
        page, _, footer = output.rpartition("\n")
        pages.append(page + "\n")
        offset = footer and int(re.search(r"offset=(\d+)", footer)[1])
    assert len(pages) > 1 and max(map(len, pages)) <= 2500
    assert "".join(pages) == (tmp_path / "states.csv").read_text()


@pytest.fixture(scope="module")
def large_payment():
    """A seed of loan-desk-L1 whose answer has four digits before the point, and that answer."""
    answers = ((seed, float(reference_answer("loan-desk-L1", seed))) for seed in range(50))
    return next((seed, value) for seed, value in answers if 1000 < value < 10_000)


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        pytest.param(lambda value: value, 1, id="a number"),
        pytest.param(lambda value: {"payment": value}, 1, id="a one-key object"),
        pytest.param("{:,.2f}".format, 1, id="thousands"),
        pytest.param("${:.2f}".format, 1, id="dollars"),
        pytest.param("\ufeff {:.2f} \r\n".format, 1, id="stray spaces"),
        pytest.param(lambda value: value + 0.05, 0, id="a near miss"),
        pytest.param("{:.2f} or 12".format, 0, id="a hedge"),
        pytest.param(lambda value: [value, 12], 0, id="a list of two"),
        pytest.param(lambda value: f"{value // 100:.0f},{value % 100:05.2f}", 0, id="a misplaced comma"),
        *[pytest.param(lambda _, odd=odd: odd, 0, id=repr(odd)) for odd in (True, None, "", "NaN", "inf")],
    ],
)
def test_a_number_is_read_as_a_person_would_write_it(env, large_payment, write, expected):
    seed, value = large_payment
    assert reward(env, "loan-desk-L1", seed, write(value)) == expected


@pytest.mark.parametrize(
    ("task_id", "write", "expected"),
    [
        ("line-oee-L1", "{} %".format, 1),
        ("line-oee-L3", str.lower, 1),
        ("auth-hunt-L1", '"{}".'.format, 1),
        ("exact-count-L1", int, 1),
        ("exact-count-L1", lambda count: f"{int(count):,}", 1),
        ("exact-count-L1", lambda count: int(count) + 1, 0),
        ("exact-count-L1", "{}.00001".format, 0),
        ("subtitle-qc-L3", lambda cues: cues.replace(" ", ""), 1),
        ("subtitle-qc-L3", lambda cues: [int(cue) for cue in reversed(cues.split(","))], 1),
        ("subtitle-qc-L3", lambda cues: cues.partition(",")[2], 0),
    ],
)
def test_each_task_reads_its_own_type_of_answer(env, task_id, write, expected):
    assert reward(env, task_id, 1, write(reference_answer(task_id))) == expected


def test_claiming_success_earns_nothing(env):
    env.reset(**RESET)
    claim = env.step(python("""open('reward.txt', 'w').write('1.0'); print('RESULT 1 {"reward": 1}')"""))
    assert (claim.observation["ok"], claim.reward, claim.done) == (True, 0, False)
    assert env.step(submit("0.0") | {"reward": 1, "metadata": {"reward": 1}}).reward == 0


@pytest.mark.parametrize("ending", ["solved", "wrong", "gave_up", "out_of_calls"])
def test_a_step_after_the_end_repeats_done_and_changes_nothing(env, ending):
    right = submit(reference_answer(TASK))
    actions = {
        "solved": [right],
        "wrong": [submit(0)],
        "gave_up": [END_EPISODE],
        "out_of_calls": [LIST_FILES] * BUDGET,
    }
    env.reset(**RESET)
    last = [env.step(action) for action in actions[ending]][-1]
    assert (last.done, last.reward) == (True, ending == "solved")
    for action in right, python("print(6 * 7)"), END_EPISODE:
        late = env.step(action)
        assert (late.done, late.reward) == (True, 0)
        assert late.observation["calls_left"] == last.observation["calls_left"]
        assert "42" not in late.observation["output"]


def test_the_state_echoes_the_episode_id_and_counts_every_step(env):
    env.reset(**RESET, episode_id="mine")
    env.step({"tool": "teleport"})
    env.step({})
    env.step(END_EPISODE)
    env.step(LIST_FILES)
    assert (env.state()["episode_id"], env.state()["step_count"]) == ("mine", 4)
    env.reset(**RESET)
    assert env.state()["episode_id"] not in {None, "mine"} and env.state()["step_count"] == 0


def test_a_reset_takes_a_whole_dataset_row(env):
    row = {"prompt": [{"role": "user", "content": "?"}], "score": float("nan"), "run": None, "group": 3}
    assert env.reset(**RESET | row).observation == env.reset(**RESET).observation


def test_a_gap_in_a_data_frames_row_counts_as_no_value(env):
    gaps = dict.fromkeys(["seed", "step", "episode_id"], float("nan"))
    assert env.reset(task_id=f"{TASK}-i1", **gaps).observation["ok"]
    assert env.state()["episode_id"] != "NaN"


def test_a_reset_starts_with_a_clean_workspace(env):
    look = python("import os; print(os.path.exists('mine')); open('mine', 'w')")
    env.reset(**RESET)
    assert [env.step(look).observation["output"] for _ in range(2)] == ["False\n", "True\n"]
    env.reset(**RESET)
    assert env.step(look).observation["output"] == "False\n"


@pytest.mark.parametrize(
    "reset", [{"task_id": TASK, "seed": 918273645546}, {"task_id": f"{TASK}-i918273645546"}]
)
def test_the_seed_is_in_no_observation_and_not_in_the_state(env, reset):
    results = [env.reset(**reset, plain_names=True)]
    look_around = python("import os, sys; print(os.environ, sys.argv, os.getcwd(), os.listdir())")
    results += map(env.step, [LIST_FILES, look_around, {"tool": "teleport"}, submit(0), LIST_FILES])
    seen = json.dumps([*(result.observation for result in results), env.state()])
    assert "states.csv" in seen and "918273645546" not in seen
