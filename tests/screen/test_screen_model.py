"""`deskgym screen --model` plays a scripted endpoint by the Arena trainer's rules."""

import json
from collections import Counter

import pytest
from browser import RIGHT, WRONG
from endpoint import FRAME, TOKENIZER, Raw, completion, endpoint_fixture, screen_fixture  # noqa: F401
from harness import deskgym, runtime_in, show, task_ids
from wire import BUDGET, TASK, stats

INSTANCE = f"{TASK}-i1"
FINISH = {"finish": True}
WRITE_ANSWER = {"action_type": "write_file", "file_path": "answer.txt", "content": RIGHT}
UNKNOWN_TOOL = {"tool": "guess"}


def example(request, argument, value):
    """The briefing's example call that takes `argument`, by the names that the instance drew."""
    briefing = json.loads(request.body["messages"][1]["content"])["output"]
    calls = [json.loads(line) for line in briefing.splitlines() if line.startswith('{"tool"')]
    call = calls[{"code": -2, "answer": -1}[argument]]
    return {"tool": call["tool"], "args": dict.fromkeys(call["args"], value)}


def length(messages):
    return sum(len(message["content"]) + FRAME for message in messages)


def test_the_model_sees_the_schema_and_then_each_observation_as_json(server, endpoint, screen):
    turns = [("code", "print(6 * 7)"), ("answer", RIGHT)]
    endpoint.script = lambda request: f" {json.dumps(example(request, *turns[request.turn]))}\n"
    [episode] = screen(INSTANCE)
    assert (episode["outcome"], episode["cause"], episode["plain_names"]) == ("solved", "solved", False)
    first, second = endpoint.requests
    assert (first.path, first.body["model"], first.body["temperature"]) == (
        "/v1/chat/completions",
        "org/tiny",
        0.7,
    )
    assert [message["role"] for message in second.body["messages"]] == ["system", "user", "assistant", "user"]
    system, task, reply, result = (message["content"] for message in second.body["messages"])
    assert json.loads(system[system.index("{") :]) == server.http.get("/schema").json()["action"]
    assert json.loads(task) == episode["reset_observation"]
    assert reply == episode["steps"][0]["report"]["reply"] and reply.startswith(" {")
    assert json.loads(result)["output"] == "42\n"


def test_a_desks_name_stands_for_its_tasks(endpoint, screen):
    endpoint.script = lambda request: FINISH
    assert sorted(episode["task_id"] for episode in screen("Manager")) == sorted(task_ids("manager"))


def test_a_group_shares_an_instance_and_the_table_counts_each_cause(server, endpoint, screen):
    answers = iter([RIGHT, WRONG, WRONG, FINISH, "Sure!", completion("{", "length")] * 2)
    endpoint.script = lambda request: (
        example(request, "answer", answer) if (answer := next(answers)) in (RIGHT, WRONG) else answer
    )
    episodes = screen(INSTANCE, INSTANCE.upper(), groups=2, group_size=6)
    assert sorted(Counter(episode["group_id"] for episode in episodes).values()) == [6, 6]
    mean = sum(episode["completion_tokens"] for episode in episodes) / 12
    row, total = (line.split() for line in screen.stdout.splitlines()[1:3])
    assert row[:-1] == [TASK, "12", "17%", "(1-86)", "77%", "(12-99)", "2", "4", "2", "0", "2", "2"]
    assert abs(int(row[-1]) - mean) <= 0.5 and total == ["total", *row[1:]]
    causes = {"solved": 2, "wrong": 4, "gave_up": 2, "out_of_tokens": 2, "malformed_reply": 2}
    [row] = stats(server, run=screen.run)["tasks"]
    assert (row["causes"], row["mean_completion_tokens"]) == (causes, pytest.approx(mean))
    assert len(server.episodes(run=screen.run, cause="wrong")) == 4
    assert len(server.episodes(run=screen.run, search="sURE!")) == 2
    screen(INSTANCE, "--json", groups=2, group_size=6)
    summary = {"task_id": TASK, "episodes": 12, "solved": 2, "causes": causes, "unplayed": 0}
    [row] = json.loads(screen.stdout)["tasks"]
    assert row == row | summary | {"instances": 1, "mean_completion_tokens": pytest.approx(mean)}


