"""`inspect eval` on the installed package, against a real server and a scripted endpoint."""

import asyncio
import json
import subprocess
import sys
import zipfile

import pytest
from endpoint import Raw, completion, endpoint_fixture  # noqa: F401
from harness import ROOT, clean_environment, eventually, show
from inspect_ai._util.config import parse_cli_args
from inspect_ai.log import read_eval_log
from wire import HttpSession, ended, logged, transcript, unique

from deskgym_env import AsyncEpisode
from deskgym_env.inspect_task import deskgym

TASK = "exact-count-L1"
WORKSPACE_TASK = "sci_period-L1"
FIRST_TEST_SEED = 2**52
TOKEN, SPACE_TOKEN = "open-sesame", "hf_let-me-in"
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
# The `inspect` command, but without Gradio, which OpenEnv takes seconds to import.
INSPECT = "import sys; sys.modules['gradio'] = None; from inspect_ai._cli.main import main; main()"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    # Inspect gives a task its package's name only in a folder that is named so.
    folder = tmp_path_factory.mktemp("installed") / "site-packages"
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--target", folder, ROOT]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder


@pytest.fixture
def inspect(site, endpoint, tmp_path):
    def run(*arguments, **settings):
        settings |= {"PYTHONPATH": site, "XDG_DATA_HOME": tmp_path, "XDG_CACHE_HOME": tmp_path}
        settings |= {"MOCK_BASE_URL": f"{endpoint.url}/v1", "MOCK_API_KEY": "none"}
        command = [sys.executable, "-c", INSPECT, *map(str, arguments), "--display=plain"]
        options = {"cwd": tmp_path, "env": clean_environment(**settings), "timeout": 300}
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run


@pytest.fixture
def evaluate(inspect, tmp_path):
    """Runs an evaluation and gives its log. The keywords are the task's options."""

    def run(server, *flags, environment=None, **options):
        options = {"url": server.url, "instances": 1} | options
        flags = [
            "--model=openai-api/mock/tiny",
            *flags,
            *(f"-T{name}={value}" for name, value in options.items()),
        ]
        result = inspect("eval", "deskgym_env/deskgym", *flags, **environment or {})
        assert result.returncode == 0, result.stdout + result.stderr
        [path] = tmp_path.glob("logs/*.eval")
        return read_eval_log(path, resolve_attachments=True)

    return run


def turn(*calls, content="", **fields):
    """An assistant's message. A call is a name, and arguments as a dict or as the model's text."""
    written = []
    for name, arguments in calls:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        written.append({"id": unique(), "type": "function", "function": {"name": name, "arguments": text}})
    return {"content": content, "tool_calls": written} | fields


def reply(message, **usage):
    return Raw(200, completion(**message).body | {"model": "tiny", "usage": USAGE | usage})


def writing_the_answer():
    call = show(WORKSPACE_TASK, 0)["reference"][0]
    return call["tool"], call["args"]


def submission(tools, answer):
    """Under the names that the instance drew."""
    function = tools[-1]["function"]
    return function["name"], {function["parameters"]["required"][0]: answer}


def answer_of(instance):
    return instance["reference"][-1]["args"]["answer"]


def scores(log):
    return [sample.scores["reward"].value for sample in log.samples]


