"""The environment through skyrl_gym's registry. It runs only when named; docs/other-trainers.md says how."""

import gc
import signal
import subprocess
import sys
import uuid
from types import SimpleNamespace

import pytest
import skyrl_gym
from harness import ROOT, clean_environment, eventually, show
from tagged_calls import TASK, WORKSPACE_TASK, call, right_answer, work_without_submitting

from deskgym_env import EpisodeLostError, ServerError, fetch_rows, make_rows
from deskgym_env.skyrl_env import token_limit

BYTES = SimpleNamespace(encode=str.encode)


def start(server, task=TASK, *, row=None, max_turns=10, **options):
    """As SkyRL's generator does: every column but the prompt is an extra."""
    name, extras = f"deskgym-{uuid.uuid4()}", dict(row or make_rows([task], "train", 1)[0])
    options = {"base_url": server.url, "plain_names": True} | options
    skyrl_gym.register(
        name, "deskgym_env.skyrl_env:DeskgymTextEnv", {"is_too_long": lambda _: False} | options
    )
    prompt = extras.pop("prompt")
    env = skyrl_gym.make(name, env_config={}, extras=extras | {"max_turns": max_turns})
    return env, env.init(prompt)[0]


def shown(step):
    assert (step["reward"], step["done"]) == (0, False)
    (message,) = step["observations"]
    return message["content"]


def has_no_session(server):
    return "\ndeskgym_sessions 0\n" in server.http.get("/metrics").text


@pytest.fixture
def run():
    return str(uuid.uuid4())


def test_the_package_imports_neither_library():
    code = "import deskgym_env, sys; assert not {'skyrl_gym', 'verl'} & set(sys.modules)"
    environment = clean_environment(PYTHONPATH=ROOT / "python")
    assert subprocess.run([sys.executable, "-c", code], env=environment).returncode == 0


def test_a_test_row_is_one_group_and_pays_once(server, run):
    (row,) = fetch_rows(server.url, "test", 1, task_ids=[TASK])
    for reply, reward in [(right_answer(2**52), 1), (call("submit", answer="-1"), 0), ("I give up.", 0)]:
        env, _ = start(server, row=row, run=run, step=lambda: 3)
        assert env.step(reply) == {"observations": [], "reward": reward, "done": True, "metadata": {}}
        assert env.step(reply)["reward"] == 0
        assert env.get_metrics() == {"unpaid_length_stop": False}
        env.close()
    episodes = server.episodes(run=run)[::-1]
    assert [episode["outcome"] for episode in episodes] == ["solved", "wrong", "gave_up"]
    assert {(episode["seed"], episode["step"]) for episode in episodes} == {(2**52, 3)}
    assert len({episode["group_id"] for episode in episodes}) == 1
    assert eventually(lambda: has_no_session(server))


def test_the_prompt_has_the_rows_messages_the_tools_and_the_task(server):
    prompt = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Solve: "}]
    env, (system, user) = start(server, row={"prompt": prompt, "task_id": TASK, "seed": 0})
    env.close()
    assert system["content"].startswith("Be brief.") and '"name": "read_file"' in system["content"]
    assert user["content"].startswith("Solve: " + show(TASK, 0)["instruction"].strip())


def test_calls_run_in_order_and_the_text_reaches_the_log(server, run):
    env, _ = start(server, run=run)
    write = call("python", code="open('n', 'w').write('forty-two')")
    read = call("python", code="print(open('n').read())")
    first, second = shown(env.step(f"<think>Hmm.</think>Two calls.{write}{read}")).split("</tool_response>\n")
    assert "forty-two" in second and "forty-two" not in first
    assert env.step(right_answer())["reward"] == 1
    (episode,) = server.episodes(run=run)
    report = server.http.get(f"/api/episodes/{episode['id']}").json()["steps"][0]["report"]
    assert (report["reply"], report["reasoning"]) == ("Two calls.", "Hmm.")


