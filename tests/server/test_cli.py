"""`tasks`, `show`, and how `serve` takes its settings and its data folder."""

import json
import os
import re
import subprocess

import pytest
from harness import BINARY, ORDINARY_UID, clean_environment, deskgym, python, show
from wire import END_EPISODE, TASK, HttpSession

FAMILIES = "module-repair line-oee kinetics-lab expense-policy loan-desk exact-count auth-hunt subtitle-qc"
SHIFT_TASKS = [f"{family}-L{level}" for family in FAMILIES.split() for level in (1, 2, 3)]


def failed_start(server, *arguments, **settings):
    """The message of a second server, set up as `server` is, that must refuse to start."""
    command = [BINARY, "serve", *map(str, arguments)]
    environment = server.environment | {"DESKGYM_PORT": "0"} | {k: str(v) for k, v in settings.items()}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=30)
    assert result.returncode in {1, 2} and "panicked" not in result.stderr
    return result.stderr


def test_tasks_lists_the_shift_desk_with_its_budgets():
    listing = deskgym("tasks").stdout
    assert deskgym("tasks", "--json").stdout == listing
    tasks = [task for task in json.loads(listing) if task["desk"] == "shift"]
    assert sorted(task["task_id"] for task in tasks) == sorted(SHIFT_TASKS)
    for task in tasks:
        budgets = [6, 8, 8] if task["family"] == "exact-count" else [8, 10, 12]
        assert task["task_id"] == f"{task['family']}-L{task['level']}" and task["domain"]
        assert task["budget_calls"] == budgets[task["level"] - 1]


def test_show_depends_on_the_seed_and_keeps_the_answer_back():
    shown = deskgym("show", TASK, "--seed", 5).stdout
    assert set(json.loads(shown)) == {"task_id", "seed", "instruction", "files"}
    assert deskgym("show", f"{TASK}-i5").stdout == shown
    assert show(TASK, 5)["reference"] != show(TASK, 6)["reference"]


def test_show_writes_the_files_that_a_live_episode_has(server, tmp_path):
    folder = tmp_path / "not" / "there" / "yet"
    shown = json.loads(deskgym("show", TASK, "--seed", 1, "--out", folder).stdout)
    assert sorted(path.name for path in folder.iterdir()) == sorted(shown["files"]) != []
    session = HttpSession(server)
    for path in folder.iterdir():
        reply = session.step(python(f"print(open({path.name!r}).read()[-1000:], end='')"))
        assert reply["observation"]["output"] == path.read_text()[-1000:]


@pytest.mark.parametrize("task_id", SHIFT_TASKS)
def test_the_reference_solves_a_live_episode(server, task_id):
    shown, session = show(task_id, 11), HttpSession(server, task_id=task_id, seed=11)
    assert shown["instruction"].strip() in session.first["observation"]["output"]
    assert [session.step(action) for action in shown["reference"]][-1]["reward"] == 1


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["show", "line-oe-L2"], "line-oee-L2"),
        (["show"], "TASK"),
        (["show", TASK, "--seed", "seven"], "--seed"),
        (["show", TASK, "--out", f"{__file__}/below"], f"{__file__}/below"),
        (["taks"], "tasks"),
    ],
)
def test_a_wrong_command_says_what_is_wrong(arguments, hint):
    result = deskgym(*arguments, check=False)
    assert result.returncode in {1, 2} and result.stdout == ""
    assert hint in result.stderr


def test_a_reader_that_has_gone_is_no_failure():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([BINARY, "tasks"], stdout=writer, stderr=subprocess.PIPE, env=clean_environment())
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


def test_each_flag_of_serve_is_also_a_variable():
    text = deskgym("serve", "--help", DESKGYM_SECRET="not for the screen").stdout
    flags = re.findall(r"^ +--([a-z-]+)", text, re.MULTILINE)
    assert {"host", "port", "data-dir", "interface"} <= set(flags)
    assert all(f"DESKGYM_{flag.upper().replace('-', '_')}" in text for flag in flags)
    assert "not for the screen" not in text


def test_serving_on_loopback_is_the_default_command(start_server):
    server = start_server(DESKGYM_PORT=0)
    server.stop()
    server.arguments = []
    server.start()
    assert server.url.startswith("http://127.0.0.1:") and server.http.get("/health").is_success


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ({"DESKGYM_INTERFACE": "telepathy"}, "tools"),
        ({"DESKGYM_UNSEEDED": "sometimes"}, "window"),
        ({"DESKGYM_WINDOW_S": 0}, "--window-s"),
        ({"DESKGYM_MAX_SESSIONS": 0}, "--max-sessions"),
        ({"DESKGYM_SECRET_FILE": f"{__file__}/key"}, f"{__file__}/key"),
        ({"DESKGYM_SECRET_FILE": os.devnull}, "empty"),
        ({"DESKGYM_DATA_DIR": f"{__file__}/data"}, f"{__file__}/data"),
    ],
)
def test_a_bad_setting_stops_the_start_with_its_cause(server, tmp_path, settings, hint):
    assert hint in failed_start(server, **{"DESKGYM_DATA_DIR": tmp_path} | settings)


def test_a_port_in_use_is_named(server, tmp_path):
    port = server.url.rpartition(":")[2]
    assert f"127.0.0.1:{port}" in failed_start(server, "--port", port, "--data-dir", tmp_path)


def test_a_second_server_on_one_data_folder_is_refused_and_disturbs_nothing(start_server):
    server = start_server()
    session = HttpSession(server)
    assert "--data-dir" in failed_start(server)
    session.step(END_EPISODE)
    assert [row["outcome"] for row in server.episodes()] == ["gave_up"]


@pytest.mark.parametrize("read_only", [False, True])
def test_data_goes_to_the_users_folder_or_with_a_warning_to_a_temporary_one(start_server, read_only):
    server = start_server(uid=ORDINARY_UID)
    server.stop()
    (share := server.home / "share").mkdir()
    share.chmod(0o555 if read_only else 0o777)
    del server.environment["DESKGYM_DATA_DIR"]
    server.environment["XDG_DATA_HOME"] = str(share)
    server.start()
    HttpSession(server).step(END_EPISODE)
    assert len(server.episodes()) == 1
    assert bool(re.search(r"WARN.*temporary", server.messages())) == read_only
    assert (share / "deskgym/episodes.sqlite").exists() != read_only
    server.stop()
    assert len(list(server.tmp_dir.iterdir())) == read_only
    if read_only:
        server.arguments += ["--data-dir", re.search(r"temporary folder (\S+),", server.messages())[1]]
    server.start()
    assert len(server.episodes()) == 1