def test_samples_wait_for_sessions_and_score_their_rewards(start_server, endpoint, evaluate):
    server = start_server("--max-sessions", 2, DESKGYM_TOKEN=TOKEN)
    server.http.headers["X-Deskgym-Token"] = TOKEN
    solved = show(TASK, FIRST_TEST_SEED)

    def script(request):
        is_solved = request.body["messages"][0]["content"].startswith(solved["instruction"])
        call = submission(request.body["tools"], answer_of(solved) if is_solved else "0")
        return reply(turn(call, content="Here it is.", reasoning_content="Let me count."))

    endpoint.script = script
    tokens = {"DESKGYM_TOKEN": TOKEN, "DESKGYM_SPACE_TOKEN": SPACE_TOKEN}
    flags = ["--epochs=2", "--max-samples=8", "--log-level=debug", "--log-level-transcript=debug"]
    log = evaluate(server, *flags, environment=tokens, task_ids=f"{TASK},line-oee-L1", instances=2)

    assert (log.status, log.eval.task) == ("success", "deskgym_env/deskgym")
    assert len(endpoint.requests) == len(log.samples) == 8
    assert [sample.id for sample in log.samples if sample.scores["reward"].value] == [f"test-{TASK}-0"] * 2
    metrics = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
    by_task = {TASK: 0.5, f"{TASK} stderr": 0.5, "line-oee-L1": 0, "line-oee-L1 stderr": 0}
    assert metrics == pytest.approx({"mean": 0.25, "stderr": 0.25} | by_task)

    rows = eventually(lambda: len(rows := [row for row in server.episodes() if row["outcome"]]) == 8 and rows)
    [run] = {row["run"] for row in rows}
    assert run.startswith("inspect-mock/tiny-")
    assert len({row["group_id"] for row in rows}) == 4
    in_inspect = sorted((f"{sample.id}@0", sample.scores["reward"].value) for sample in log.samples)
    assert sorted((row["group"], row["reward"]) for row in rows) == in_inspect
    report = transcript(server, rows[0])["steps"][0]["report"]
    assert (report["reply"], report["reasoning"]) == ("Here it is.", "Let me count.")
    assert (rows[0]["completion_tokens"], rows[0]["context_tokens"]) == (10, 110)

    with zipfile.ZipFile(log.location) as archive:
        written = b"".join(map(archive.read, archive.namelist())).decode()
    assert server.url in written and TOKEN not in written and SPACE_TOKEN not in written


@pytest.mark.long
def test_every_mistake_reaches_the_server_as_it_does_from_async_episode(server, endpoint, evaluate, inspect):
    right = ("submit", {"answer": answer_of(show(TASK, 0))})
    mistakes = [("no_such_tool", {}), ("read_file", '{"path": "no'), ("read_file", {})]
    policies = [
        [turn(*mistakes), turn(("list_files", {"extra": 1}), right, ("submit", {"answer": "0"}))],
        [turn(*mistakes), turn(*mistakes, right)],
        [turn(("list_files", "")), turn(content="I give up.")],
    ]

    async def play(policy):
        async with AsyncEpisode(server.url, TASK, 0, plain_names=True) as episode:
            for message in policy:
                await episode.step(message)
            return episode

    expected = [asyncio.run(play(policy)) for policy in policies]
    endpoint.in_order(*(reply(message) for policy in policies for message in policy))
    options = {"task_ids": TASK, "split": "train", "plain_names": "true", "run": 20270102, "step": 5}
    log = evaluate(server, "--epochs=3", "--max-samples=1", **options)

    assert scores(log) == [episode.reward for episode in expected] == [1, 0, 0]
    assert len(endpoint.requests) == 6
    for sample, episode in zip(log.samples, expected, strict=True):
        assert [message.text for message in sample.messages] == [sent["content"] for sent in episode.messages]
        results = [message["content"] for message in episode.messages if message["role"] == "tool"]
        assert [event.result for event in sample.events if event.event == "tool"] == results
    offered = endpoint.requests[0].body["tools"]
    assert [tool["function"]["name"] for tool in offered] == ["list_files", "read_file", "python", "submit"]
    assert offered[-1]["function"]["parameters"] == expected[0].tools[-1]["function"]["parameters"]
    first = transcript(server, logged(server, "20270102", 3)[-1])
    assert (first["step"], first["steps"][1]["action"]["arguments"]) == (5, '{"path": "no')

    again = inspect("score", log.location, "--scorer=deskgym_env/reward", "--overwrite", "--action=overwrite")
    assert again.returncode == 0, again.stdout + again.stderr
    assert scores(read_eval_log(log.location)) == [1, 0, 0]


