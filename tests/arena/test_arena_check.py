"""`deskgym arena check`, against real servers and mocks of a registry and the Hub."""

import json

import pytest
from arena_mocks import ARENA_SETTINGS, DATASET, IMAGE, MIB, RANGES, Mock
from harness import NO_LANDLOCK, Server, one_of_each_desk, shared_runtime
from wire import stats

AS_THE_IMAGE = {f"DESKGYM_{name}": value for name, value in ARENA_SETTINGS.items()} | {
    "DESKGYM_SECRET": "key"
}
END_EPISODE, LIST_FILES = {"tool": "end_episode", "args": {}}, {"tool": "list_files", "args": {}}
REPOSITORY = IMAGE.partition(":")[0]


@pytest.fixture(scope="module")
def container():
    server = Server(**AS_THE_IMAGE)
    yield server
    server.close()


@pytest.fixture
def entrant(entrant):
    entrant.pack()
    entrant.registry.push()
    return entrant


def check(entrant, url, *arguments, code=0):
    """Returns what did not pass, a line each."""
    entrant.run("arena", "check", entrant.folder, "--url", url, "--json", *arguments, code=code)
    report = json.loads(entrant.last.stdout)
    found = [finding for finding in report["findings"] if finding["status"] != "pass"]
    assert report["ok"] == (code == 0) and all(finding["remedy"] for finding in found)
    return "\n".join("{status} {check}: {message}; {remedy}".format(**finding) for finding in found)


def test_a_sound_submission_passes_and_its_image_is_pinned(entrant, container):
    entrant.pack(tasks=one_of_each_desk())
    digest, packed, earlier = entrant.registry.push(is_index=True), entrant.read(), container.episodes()
    printed = entrant.run("arena", "check", entrant.folder, "--url", container.url.removeprefix("http://"))
    assert "Failures: 0. Warnings: 0. Not checked: 0." in printed
    assert entrant.read() == packed | {"image": f"{REPOSITORY}@{digest}"}
    played = [
        (row["task_id"], row["reward"]) for row in container.episodes(run="arena-check") if row not in earlier
    ]
    assert sorted(played) == sorted([(task_id, 0) for task_id in one_of_each_desk()] * 2)
    assert not any("Authorization" in request.headers for request in entrant.hub.requests)
    assert entrant.arena.requests == []


@pytest.mark.parametrize(
    ("interface", "tasks"), [("tools", one_of_each_desk()), ("terminal", ["doc-letters-L2"])]
)
def test_offline_and_without_a_url_it_plays_a_server_of_its_own(entrant, interface, tasks):
    entrant.pack("--interface", interface, tasks=tasks)
    packed = entrant.read()
    options = ("--offline", "--json", "--runtime-dir", shared_runtime())
    entrant.run("arena", "check", entrant.folder, *options)
    statuses = {it["check"]: it["status"] for it in json.loads(entrant.last.stdout)["findings"]}
    passed = dict.fromkeys(["contract", "validator", "schema", "episodes", "seeding", "isolation"], "pass")
    assert statuses == passed | {"image": "skip", "dataset": "skip"}
    assert entrant.read() == packed and not list(entrant.home.rglob("*.sqlite"))


@pytest.mark.parametrize(
    ("interface", "task_id"),
    [("terminal", "module-repair-L1"), ("evidence", "media-m1"), ("manager", "task-manager-hard")],
)
def test_each_interface_must_be_the_one_at_the_root(entrant, container, start_server, interface, task_id):
    entrant.pack("--interface", interface, tasks=[task_id])
    found = check(entrant, f"{container.url}/{interface}", code=1)
    assert "fail schema" in found and "fail episodes" in found and f"INTERFACE={interface}" in found
    entrant.registry.push(INTERFACE=interface)
    found = check(entrant, start_server("--interface", interface, **AS_THE_IMAGE).url)
    assert (
        found.startswith("warn contract: the schema does not allow") if interface == "manager" else not found
    )


