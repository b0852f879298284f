"""`screen --calls native`, set-ups that do not match, and which endpoint a run belongs to."""

import json

import pytest
from browser import RIGHT, WRONG
from endpoint import (  # noqa: F401
    TOKENIZER,
    Raw,
    calling,
    completion,
    endpoint_fixture,
    screen_fixture,
    with_usage,
)
from harness import deskgym, show
from wire import TASK, HttpSession

INSTANCE = f"{TASK}-i1"
FINISH = {"finish": True}
NATIVE = {"calls": "native", "tokenizer": None}
SHELL = NATIVE | {"interface": "terminal"}
WRITE_ANSWER = ("write_file", {"path": "answer.txt", "content": RIGHT})


def listed(request, index, value):
    """A call of the tool at `index`, by the names that the instance drew."""
    function = request.body["tools"][index]["function"]
    return function["name"], dict.fromkeys(function["parameters"]["required"], value)


def play_turns(endpoint, *turns, window=None):
    def script(request):
        turn = turns[request.turn]
        return with_usage(request, turn(request) if callable(turn) else turn, window)

    endpoint.script = script


def test_a_right_policy_with_tool_calls_solves_all_without_a_tokenizer(server, endpoint, screen):
    play_turns(
        endpoint,
        lambda it: calling(listed(it, 0, ""), listed(it, 2, "print(6 * 7)"), reasoning_content="Look first."),
        lambda it: calling(listed(it, 3, RIGHT), content="<think>\nSure now.\n</think>\nHere it is."),
    )
    episodes = screen(INSTANCE, "--json", groups=4, group_size=4, **NATIVE)
    assert [(it["cause"], it["native_tools"]) for it in episodes] == [("solved", True)] * 16
    assert json.loads(screen.stdout)["calls"] == "native"
    assert {request.path for request in endpoint.requests} == {"/v1/chat/completions"}

    last = next(request for request in endpoint.requests if request.turn == 1)
    task, turn, listing, printed = last.body["messages"]
    assert task == {"role": "user", "content": episodes[0]["reset_observation"]["output"]}
    assert turn["reasoning_content"] == "Look first." and "states.csv" in listing["content"]
    assert printed == {"role": "tool", "tool_call_id": "call_1", "content": "42\n"}
    reports = [step["report"] for step in episodes[0]["steps"]]
    assert [(it["reply"], it["reasoning"], "same_turn" in it) for it in reports] == [
        ("", "Look first.", False),
        (None, None, True),
        ("Here it is.", "Sure now.", False),
    ]
    read = with_usage(last, completion("")).body["usage"]
    assert 0 <= episodes[0]["context_tokens"] - sum(read.values()) <= 5


def test_a_reply_without_a_call_ends_the_episode_and_its_work_is_graded(endpoint, screen):
    play_turns(endpoint, calling(WRITE_ANSWER), completion("Done."))
    assert screen(INSTANCE, **SHELL)[0]["cause"] == "solved"
    play_turns(endpoint, completion("I cannot."))
    assert screen(INSTANCE, group_size=2, **SHELL)[1]["cause"] == "gave_up"


def test_a_botched_call_costs_one_and_is_not_sent_back_to_the_endpoint(endpoint, screen):
    broken = completion("<tool_call>{oops</tool_call>")
    play_turns(endpoint, calling(("bash", '{"command": "ec'), ("teleport", "")), broken)
    [episode] = screen(INSTANCE, **SHELL)
    _, turn, cut_short, unknown = endpoint.requests[1].body["messages"]
    assert [call["function"]["arguments"] for call in turn["tool_calls"]] == ["{}", "{}"]
    assert "cut short" in cut_short["content"] and "Unknown tool" in unknown["content"]
    assert (episode["calls"], episode["cause"]) == (2, "malformed_reply")


