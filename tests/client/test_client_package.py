"""The Python package as a user gets it, and the clients that OpenEnv ships."""

import asyncio
import json
import shutil
import subprocess
import sys

import pytest
from harness import ROOT, clean_environment, show

from deskgym_env import DeskgymAction, DeskgymEnv, ServerError

TASK = "exact-count-L1"
TOKEN = "open-sesame"

# OpenEnv imports Gradio if it can, which takes seconds and serves no client.
WITHOUT_GRADIO = "import sys; sys.modules['gradio'] = None"

AUTO_ENV_PLAYER = """
import json, sys
from openenv import AutoAction, AutoEnv

url, token, task_id, action = sys.argv[1:]
with AutoEnv.from_env("deskgym", base_url=url, token=token).sync() as env:
    env.reset(task_id=task_id, seed=1, plain_names=True)
    reward = env.step(AutoAction.from_env("deskgym")(**json.loads(action))).reward
print(json.dumps([sys.modules["deskgym_env"].__file__, reward]))
"""

OLD_PLAYER = """
import json, sys
import openenv
from openenv.core.generic_client import GenericEnvClient

task_id, action, *urls = sys.argv[1:]
rewards = []
for url in urls:
    with GenericEnvClient(base_url=url).sync() as env:
        env.reset(task_id=task_id, seed=1, plain_names=True)
        rewards.append(env.step(json.loads(action)).reward)
print(json.dumps([openenv.__file__, rewards]))
"""


def solution():
    return show(TASK, 1)["reference"][-1]


def run(*command, cwd, **settings):
    result = subprocess.run(
        command, cwd=cwd, env=clean_environment(**settings), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.long
def test_the_package_installs_from_git_and_auto_env_finds_it(start_server, tmp_path):
    repository, site = tmp_path / "repository", tmp_path / "site"
    # Without .gitignore, as on a Space, and with something in Cargo's folder.
    shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    (repository / "build/lib").mkdir(parents=True)
    (repository / "build/lib/stale.py").touch()
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        run(*git, *arguments, cwd=repository)

    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--target", site]
    run(sys.executable, "-m", "pip", *install, f"git+file://{repository}", cwd=tmp_path)

    assert {path.name.split("-")[0] for path in site.iterdir()} == {"deskgym_env", "openenv_deskgym_env"}
    shipped = {path.name for path in ROOT.glob("python/deskgym_env/*.py")} | {"py.typed", "openenv.yaml"}
    assert {path.name for path in (site / "deskgym_env").iterdir()} == shipped

    arguments = [start_server(DESKGYM_TOKEN=TOKEN).url, TOKEN, TASK, json.dumps(solution())]
    settings = {"PYTHONPATH": site, "XDG_CACHE_HOME": tmp_path / "cache"}
    played = run(sys.executable, "-c", WITHOUT_GRADIO + AUTO_ENV_PLAYER, *arguments, cwd=tmp_path, **settings)
    assert json.loads(played) == [str(site / "deskgym_env/__init__.py"), 1]


def test_the_generic_client_of_0_2_3_solves_a_task(server, start_server, tmp_path):
    old = ROOT / ".venv/openenv-0.2.3"
    urls = [server.url, f"{start_server(DESKGYM_TOKEN=TOKEN).url}/t/{TOKEN}"]
    arguments = [TASK, json.dumps(solution()), *urls]
    played = run(sys.executable, "-c", WITHOUT_GRADIO + OLD_PLAYER, *arguments, cwd=tmp_path, PYTHONPATH=old)
    assert json.loads(played) == [str(old / "openenv/__init__.py"), [1, 1]]


def test_the_client_is_typed(server):
    with DeskgymEnv(server.url).sync() as env:
        assert env.state().task_id is None
        first = env.reset(task_id=TASK, seed=1, plain_names=True, episode_id="mine").observation
        assert (first.task_id, first.ok, first.calls_left) == (TASK, True, 6)
        assert not env.step(DeskgymAction(tool="no_such_tool")).observation.ok
        last = env.step(DeskgymAction(**solution()))
        assert (last.reward, last.done) == (last.observation.reward, last.observation.done) == (1, True)
        state = env.state()
        assert (state.episode_id, state.step_count, state.done) == ("mine", 2, True)
        with pytest.raises(ServerError, match=TASK) as refusal:
            env.reset(task_id="exact-count-L99")
        assert refusal.value.code == "VALIDATION_ERROR"


def test_the_client_takes_a_token_in_each_way_and_speaks_tools_at_any_root(start_server, monkeypatch):
    url = start_server("--interface", "evidence", DESKGYM_TOKEN=TOKEN).url

    async def play(base_url, **options):
        async with DeskgymEnv(base_url, **options) as parent:
            env = await parent.new_session()
            await env.reset(task_id=TASK, seed=1, plain_names=True)
            return (await env.step(DeskgymAction(**solution()))).reward

    monkeypatch.setenv("DESKGYM_TOKEN", "another")
    with pytest.raises(ConnectionError, match="401"):
        asyncio.run(play(url))
    assert asyncio.run(play(url, token=TOKEN)) == 1
    assert asyncio.run(play(f"{url}/t/{TOKEN}")) == 1
    monkeypatch.setenv("DESKGYM_TOKEN", TOKEN)
    assert asyncio.run(play(f"{url}/tools/")) == 1
