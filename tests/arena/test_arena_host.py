"""The server as the Arena runs it: a copy for each rollout, on a host of which nothing is known."""

import json

import pytest
from harness import IS_ROOT, NO_LANDLOCK, ROOT, Server, bash, one_of_each_desk, python, show, without_syscalls
from system_calls import numbers_of

NO_SWITCHING = without_syscalls(
    numbers_of("setuid", "setgid", "setreuid", "setregid", "setgroups", "setresuid", "setresgid"), errno=1
)


def test_five_servers_with_one_secret_give_an_unseeded_group_one_instance(start_server, tmp_path):
    (key := tmp_path / "key").write_text("drawn by the build\n")
    # No boundary of this window falls within a test.
    baked = {"DESKGYM_UNSEEDED": "window", "DESKGYM_WINDOW_S": 10**12, "DESKGYM_IGNORE_SEED": "true"}
    group = [start_server(DESKGYM_SECRET_FILE=key, **baked) for _ in range(5)]
    outsider = start_server(DESKGYM_SECRET="another image's", **baked)

    def draw(server, task_id, **reset):
        with server.client() as env:
            observation = env.reset(task_id=task_id, **reset).observation
        return server.episodes(task_id=task_id)[0]["seed"], json.dumps(observation)

    assert len({server.process.pid for server in group}) == len({server.data_dir for server in group}) == 5
    # The seeds come from the same code for every desk. These two start no shell, which would cost seconds.
    for task_id in ("line-oee-L2", "numeric-math"):
        (instance,) = {draw(server, task_id) for server in group}
        assert draw(group[0], task_id, seed=9) == instance
        assert draw(outsider, task_id)[0] != instance[0]


@pytest.fixture(scope="module")
def bare_host():
    server = Server(preexec_fn=lambda: (NO_LANDLOCK(), NO_SWITCHING()), DESKGYM_ISOLATION="best-effort")
    yield server
    server.close()


@pytest.mark.parametrize("task_id", [*one_of_each_desk(), "sec-path-v2"])
def test_best_effort_plays_each_desk_without_landlock_or_another_user(bare_host, task_id):
    probes = {"python": python("print(6 * 7)"), "bash": bash("python -c 'import numpy; print(6 * 7)'")}
    with bare_host.client() as env:
        briefing = env.reset(task_id=task_id, seed=1, plain_names=True).observation["output"]
        for name, probe in probes.items():
            if f'{{"tool":"{name}"' in briefing:
                assert env.step(probe).observation["output"] == "42\n"
        *_, last = (env.step(action) for action in show(task_id, 1)["reference"])
        assert (last.done, last.reward) == (True, 1)
        env.reset(task_id=task_id, seed=1)
        assert env.step({"tool": "end_episode"}).reward == 0
    user = "root without capabilities" if IS_ROOT else "the server's user"
    assert bare_host.episodes(task_id=task_id)[0]["isolation"] == f"no Landlock, seccomp, as {user}"


def test_without_landlock_a_harbor_folder_is_refused_as_its_tests_could_be_read(start_server):
    own_tasks = ("--isolation", "best-effort", "--tasks-dir", ROOT / "examples/harbor")
    server = start_server(*own_tasks, preexec_fn=NO_LANDLOCK)
    assert "agent code could read its tests" in server.messages()
    assert server.http.post("/reset", json={"task_id": "overdue-invoices"}).status_code == 422