def test_the_endpoints_usage_holds_the_budget(endpoint, screen):
    endpoint.script = lambda it: with_usage(it, calling(("bash", {"command": "seq 1000 1300"})))
    [episode] = screen(INSTANCE, completion_tokens=1500, **SHELL)
    assert episode["cause"] == "out_of_tokens" and 2 <= len(endpoint.requests) <= 4
    limits = [request.body["max_tokens"] for request in endpoint.requests]
    assert limits == sorted(limits, reverse=True) and limits[0] == 1495


def test_a_resumed_episode_pays_for_no_turn_twice(endpoint, screen):
    first = calling(("bash", {"command": "echo one"}), WRITE_ANSWER, reasoning="Why not.")
    endpoint.script = lambda it: Raw(400, "no") if it.turn else with_usage(it, first)
    screen(INSTANCE, status=1, **SHELL)
    play_turns(endpoint, None, completion("Done."))
    assert screen(INSTANCE, **SHELL)[-1]["cause"] == "solved"
    assert [it.turn for it in endpoint.requests] == [0, 1, 1]
    assert endpoint.requests[1].body["messages"] == endpoint.requests[2].body["messages"]


ACTION = json.dumps({"tool": "submit", "args": {"answer": RIGHT}})
REFUSED_CALLS = [
    Raw(400, {"error": {"message": "Failed to call a function.", "code": "tool_use_failed"}}),
    Raw(500, {"error": {"message": "error parsing tool call: raw='{', err=unexpected end of JSON input"}}),
]
AS_TEXT = json.dumps({"name": "submit", "arguments": {"answer": RIGHT}})


@pytest.mark.parametrize(
    ("flags", "reply", "remedy"),
    [
        ({}, completion(f"<think>\nEasy.\n</think>\n{ACTION}"), "reasoning parser"),
        ({}, completion(f"Easy.\n</think>\n{ACTION}"), "enable_thinking"),
        ({}, completion("<think>\nLet me", "length"), "enable_thinking"),
        ({}, calling(("submit", {"answer": RIGHT})), "--calls native"),
        ({}, completion(f"<tool_call>\n{AS_TEXT}\n</tool_call>"), "--calls native"),
        ({"calls": "native"}, completion(f"<tool_call>\n{AS_TEXT}\n</tool_call>"), "--tool-call-parser"),
        ({"calls": "native"}, completion(AS_TEXT), "--tool-call-parser"),
        ({"calls": "native"}, completion("<tool_call>{oops"), "--tool-call-parser"),
        ({"calls": "native"}, completion("[submit(answer='1')]"), "--tool-call-parser"),
        (NATIVE, Raw(200, completion("Hello.").body | {"usage": {"prompt_tokens": 150}}), "takes tools"),
        ({}, REFUSED_CALLS[0], "--calls native"),
        (NATIVE, calling(("submit", {"answer": RIGHT})), "--tokenizer"),
    ],
    ids=range(12),
)
def test_a_mismatch_stops_with_its_remedy_and_scores_nothing(server, endpoint, screen, flags, reply, remedy):
    endpoint.script = lambda _: reply
    episodes = screen(INSTANCE, groups=4, group_size=4, concurrency=2, status=1, **flags)
    assert remedy in screen.stderr and screen.stdout == "" and len(endpoint.requests) <= 8
    assert {episode["reward"] for episode in episodes} == {None}
    options = ["--run", screen.run, "--url", server.url, "--out", screen.tokenizer.parent / "tasks.txt"]
    assert "no episode with a reward" in deskgym("select", *options, check=False).stderr


@pytest.mark.parametrize("botched", [*REFUSED_CALLS, completion(f"<tool_call>{AS_TEXT}")], ids=range(3))
def test_a_call_that_a_working_parser_refuses_is_the_models_failure_and_gets_no_second_try(
    endpoint, screen, botched
):
    endpoint.in_order(botched, calling(WRITE_ANSWER, ("submit", {})))
    [episode] = screen(INSTANCE, calls="native", interface="terminal")
    assert (episode["cause"], episode["calls"]) == ("malformed_reply", 0)