def test_each_limit_is_held_at_both_ends(entrant, container):
    ends = [{name: limits[end] for name, limits in RANGES.items()} for end in (0, 1)]
    walls = {"rollout_wall_s": 1500, "memory_gib": 1.5, "tool_rate_burst": 4}
    entrant.edit(
        task=ends[1] | walls, name="é" * 200, submission_id="a" * 128, example_actions=[END_EPISODE] * 16
    )
    assert not check(entrant, container.url)
    entrant.edit(task=ends[0])
    assert "fail contract" not in check(entrant, entrant.hub.url, "--offline", code=1)
    for end, step in zip(ends, (-1, 1), strict=True):
        entrant.edit(task={name: value + step for name, value in end.items()})
        found = check(entrant, container.url, code=1)
        assert all(f"{name} is {value + step};" in found for name, value in end.items())


def test_each_other_rule_of_the_contract_is_named(entrant, container):
    sound = entrant.read()
    (task,) = sound["tasks"]
    many = [task | {"task_id": f"t{number}", "image": f"me/image{number}"} for number in range(51)]
    for fields, complaint in [
        ({"submission_id": "a" * 129}, "submission_id is not valid"),
        ({"submission_id": "-a"}, "submission_id is not valid"),
        ({"name": ""}, "name is not valid"),
        ({"name": "a" * 201}, "name is not valid"),
        ({"image": None}, "image is missing"),
        ({"image": "quay.io/me/deskgym"}, "not from quay.io"),
        ({"image": "ghcr.io/Me/deskgym"}, "write it as ghcr.io/me/deskgym:latest"),
        ({"schema": sound["schema"] | {"state": {}}}, "schema is not valid"),
        ({"dataset": "me/../tasks"}, "dataset is not valid"),
        ({"source": "https://me:hush@example.org"}, "source is not valid"),
        ({"server_port": 49983}, "server_port is not valid"),
        ({"server_port": 65536}, "server_port is not valid"),
        ({"finish": END_EPISODE}, 'no field "finish"'),
        ({"tasks": []}, "there are 0 tasks"),
        ({"tasks": many}, "there are 51 tasks"),
        ({"tasks": many[:50]}, "there are 51 images"),
        ({"tasks": [task, task]}, "listed twice"),
        ({"tasks": [7]}, "task_id is not valid"),
        ({"tasks": [task | {"split": "test"}]}, "no task has the split train"),
        ({"tasks": [task | {"split": "dev"}]}, "split is not valid"),
        ({"tasks": [task | {"max_tokens": 1}]}, 'no field "max_tokens"'),
        ({"tasks": [task | {"tool_wall_s": 1.5}]}, "tool_wall_s is 1.5"),
        ({"tasks": [task | {"tool_wall_s": "60"}]}, 'tool_wall_s is "60"'),
        ({"tasks": [task | {"rollout_wall_s": 3301}]}, "may take 3601 s"),
        ({"example_actions": []}, "there are 0 example_actions"),
        ({"example_actions": [END_EPISODE] * 17}, "there are 17 example_actions"),
        ({"example_actions": [{"action": END_EPISODE}]}, "is reserved"),
        ({"finish_action": {"finish": True}}, "is reserved"),
    ]:
        (entrant.folder / "submission.json").write_text("\ufeff" + json.dumps(sound | fields))
        assert complaint in check(entrant, container.url, code=1)
    for text, complaint in [("{", "line 1"), ("[]", "not a JSON object")]:
        (entrant.folder / "submission.json").write_text(text)
        assert complaint in entrant.run("arena", "check", entrant.folder, "--url", container.url, code=1)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        (
            {"example_actions": [LIST_FILES]},
            "fail episodes: exact-count-L1: example_actions: the episode did not",
        ),
        ({"finish_action": LIST_FILES}, "fail episodes: exact-count-L1: finish_action: the episode did not"),
        ({"example_actions": [LIST_FILES, END_EPISODE], "task": {"tool_calls_total": 1}}, "fail episodes"),
        ({"task": {"task_id": "gone"}}, "fail episodes: gone: reset: Invalid message: task_id: unknown task"),
        ({"schema": {"action": {}, "observation": {}}}, "fail schema"),
        ({"task": {"context_tokens": 100}}, "warn episodes: exact-count-L1: the prompt alone"),
        ({"finish_action": None}, "warn contract: without a finish_action"),
        ({"dataset": None}, "warn contract: a submission without a dataset"),
    ],
)
def test_a_submission_that_does_not_fit_its_server_is_found_out(entrant, container, changes, complaint):
    entrant.edit(**changes)
    is_failure = complaint.startswith("fail")
    assert check(entrant, container.url, code=int(is_failure)).startswith(complaint)
    assert (entrant.read()["image"] == IMAGE) == is_failure