def test_groups_differ_in_instance_and_two_runs_meet_the_same_ones(endpoint, screen):
    def seeds(**flags):
        screen.run += "+"
        return sorted(episode["seed"] for episode in screen(TASK, groups=2, group_size=2, **flags))

    endpoint.by_turn(FINISH)
    first = seeds()
    assert first[0] == first[1] != first[2] == first[3] < 2**52
    assert seeds(model="other") == first != seeds(seed=1)
    assert all(2**52 <= seed < 2**53 for seed in seeds(split="test"))


@pytest.mark.parametrize(
    ("reply", "detail"),
    [
        ('Here it is: {"tool": "guess"}', "not bare JSON"),
        ('```json\n{"tool": "guess"}\n```', "not bare JSON"),
        ('{"tool": "guess"} {"tool": "guess"}', "trailing characters"),
        ('{"tool": "guess", "args": {"code": "a\nb"}}', "control character"),
        ('{"tool": 7}', '"tool" has the type number'),
        ('{"tool": "guess", "args": {"a": ' + "[" * 125 + "]" * 125 + "}}", "the server cannot read"),
        (completion("", tokens=1), "not bare JSON"),
        ('{"tool": "guess", "args": {"a": "<think>"}', "not bare JSON"),
    ],
    ids=range(8),
)
def test_a_malformed_reply_ends_the_episode_through_the_finishing_action(endpoint, screen, reply, detail):
    endpoint.by_turn(reply)
    [episode] = screen(INSTANCE)
    assert (episode["reward"], episode["cause"], len(endpoint.requests)) == (0, "malformed_reply", 1)
    [step] = episode["steps"]
    assert step["action"]["tool"] == "end_episode" and detail in step["report"]["detail"]
    assert isinstance(reply, Raw) or step["report"]["reply"] == reply


def test_a_reply_too_long_for_the_server_is_scored_and_not_lost(endpoint, screen):
    endpoint.by_turn({"tool": "guess", "args": {"text": "\U0001f600" * 70_000}})
    [episode] = screen(INSTANCE, completion_tokens=10**6, context_tokens=10**6)
    assert episode["cause"] == "malformed_reply" and "1 MiB" in episode["steps"][0]["report"]["detail"]


@pytest.mark.parametrize("last", ["I am done.", completion('{"action_type', "length"), FINISH])
def test_finishing_grades_the_workspace(endpoint, screen, last):
    endpoint.by_turn({"action": WRITE_ANSWER}, last)
    [episode] = screen(INSTANCE, interface="terminal")
    assert (episode["reward"], episode["cause"]) == (1, "solved")
    assert [step["action"] for step in episode["steps"]] == [WRITE_ANSWER, {"action_type": "evaluate"}]


@pytest.mark.parametrize("interface", ["evidence", "manager"])
def test_an_interface_plays_its_own_tasks_and_finishes_them(endpoint, screen, interface):
    endpoint.by_turn("Sure!")
    episodes = screen(interface=interface)
    assert sorted(episode["task_id"] for episode in episodes) == sorted(task_ids(interface))
    assert {(episode["interface"], episode["cause"]) for episode in episodes} == {
        (interface, "malformed_reply")
    }


def test_tokens_are_counted_as_the_trainer_counts_them(endpoint, screen):
    endpoint.script = lambda _: UNKNOWN_TOOL
    [episode] = screen(INSTANCE)
    assert (episode["cause"], len(endpoint.requests)) == ("out_of_calls", BUDGET)
    for request in endpoint.requests:
        assert request.body["max_tokens"] == 8192 - length(request.body["messages"][2:]) - FRAME
    whole = [*endpoint.requests[-1].body["messages"], {"content": json.dumps(UNKNOWN_TOOL)}]
    assert (episode["completion_tokens"], episode["context_tokens"]) == (length(whole[2:]), length(whole))