def test_a_stray_closing_tag_is_only_a_malformed_reply(endpoint, screen):
    endpoint.by_turn("Sorry. </think>")
    assert screen(INSTANCE)[0]["cause"] == "malformed_reply"


def test_a_prompt_that_stays_at_one_size_is_truncated(endpoint, screen):
    play_turns(endpoint, *[calling(("bash", {"command": "true"}))] * 2, window=400)
    screen(INSTANCE, status=1, **SHELL)
    assert "it read 400 tokens" in screen.stderr and len(endpoint.requests) == 2


@pytest.mark.parametrize("window", [50, 2048, 4096, None])
@pytest.mark.parametrize("calls", ["json", "native"])
def test_a_truncated_prompt_is_no_score(endpoint, screen, calls, window):
    command = {"command": "seq 10000 11600"}
    long = calling(("bash", command)) if calls == "native" else completion(json.dumps(command))
    play_turns(endpoint, long, long, completion(json.dumps(FINISH)), window=window)
    flags = {"calls": calls, "interface": "terminal", "tokenizer": None, "model": "no such name"}
    [episode] = screen(INSTANCE, status=1 if window else 0, completion_tokens=16_000, **flags)
    assert ("OLLAMA_CONTEXT_LENGTH" in screen.stderr, episode["reward"]) == (
        (True, None) if window else (False, 0)
    )


def reasoning_model(request):
    """It refuses as OpenAI's do, one field at a time."""
    if not request.body:
        return Raw(401)
    if "max_tokens" in request.body:
        text = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens'."
        return Raw(400, {"error": {"message": text, "param": "max_tokens", "code": "unsupported_parameter"}})
    if request.body.get("temperature", 1) != 1:
        text = "Unsupported value: 'temperature' does not support 0.7 with this model."
        return Raw(400, {"error": {"message": text, "param": "temperature", "code": "unsupported_value"}})
    assert request.body["max_completion_tokens"] > 8000
    if "tools" in request.body:
        return with_usage(request, calling(WRITE_ANSWER, ("submit", {})), tokens=900)
    write = {"action_type": "write_file", "file_path": "answer.txt", "content": RIGHT}
    return with_usage(request, completion(json.dumps(FINISH if request.turn else write)), tokens=90)


@pytest.mark.parametrize("calls", ["json", "native"])
def test_one_of_openais_reasoning_models_needs_no_further_flag(endpoint, screen, calls):
    endpoint.script = reasoning_model
    flags = SHELL | {"model": "o4-mini", "calls": calls}
    assert [it["cause"] for it in screen(INSTANCE, group_size=4, **flags)] == ["solved"] * 4
    assert screen.stderr.count("takes no temperature") == 1
    screen(INSTANCE, temperature=0.7, run=screen.run + "-asked", status=1, **flags)
    assert "'temperature' does not support" in screen.stderr and "mend the cause" in screen.stderr


@pytest.mark.parametrize(
    ("varies", "temperature", "warnings"), [(False, 0.7, 1), (True, 0.7, 0), (False, 0, 0)]
)
def test_an_endpoint_that_never_samples_is_warned_of(endpoint, screen, varies, temperature, warnings):
    endpoint.script = lambda _: json.dumps(FINISH) + " " * (varies and len(endpoint.requests) == 5)
    flags = {"interface": "terminal", "temperature": temperature, "concurrency": 1}
    assert len(screen(INSTANCE, group_size=16, **flags)) == 16
    assert screen.stderr.count("ignores the temperature") == warnings