def test_each_of_the_validators_criteria_can_fail(entrant):
    stranger = Mock()
    stranger.answer = lambda _: (200, {})
    found = check(entrant, stranger.url, code=1)
    assert found.count("fail validator") == 6 and "no WebSocket" in found and "skip seeding" in found
    stranger.script = [None]
    assert check(entrant, stranger.url, code=1).startswith("fail validator: nothing answers")
    stranger.close()


@pytest.mark.parametrize(
    ("settings", "warnings"),
    [
        (
            {"DESKGYM_UNSEEDED": ""},
            ["each reset draws one: numeric-math;", "one instance: task-manager-easy;"],
        ),
        ({"DESKGYM_IGNORE_SEED": "", "DESKGYM_WINDOW_S": 299}, ["IGNORE_SEED=true", "two windows of 299 s"]),
        ({"DESKGYM_SECRET": "", "DESKGYM_ISOLATION": ""}, ["draws its own secret", "ISOLATION=best-effort"]),
    ],
)
def test_settings_that_would_spoil_a_run_are_warned_of(entrant, start_server, settings, warnings):
    entrant.pack(tasks=["exact-count-L1", "numeric-math", "task-manager-easy", "numeric-math-i3"])
    found = check(entrant, start_server(**AS_THE_IMAGE | settings).url).splitlines()
    assert all(line.startswith("warn") and part in line for line, part in zip(found, warnings, strict=True))


def test_a_server_that_would_turn_the_arena_away_fails(entrant, start_server):
    assert "unset DESKGYM_TOKEN" in check(entrant, start_server(DESKGYM_TOKEN="hush").url, code=1)
    strict = start_server(preexec_fn=NO_LANDLOCK)
    assert "reset: Tasks that run code are refused" in check(entrant, strict.url, code=1)


@pytest.mark.parametrize(
    ("pushed", "finding"),
    [
        ({"layers": [16 * MIB] * 128}, ""),
        ({"layers": [2048 * MIB, 1]}, f"fail image: {IMAGE} is too large: 2049 MiB"),
        ({"layers": [1] * 129}, f"fail image: {IMAGE} is too large: 1 MiB compressed, in 129 layers"),
        ({"architecture": "arm64"}, f"fail image: {IMAGE} is built for linux/arm64"),
        (
            {"architecture": "arm64", "is_index": True},
            f"fail image: {IMAGE} is built for unknown/unknown, linux/arm64",
        ),
        ({"INTERFACE": "terminal"}, f"fail image: {IMAGE} serves another interface"),
        ({"TOKEN": "hush"}, f"fail image: {IMAGE} asks for a token"),
        *[({name: ""}, f"warn image: {IMAGE} was built without {name}") for name in ARENA_SETTINGS],
    ],
)
def test_the_pushed_image_is_held_to_the_contract(entrant, container, pushed, finding):
    entrant.registry.push(**pushed)
    found = check(entrant, container.url, code=int(finding.startswith("fail")))
    assert found.startswith(finding) and len(found.splitlines()) == bool(finding)


def test_a_private_or_missing_image_fails(entrant, container):
    entrant.registry.is_public = False
    assert "is private, or was not pushed" in check(entrant, container.url, code=1)
    entrant.registry.is_public, entrant.registry.tags = True, {}
    assert "is private, or was not pushed" in check(entrant, container.url, code=1)