@pytest.mark.parametrize(
    ("botched", "remedy"),
    [
        ('<tool_call>{"name": "submit", "arguments": {"answer": 1,}}</tool_call>', "not valid JSON"),
        ('<tool_call>{"name": "submit", "arguments": {"ans', "cut short"),
        ("<tool_call>[1]</tool_call>", "not an object"),
        ('<tool_call>{"name": 7}</tool_call>', "name of a tool"),
        ('<tool_call>{"name": "read_file"}</tool_call>', '"path"'),
        pytest.param(f"<tool_call>{'[' * 100_000}</tool_call>", "JSON", id="deep"),
        (call("\ud800"), "Unknown tool"),
    ],
)
def test_a_botched_call_costs_a_call(server, run, botched, remedy):
    env, _ = start(server, run=run)
    assert remedy in shown(env.step(botched))
    assert env.step(right_answer())["reward"] == 1
    assert server.episodes(run=run)[0]["calls"] == 2


@pytest.mark.parametrize(
    ("reply", "opens_thinking"),
    [("<think>{}</think>No.", False), ("{}</think>No.", False), ("<think>{}", False), ("{}", True)],
)
def test_thinking_is_never_a_call(server, run, reply, opens_thinking):
    env, _ = start(server, run=run, opens_thinking=opens_thinking)
    assert env.step(reply.format(right_answer()))["reward"] == 0
    assert server.episodes(run=run)[0]["outcome"] == "gave_up"


def test_the_last_turn_grades_the_workspace(server):
    env, _ = start(server, WORKSPACE_TASK, max_turns=1)
    step = env.step(work_without_submitting())
    assert (step["reward"], step["done"]) == (1, True)


def test_a_token_limit_grades_the_workspace_before_skyrl_stops(server):
    env, _ = start(server, WORKSPACE_TASK, is_too_long=token_limit(BYTES, 20_000))
    assert shown(env.step(work_without_submitting()))
    step = env.step("." * 20_000 + call("bash", command="true"))
    assert (step["reward"], step["done"]) == (1, True)


def test_a_prompt_over_the_limit_raises(server):
    with pytest.raises(ValueError, match="max_input_length"):
        start(server, is_too_long=token_limit(BYTES, 512))
    assert eventually(lambda: has_no_session(server))


def test_a_stop_without_a_last_step_is_graded_and_reported(server, run, caplog):
    env, _ = start(server, WORKSPACE_TASK, run=run)
    assert shown(env.step(work_without_submitting()))
    assert env.get_metrics() == {"unpaid_length_stop": True}
    env.close()
    env.close()
    assert caplog.text.count("earned 1, but SkyRL stopped it and counts 0") == 1
    assert server.episodes(run=run)[0]["outcome"] == "solved"


def test_a_lost_episode_raises(start_server):
    server = start_server()
    (stepped, _), (stopped, _) = start(server), start(server)
    server.stop(signal.SIGKILL)
    for _ in range(2):
        with pytest.raises(EpisodeLostError):
            stepped.step(right_answer())
    with pytest.raises(EpisodeLostError):
        stopped.close()


def test_a_dropped_environment_closes_its_session(start_server):
    server = start_server()
    env, _ = start(server)
    assert not has_no_session(server)
    del env
    gc.collect()
    assert eventually(lambda: has_no_session(server))


def test_the_token_comes_from_the_environment_or_the_headers(start_server, monkeypatch):
    token = uuid.uuid4().hex
    server = start_server(DESKGYM_TOKEN=token)
    with pytest.raises((ConnectionError, ServerError)):
        start(server, headers={"X-Deskgym-Token": "wrong"})
    assert start(server, headers={"X-Deskgym-Token": token})[0].step(right_answer())["reward"] == 1
    monkeypatch.setenv("DESKGYM_TOKEN", token)
    assert start(server)[0].step(right_answer())["reward"] == 1
