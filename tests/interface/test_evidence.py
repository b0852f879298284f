"""The `evidence` interface, and the same desk through `tools` and `terminal`."""

import json

import jsonschema
import pytest
from harness import NO_LANDLOCK, show, task_ids

MATH = {"task_id": "numeric-math", "seed": 5}
MEDIA = {"task_id": "media-m2", "seed": 5}


def answer_to(task_id, seed):
    (call,) = show(task_id, seed)["reference"]
    return call["args"]["answer"]


def submit(answer):
    return {"action": "submit", "answer": answer}


@pytest.fixture
def env(server):
    with server.client("/evidence") as client:
        yield client


def test_the_desk_has_its_five_tasks():
    assert task_ids("evidence") == [
        "numeric-math",
        "media-m1",
        "media-m2",
        "sec-path-v2",
        "sec-idor-membership",
    ]


@pytest.mark.parametrize("task_id", task_ids("evidence"))
def test_files_open_whole_and_the_reference_scores_in_every_interface(server, env, task_id):
    schema = server.http.get("/evidence/schema").json()
    answer, first = answer_to(task_id, 5), env.reset(task_id=task_id, seed=5).observation
    jsonschema.validate(first, schema["observation"])
    jsonschema.validate(submit(answer), schema["action"])
    assert set(first) == {"task_id", "output", "ok", "files", "calls_left"} and first["calls_left"] == 14
    texts = {
        path: env.step({"action": "open", "path": path}).observation["output"] for path in first["files"]
    }
    assert first["output"].startswith(texts["brief.md"]) and max(map(len, texts.values())) < 6000
    result = env.step(submit(answer) | {"work": "anything at all"})
    assert (result.reward, result.done, result.observation["files"]) == (1, True, first["files"])

    with server.client() as tools, server.client("/terminal") as terminal:
        tools.reset(task_id=task_id, seed=5)
        for path, text in texts.items():
            assert tools.step({"tool": "read_file", "args": {"path": path}}).observation["output"] == text
        assert tools.step({"tool": "submit", "args": {"answer": json.dumps(answer)}}).reward == 1

        path, content = (
            ("app.py", answer["app.py"]) if "app.py" in answer else ("answer.txt", json.dumps(answer))
        )
        assert path in terminal.reset(task_id=task_id, seed=5).observation["instruction"].splitlines()[-1]
        terminal.step({"action_type": "write_file", "file_path": path, "content": content})
        assert terminal.step({"action_type": "evaluate"}).reward == 1


def test_the_stated_format_binds_and_a_verdict_is_never_shown(env):
    value, media = answer_to(**MATH)["value"], answer_to(**MEDIA)
    wrong = [(MATH, answer) for answer in (value, {"value": str(value)}, {"value": [value]}, {"value": True})]
    wrong += [(MATH, {"value": value, "unit": None}), (MATH, f'{{"value": -1, "value": {value}}}')]
    wrong += [(MEDIA, media | {"covered_frames": float(media["covered_frames"])})]
    wrong += [(MEDIA, media | {"accepted": media["accepted"][::-1]})]
    source = answer_to("sec-path-v2", 5)["app.py"]
    wrong += [
        ({"task_id": "sec-path-v2", "seed": 5}, given) for given in (source, {"app.py": source, "b.py": ""})
    ]
    for reset, answer in wrong:
        env.reset(**reset)
        result = env.step(submit(answer))
        assert (result.reward, result.done, result.observation["output"]) == (0, True, "Answer submitted."), (
            answer
        )
    env.reset(**MATH)
    assert env.step(submit({"value": float(value)})).reward == 1


def test_calc_is_exact_and_refuses_without_ending_the_episode(env):
    env.reset(**MATH)
    for fields, expected in [
        ({"expression": "-2**2"}, "-4"),
        ({"expression": "2**3**2", "numbers": None}, "512"),
        ({"expression": "0.1+0.2", "numbers": []}, "3/10 ≈ 0.3"),
        ({"numbers": [0.1, 0.2, 9007199254740993, -0.3], "expression": ""}, "9007199254740993"),
    ]:
        assert env.step({"action": "calc", **fields}).observation["output"] == expected
    for fields in [{"expression": "9**9**9"}, {"expression": "1/0"}, {}, {"expression": "1", "numbers": [1]}]:
        result = env.step({"action": "calc", **fields})
        assert (result.observation["ok"], result.done) == (False, False)


def test_mistakes_cost_calls_and_only_a_submission_can_score(server, env):
    mistakes = [{}, {"action": 3}, {"action": "run"}, {"action": "open"}, {"action": "submit"}]
    mistakes += [{"action": "open", "path": "../secret"}, {"action": "calc", "numbers": "1 2"}]
    env.reset(**MATH, run="evidence-endings")
    results = [env.step(mistake) for mistake in mistakes * 2]
    assert [(result.observation["ok"], result.observation["calls_left"]) for result in results] == [
        (False, left) for left in range(13, -1, -1)
    ]
    assert results[-1].done and env.step(submit(answer_to(**MATH))).reward == 0
    env.reset(**MATH, run="evidence-endings")
    finished = env.step({"action": "finish", "answer": answer_to(**MATH)})
    assert (finished.reward, finished.done) == (0, True)
    assert [row["outcome"] for row in server.episodes(run="evidence-endings")] == ["gave_up", "out_of_calls"]


def test_each_reset_without_a_seed_is_fresh(env):
    assert len({env.reset(task_id="numeric-math").observation["output"] for _ in range(5)}) == 5
    assert env.reset().observation["task_id"] in task_ids("evidence")


def test_without_landlock_only_the_tasks_that_run_code_are_refused(start_server):
    server = start_server("--interface", "evidence", preexec_fn=NO_LANDLOCK)
    with server.client() as env:
        with pytest.raises(RuntimeError, match="does not enforce Landlock"):
            env.reset(task_id="sec-path-v2")
        env.reset(**MATH)
        assert env.step(submit(answer_to(**MATH))).reward == 1