@pytest.mark.long
def test_an_episode_that_is_cut_short_has_its_workspace_graded(server, endpoint, evaluate):
    idle = ("bash", {"command": "true"})
    costly = reply(turn(idle), total_tokens=5000)
    too_long = Raw(400, {"error": {"message": "Too long", "code": "context_length_exceeded"}})
    work = reply(turn(writing_the_answer()))
    endpoint.in_order(work, reply(turn(idle, idle)), work, costly, work, too_long)
    flags = ["--epochs=3", "--max-samples=1", "--message-limit=5", "--token-limit=1000"]
    log = evaluate(server, *flags, desk="sci_period", levels=1, split="train", plain_names="true")

    assert [sample.limit and sample.limit.type for sample in log.samples] == ["message", "token", None]
    assert log.samples[2].output.stop_reason == "model_length"
    assert scores(log) == [1, 1, 1]


@pytest.mark.long
@pytest.mark.quiet
def test_a_time_limit_lets_the_turn_end_and_fails_a_sample_that_had_no_session(
    start_server, endpoint, evaluate
):
    server = start_server("--max-sessions", 1)
    # A new server's first shell is slow to start, which must not use up the limit.
    warming = HttpSession(server, task_id=WORKSPACE_TASK)
    warming.step({"tool": "bash", "args": {"command": "true"}})
    warming.step({"tool": "end_episode"})
    endpoint.in_order(reply(turn(("bash", {"command": "sleep 5"}), writing_the_answer())))
    flags = ["--epochs=2", "--time-limit=4", "--no-fail-on-error"]
    log = evaluate(server, *flags, task_ids=WORKSPACE_TASK, split="train", plain_names="true")

    played, waiting = sorted(log.samples, key=lambda sample: sample.error is not None)
    assert (played.limit.type, played.scores["reward"].value) == ("time", 1)
    assert "did not start" in waiting.error.message and not waiting.scores


@pytest.mark.long
def test_a_lost_episode_is_an_error_and_a_failed_endpoint_abandons_its_episode(
    start_server, endpoint, evaluate
):
    server, run = start_server(), unique()
    outcomes = []

    def script(request):
        if len(endpoint.requests) == 1:
            return Raw(400, {"error": {"message": "No such model"}})
        outcomes.append(ended(server, run)["outcome"])
        server.stop()
        return reply(turn(submission(request.body["tools"], "0")))

    endpoint.script = script
    log = evaluate(server, "--epochs=2", "--max-samples=1", "--no-fail-on-error", task_ids=TASK, run=run)

    failed, lost = log.samples
    assert "No such model" in failed.error.message and outcomes == ["abandoned"]
    assert "has no reward" in lost.error.message
    assert not failed.scores and not lost.scores


def test_levels_are_taken_as_inspect_parses_them(server):
    for text, levels in {"4-6": [4, 5, 6], "4,7": [4, 7], "[4, 7]": [4, 7], "7": [7]}.items():
        options = parse_cli_args([f"url={server.url}", "desk=line-oee", f"levels={text}", "instances=1"])
        assert [sample.metadata["level"] for sample in deskgym(**options).dataset] == levels


def test_what_would_log_a_token_is_refused(server, monkeypatch):
    for url in (f"{server.url}/t/{TOKEN}", server.url.replace("//", f"//me:{TOKEN}@")):
        with pytest.raises(ValueError, match="set DESKGYM_TOKEN"):
            deskgym(url)
    monkeypatch.setenv("DESKGYM_TOKEN", TOKEN)
    monkeypatch.setenv("INSPECT_TRACEBACK_LOCALS", "1")
    with pytest.raises(ValueError, match="--traceback-locals"):
        deskgym(server.url)


def test_the_token_of_a_space_is_sent_as_the_bearer(endpoint, monkeypatch):
    monkeypatch.setenv("DESKGYM_SPACE_TOKEN", SPACE_TOKEN)
    endpoint.in_order(Raw(404))
    with pytest.raises(OSError, match="404"):
        deskgym(endpoint.url)
    assert endpoint.requests[0].headers["Authorization"] == f"Bearer {SPACE_TOKEN}"


def test_the_package_does_not_import_inspect():
    code = "import sys; sys.modules['gradio'] = None; import deskgym_env; print('inspect_ai' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "python", text=True) == "False\n"