@pytest.mark.parametrize(("budget", "skipped"), [("completion", 2), ("context", 0)])
def test_an_observation_that_overflows_a_budget_ends_the_episode(endpoint, screen, budget, skipped):
    endpoint.by_turn(UNKNOWN_TOOL, FINISH)
    screen(INSTANCE)
    full = length(endpoint.requests[1].body["messages"][skipped:]) + FRAME

    def play(tokens):
        screen.run += "+"
        endpoint.requests.clear()
        [episode] = screen(INSTANCE, **{f"{budget}_tokens": tokens})
        return episode["cause"], episode["steps"][-1]["report"]["detail"], len(endpoint.requests)

    assert play(full) == ("out_of_tokens", f"the observation used up the {budget} budget", 1)
    assert play(full + len(json.dumps(FINISH)) - 1) == ("out_of_tokens", "the reply ran out of tokens", 2)
    assert play(full + len(json.dumps(FINISH))) == ("gave_up", None, 2)


def test_reasoning_costs_tokens_whether_it_is_shown_or_hidden(endpoint, screen):
    reply = json.dumps(FINISH)
    endpoint.in_order(completion(reply, reasoning_content="hm" * 50), completion(reply, tokens=301))
    shown, hidden = screen(INSTANCE, group_size=2, concurrency=1)
    assert (shown["completion_tokens"], hidden["completion_tokens"]) == (
        100 + len(reply) + FRAME,
        300 + FRAME,
    )
    assert shown["steps"][0]["report"]["reasoning"] == "hm" * 50


def test_extra_fields_pass_through(endpoint, screen):
    endpoint.by_turn(FINISH)
    extra = {"provider": {"only": ["one"]}, "chat_template_kwargs": {"enable_thinking": False}, "top_p": 0.95}
    screen(INSTANCE, "--extra", '{"temperature": null, "max_completion_tokens": 99}', extra=json.dumps(extra))
    [request] = endpoint.requests
    del request.body["messages"]
    assert request.body == extra | {"model": "org/tiny", "max_completion_tokens": 99}


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
def test_the_base_url_is_taken_as_people_paste_it(endpoint, screen, ending):
    endpoint.by_turn(FINISH)
    screen(
        INSTANCE,
        base_url=None,
        environment={"OPENAI_BASE_URL": endpoint.url.removeprefix("http://") + ending},
    )
    assert [request.path for request in endpoint.requests] == ["/v1/chat/completions"]


def test_the_tokenizer_comes_from_the_hub_by_the_models_name(endpoint, screen):
    files = {"/org/tiny/resolve/main/tokenizer.json": Raw(302, headers={"Location": "/blob"})}
    files["/blob"] = Raw(200, TOKENIZER)
    endpoint.script = lambda request: FINISH if request.body else files.get(request.path, Raw(404))
    screen(INSTANCE, model="org/unknown", tokenizer=None, status=1)
    assert "404" in screen.stderr and "--tokenizer" in screen.stderr
    screen(INSTANCE, tokenizer="org/unknown", status=1)
    assert "404" in screen.stderr and len(endpoint.requests) == 3
    _, episode = screen(INSTANCE, model="org/tiny:provider", tokenizer=None, environment={"HF_TOKEN": "hf_x"})
    assert episode["completion_tokens"] == len(json.dumps(FINISH)) + FRAME
    assert [request.headers["Authorization"] for request in endpoint.requests[3:]] == ["Bearer hf_x"] * 2 + [
        None
    ]


def test_without_a_url_it_starts_a_server_whose_log_stays(endpoint, screen, start_server):
    home = start_server()
    own = {"url": None, "run": None, "data_dir": home.data_dir, "runtime_dir": runtime_in(home.home / "own")}
    screen(INSTANCE, **own, status=1)
    assert "pass --url" in screen.stderr
    home.stop()
    turns = [("code", "import os; print(dict(os.environ))"), ("answer", RIGHT)]
    endpoint.script = lambda request: example(request, *turns[request.turn])
    for _ in range(2):
        screen(
            INSTANCE, **own, group_size=2, environment={"OPENAI_API_KEY": "sk-secret", "TMPDIR": home.tmp_dir}
        )
    assert len(endpoint.requests) == 4 and list(home.tmp_dir.iterdir()) == []
    exported = deskgym("export", "episodes", "--out", "-", "--data-dir", home.data_dir).stdout
    episodes = [json.loads(line) for line in exported.splitlines()]
    assert [(episode["run"], episode["cause"]) for episode in episodes] == [("org/tiny", "solved")] * 2
    assert "HOME" in episodes[0]["steps"][0]["observation"]["output"] and "sk-secret" not in exported