def test_the_images_of_tasks_are_pinned_and_count_toward_the_total(entrant, container):
    (task,) = entrant.read()["tasks"]
    tasks = [task | {"task_id": f"exact-count-L1-i{n}", "image": f"{REPOSITORY}:v{n}"} for n in range(16)]
    digests = [entrant.registry.push(f"v{number}", layers=[2048 * MIB]) for number in range(16)]
    entrant.edit(tasks=tasks)
    assert "the images hold 32868 MiB" in check(entrant, container.url, code=1)
    entrant.edit(tasks=tasks[:2])
    assert not check(entrant, container.url)
    assert [task["image"] for task in entrant.read()["tasks"]] == [
        f"{REPOSITORY}@{one}" for one in digests[:2]
    ]


def test_a_pin_follows_its_tag_until_the_submission_is_sent(entrant, container):
    entrant.registry.push(ISOLATION="")
    assert "built without ISOLATION" in check(entrant, container.url)
    mended = entrant.registry.push()
    assert not check(entrant, container.url)
    assert "not pinned" not in entrant.run("arena", "submit", entrant.folder, "--yes")
    entrant.registry.push(architecture="arm64")
    assert not check(entrant, container.url)
    assert entrant.arena.posts() == [entrant.read()] and entrant.read()["image"] == f"{REPOSITORY}@{mended}"


def test_a_digest_that_was_named_is_verified(entrant, container):
    digest = entrant.registry.push()
    entrant.pack(image=f"{IMAGE}@{digest}")
    other = entrant.registry.push(architecture="arm64")
    assert not check(entrant, container.url)
    entrant.storage.documents[digest] = entrant.storage.documents[other]
    assert "the registry sent other bytes" in check(entrant, container.url)


@pytest.mark.parametrize(
    ("about", "fault"),
    [
        (None, "is private"),
        ({"private": True}, "is private"),
        ({"disabled": True}, "is private, disabled"),
        ({"gated": "auto"}, "is gated"),
    ],
)
def test_the_dataset_must_be_open_to_all(entrant, container, about, fault):
    entrant.hub.about = about
    assert check(entrant, container.url, code=1).startswith(f"fail dataset: {DATASET} {fault}")


def test_a_renamed_dataset_is_followed_and_an_empty_one_is_warned_of(entrant, container):
    entrant.hub.script, entrant.hub.files = [(307, b"", ("Location", f"/api/datasets/{DATASET}"))], {}
    assert check(entrant, container.url).startswith(f"warn dataset: {DATASET} has no tasks.jsonl")


@pytest.mark.parametrize("reply", [None, (429, {}), (503, {}), (200, b"<html>"), "--offline"], ids=str)
def test_what_cannot_be_looked_up_neither_passes_nor_fails(entrant, container, reply):
    entrant.registry.script, entrant.hub.script, is_offline = [reply], [reply], reply == "--offline"
    found = check(entrant, container.url, *[reply] * is_offline)
    assert [line.partition(":")[0] for line in found.splitlines()] == ["skip image", "skip dataset"]
    assert entrant.read()["image"] == IMAGE
    assert len(entrant.registry.requests + entrant.hub.requests) == (0 if is_offline else 2)


def test_a_call_that_gets_busy_is_waited_for_and_runs_once(entrant, start_server):
    server = start_server("--interface", "terminal", "--deadline-s", 1, **AS_THE_IMAGE)
    entrant.pack("--interface", "terminal")
    entrant.registry.push(INTERFACE="terminal")
    slow = {"action_type": "exec", "command": "echo x >> count; sleep 2.5; echo ran $(wc -l < count)"}
    entrant.edit(example_actions=[slow, {"action_type": "evaluate"}])
    assert not check(entrant, server.url)
    assert stats(server)["busy_replies"] > 0
    assert len(server.episodes(search="ran 1")) == 1 and not server.episodes(outcome="abandoned")