def test_the_saved_hub_login_fetches_the_tokenizer_and_goes_to_no_endpoint_unasked(endpoint, screen):
    (screen.tokenizer.parent / "hub").mkdir()
    (screen.tokenizer.parent / "hub/token").write_text("hf_saved\n")
    endpoint.script = lambda request: FINISH if request.body else Raw(200, TOKENIZER)
    screen(INSTANCE, tokenizer=None)
    screen(INSTANCE, group_size=2, api_key_env="HF_TOKEN")
    assert [it.headers["Authorization"] for it in endpoint.requests] == [
        "Bearer hf_saved",
        None,
        "Bearer hf_saved",
    ]


def test_a_run_says_what_it_reused_and_belongs_to_its_endpoint_and_its_calls(endpoint, screen):
    endpoint.script = lambda _: FINISH
    other = f"{endpoint.url}/second/v1"
    screen(INSTANCE, group_size=2)
    assert "reused" not in screen.stderr
    screen(INSTANCE, group_size=3, base_url=f"{endpoint.url}/v1/chat/completions?key=another")
    assert ": 2 of 3" in screen.stderr
    screen(INSTANCE, group_size=3, base_url=other, status=1)
    assert "--same-model" in screen.stderr and screen.stdout == ""
    screen(INSTANCE, group_size=4, calls="native", status=1)
    assert "was played with --calls json" in screen.stderr and len(endpoint.requests) == 3
    screen(INSTANCE, "--same-model", group_size=4, base_url=other)
    assert len(screen(INSTANCE, "--json", group_size=5, base_url=other)) == 5
    assert json.loads(screen.stdout)["reused"] == 4


def test_another_endpoints_unfinished_episode_is_not_taken_up(endpoint, screen):
    endpoint.script = lambda it: Raw(400, "no") if it.turn else {"tool": "guess"}
    screen(INSTANCE, status=1)
    endpoint.script = lambda _: FINISH
    assert screen(INSTANCE, base_url=f"{endpoint.url}/second/v1")[-1]["calls"] == 0


def test_select_never_mixes_the_two_kinds_of_calls(server, screen, tmp_path):
    for native_tools, answers in [(False, [RIGHT] * 4), (True, [RIGHT, WRONG] * 4)]:
        for answer in answers:
            session = HttpSession(server, run=screen.run, native_tools=native_tools)
            session.step({"name": "submit", "arguments": {"answer": answer}})

    def select(*options):
        source = ["--run", screen.run, "--url", server.url, "--out", tmp_path / "tasks.txt", "--json"]
        return deskgym("select", TASK, *source, *options, check=False)

    assert "choose one with --calls" in select().stderr
    for calls, counts in [("json", (4, 4)), ("native", (4, 8))]:
        [choice] = json.loads(select("--calls", calls).stdout)
        assert (choice["solved"], choice["episodes"]) == counts


def test_pass_at_k_and_its_interval_count_instances(endpoint, screen):
    """Of each task's two instances, one is solved once in four attempts and the other never."""
    tasks, attempts = [TASK, "exact-count-L1"], {}

    def script(request):
        task = request.body["messages"][0]["content"]
        row = screen.server.episodes(run=screen.run)[0]
        attempts[task, row["seed"]] = attempts.get((task, row["seed"]), 0) + 1
        is_right = row["group"] == "group-0" and attempts[task, row["seed"]] == 1
        answer = show(row["task_id"], row["seed"])["reference"][-1]["args"]["answer"] if is_right else "-1"
        return with_usage(request, calling(listed(request, 3, answer)))

    endpoint.script = script
    screen(*tasks, "--json", groups=2, group_size=4, concurrency=1, **NATIVE)
    summary = json.loads(screen.stdout)
    assert (summary["k"], [row["task_id"] for row in summary["tasks"]]) == (4, tasks)
    for row, instances, low, high in [
        (summary["tasks"][1], 2, 0.0945, 0.9055),
        (summary["total"], 4, 0.15, 0.85),
    ]:
        assert (row["instances"], row["pass_at_1"]["rate"]) == (instances, 0.125)
        assert row["pass_at_k"] == pytest.approx({"rate": 0.5, "low": low, "high": high}, abs=1e-4)