def test_a_private_space_gets_its_bearer_token_beside_the_servers_own(endpoint, screen, start_server):
    behind = start_server(DESKGYM_TOKEN="own")

    def space(request):
        if request.path.startswith("/v1/"):
            return example(request, "answer", show(TASK, 1)["reference"][-1]["args"]["answer"])
        if request.headers["Authorization"] != "Bearer hf_private":
            return Raw(404, "<html>Not found</html>")
        passed = {name: value for name, value in request.headers.items() if name.lower().startswith("x-")}
        reply = behind.http.request(request.command, request.path, content=request.content, headers=passed)
        return Raw(reply.status_code, reply.text, {"X-Session-Id": reply.headers.get("X-Session-Id", "")})

    endpoint.script = space
    screen(
        INSTANCE, url=endpoint.url, environment={"DESKGYM_TOKEN": "own", "HF_TOKEN": "hf_private"}, status=1
    )
    assert "DESKGYM_SPACE_TOKEN" in screen.stderr
    tokens = {"DESKGYM_TOKEN": "own", "DESKGYM_SPACE_TOKEN": "hf_private"}
    screen(INSTANCE, "--json", url=endpoint.url, environment=tokens)
    assert json.loads(screen.stdout)["total"]["solved"] == 1
    replayed = deskgym("replay", 1, "--url", endpoint.url, "--runtime-dir", behind.home / "runtime", **tokens)
    assert replayed.stdout.count("same") == 2


@pytest.mark.parametrize(
    ("argument", "flags", "named"),
    [
        ("line-oee-L0", {}, "the nearest is line-oee-L1"),
        (TASK, {"interface": "manager"}, "manager interface has no task"),
        (TASK, {"extra": "top_p=1"}, "a JSON object"),
        (TASK, {"extra": '{"stream": true}'}, "stream"),
        (TASK, {"tokenizer": "missing/tokenizer.json"}, "no such file"),
        (TASK, {"tokenizer": __file__}, "no tokenizer.json"),
        (TASK, {"api_key_env": "sk-pasted"}, "--api-key-env"),
        (TASK, {"base_url": None}, "--base-url"),
        (TASK, {"policy": "scripted"}, "--policy"),
        (TASK, {"chance": 1}, "--chance"),
        (TASK, {"run": ""}, "1 to 255"),
        (TASK, {"groups": 2**32 - 1}, "the limit is"),
    ],
    ids=range(12),
)
def test_a_bad_argument_is_named_before_anything_is_paid_for(endpoint, screen, argument, flags, named):
    process = screen.start(argument, **flags)
    _, message = process.communicate(timeout=60)
    assert process.returncode in (1, 2) and named in message and "sk-pasted" not in message
    assert endpoint.requests == [] and screen.episodes() == []


def test_a_call_that_gets_busy_is_waited_for_and_runs_once(start_server, endpoint, screen):
    screen.server = start_server("--deadline-s", 1)
    slow = "import time\nopen('count', 'a').write('x')\ntime.sleep(2.5)\nprint(open('count').read())"
    turns = [("code", slow), ("answer", RIGHT)]
    endpoint.script = lambda request: example(request, *turns[request.turn])
    [episode] = screen(INSTANCE)
    assert (episode["outcome"], episode["calls"]) == ("solved", 2) and stats(screen.server)[
        "busy_replies"
    ] > 0
    _, second = endpoint.requests
    assert json.loads(second.body["messages"][-1]["content"])["output"] == "x\n"
