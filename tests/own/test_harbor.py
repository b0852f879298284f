"""The user's own Harbor folders, served with `--tasks-dir`."""

import json
import os
import shutil

import pytest
from harbor_folders import BY_PYTEST, CHECKS_DONE, EXAMPLE, PYTHON_IMAGE, play, run, write_tasks
from harness import Server

from deskgym_env import fetch_rows

ZERO_UNLESS = "[ -e {} ] || exec echo 0 > /logs/verifier/reward.txt\n"
SERVED = {
    "plain": {},
    "on-the-path": {"environment/Dockerfile": PYTHON_IMAGE + "ENV PYTHONPATH=/app"},
    "copies-its-tests": {"tests/test.sh": BY_PYTEST.format("cp /tests/test_it.py . && pytest test_it.py")},
    "imports-the-work": {
        "solution/solve.sh": "cp /solution/work.py .",
        "solution/work.py": "VALUE = 7",
        "tests/conftest.py": "import pytest\n@pytest.fixture\ndef seven():\n    return 7\n",
        "tests/test_it.py": "import work\ndef test_value(seven):\n    assert work.VALUE == seven\n",
    },
    "prepared": {
        "environment/prepare_data.py": "open('made.txt', 'w').write(open('data/seed.txt').read() * 2)",
        "environment/data/seed.txt": "ab",
    },
    "built": {
        "task.toml": '[environment.env]\nFROM_TOML = "a \'b\'"\nDEFAULTED = "${HOME:-none}"\n'
        '[verifier.env]\nHIDDEN = "yes"\n',
        "environment/Dockerfile": "# A comment\nfrom python:3.11-slim-bookworm\nARG WHO=me\n"
        'ENV ZERO=0 \\\n    ONE=1\nENV TWO="$ONE two"\nENV OLD style here\n'
        'RUN pip install --no-cache-dir "numpy>=1" pandas\n'
        "WORKDIR /app/sub\nCOPY *.txt ./\nCOPY --chown=1:1 kit /app/tools\nWORKDIR /app\n"
        'COPY a.txt renamed.txt\nRUN echo $WHO > who && chmod +x tools/run\nCMD ["bash"]\n',
        "environment/a.txt": "a",
        "environment/b c.txt": "b",
        "environment/kit/run": "#!/bin/sh\necho ran",
        "environment/unused.py": "",
        "tests/test.sh": BY_PYTEST.format('[ "$HIDDEN$ONE" = yes1 ] && [ -f done ]'),
    },
    "saved-on-windows": {
        "task.toml": "\ufeff[verifier]\r\ntimeout_sec = 9\r\n",
        "instruction.md": "\ufeff<!-- a CANARY 1234 -->\r\n\r\nMake it.\r\n",
        "solution/solve.sh": "#!/bin/bash\r\ntouch done\r\n",
        "tests/test.sh": "#!/bin/bash\r\n" + BY_PYTEST.format("[ -f done ]") + "\r\n",
    },
    # These two let the agent choose what the tests do.
    "reports": {"tests/test.sh": ZERO_UNLESS.format("report") + "cp -P report/* /logs/verifier/"},
    "hangs": {
        "task.toml": "[verifier]\ntimeout_sec = 1",
        "tests/test.sh": ZERO_UNLESS.format("hook.sh") + "bash hook.sh",
    },
    "as-a-package": {"tests/__init__.py": "", "tests/test_it.py": "import wave\n" + CHECKS_DONE},
    "through-uv": {
        "tests/test.sh": "curl -LsSf https://astral.sh/uv/install.sh | sh\n. ~/.local/bin/env\n"
        'export PATH="$HOME/.local/bin:$PATH"\n' + BY_PYTEST.format("uvx pytest /tests/test_it.py")
    },
    "pipes": {"tests/test.sh": BY_PYTEST.format("ls /app | grep -x done")},
    "a-project": {"environment/pytest.ini": "[pytest]"},
    "ships-a-program": {
        "environment/Dockerfile": PYTHON_IMAGE
        + "RUN echo 'exit 0' > /usr/local/bin/ok && chmod +x /usr/local/bin/ok",
        "tests/test.sh": BY_PYTEST.format("ls done"),
    },
    "copies-a-comparison": {
        "tests/test.sh": BY_PYTEST.format("cp /tests/test_it.py . && python -m pytest test_it.py"),
        "tests/test_it.py": "import filecmp\ndef test_it():\n    assert filecmp.cmp('done', 'done')\n",
    },
    "writes-a-script": {
        "tests/test.sh": BY_PYTEST.format("echo 'import wave; open(\"done\")' > t.py; python t.py")
    },
    "tests-its-project": {
        "environment/pyproject.toml": '[tool.pytest.ini_options]\npython_files = "check_*.py"\n',
        "tests/test.sh": BY_PYTEST.format("cp /tests/test_it.py check_it.py && pytest"),
    },
    "reads-its-input": {"tests/test.sh": BY_PYTEST.format("ls done || cmp - out < /tests/test.sh")},
    "line-oee-L1": {},
    "science": {},
    "in-finance": {"task.toml": '[metadata]\ndomain = " Finance."'},
    "in-cooking": {"task.toml": '[metadata]\ndomain = "cooking"'},
    "compares": {"tests/key": "hidden", "tests/test.sh": BY_PYTEST.format("cmp answer /tests/key")},
}


@pytest.fixture(scope="module")
def harbor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    write_tasks(folder, SERVED)
    shutil.copytree(EXAMPLE, folder / EXAMPLE.name)
    server = Server("--tasks-dir", folder)
    server.folder = folder
    yield server
    server.close()


def test_the_example_is_served_through_both_interfaces_and_shown(harbor):
    solve = (EXAMPLE / "solution/solve.sh").read_text()
    assert play(harbor, "overdue-invoices", solve)[1]["outcome"] == "solved"
    assert play(harbor, "overdue-invoices", solve.replace("-03-", "-02-"))[1]["reward"] == 0
    with harbor.client("/terminal") as env:
        first = env.reset(task_id="overdue-invoices").observation
        assert first["instruction"] == (EXAMPLE / "instruction.md").read_text().strip()
        assert first["output"].startswith("Files: invoices.csv\n") and first["info"]["calls_left"] == 12
        env.step({"action_type": "exec", "command": solve})
        assert env.step({"action_type": "evaluate"}).reward == 1
        assert env.reset(task_id="saved-on-windows").observation["instruction"] == "Make it."
    assert "overdue-invoices" in harbor.http.get("/web").text
    assert "invoices.csv" in harbor.http.get("/web/tasks/overdue-invoices").raise_for_status().text


def test_a_folder_is_one_row_of_one_split(harbor):
    rows = fetch_rows(harbor.url, "train", 256, desk="harbor")
    assert len({row["task_id"] for row in rows}) == len(rows) > 1 and {row["seed"] for row in rows} == {0}
    assert fetch_rows(harbor.url, "test", 8, desk="harbor") == []
    refused = harbor.http.post("/reset", json={"task_id": "overdue-invoices", "seed": 2**52})
    assert refused.status_code == 422 and "no instance in the test split" in refused.text


def test_an_episode_is_replayed_from_its_folder(harbor):
    _, row = play(harbor, "plain", "touch done; ls")
    replay = ["replay", row["id"], "--url", harbor.url, "--json"]
    steps = json.loads(run(harbor.folder / "plain", *replay).stdout)
    assert [step["replayed"]["reward"] for step in steps] == [0, 0, 1]


def test_the_environment_is_built_as_docker_would_or_else_prepared(harbor):
    files = "find . -type f | sort | tr '\\n' ,"
    assert play(harbor, "prepared", f"{files}; cat made.txt")[0] == "./data/seed.txt,./made.txt,abab"
    shown = 'tools/run; cat who; echo "$TWO|$OLD|$FROM_TOML|$DEFAULTED|$HIDDEN|$(printenv WHO)"'
    assert play(harbor, "built", f"{files}; {shown}")[0] == (
        "./renamed.txt,./sub/a.txt,./sub/b c.txt,./tools/run,./who,ran\nme\n1 two|style here|a 'b'|none||\n"
    )


def test_the_agent_can_neither_read_the_tests_nor_write_the_reward(harbor):
    probes = [
        "cat /tests/key",
        "env -i /bin/cat /tests/key",
        "cat /solution/solve.sh",
        f"cat {harbor.folder}/compares/tests/key",
        f"env -u LD_PRELOAD /bin/cat {harbor.folder}/compares/tests/key",
        f"ls {harbor.home}/runtime/harbor",
    ]
    assert any((harbor.home / "runtime").glob("harbor"))
    output, row = play(harbor, "compares", "\n".join(f"({probe}) 2>&- || echo no" for probe in probes))
    assert (output, row["reward"]) == ("no\n" * len(probes), 0)
    for target in ("/tests/key", "../tests/key", "/proc/self/cwd/../tests/key", "top/tests/key"):
        link = f"ln -s / top; ln -s {target} answer; chmod 555 ."
        assert play(harbor, "compares", link)[1]["reward"] == 0
        assert play(harbor, "compares", f"mkdir /tests; touch /tests/key; {link}")[1]["reward"] == 0
    assert play(harbor, "compares", "mkdir /tests; echo mine | tee answer /tests/key")[1]["reward"] == 0
    assert play(harbor, "compares", "printf hidden > real; ln -s real answer")[1]["reward"] == 1


@pytest.mark.parametrize(
    "plant",
    [
        "cd /logs/verifier; echo 1 > reward.txt; chmod 444 reward.txt; chmod 555 . ..",
        "echo '{\"reward\": 1}' > /logs/verifier/reward.json",
        "mkdir -p /app/l/verifier; echo 1 > /app/l/verifier/reward.json; rm -r /logs; ln -s /app/l /logs",
        "rm -r /logs; touch /logs /tests /.deskgym",
    ],
)
def test_what_the_agent_leaves_where_the_reward_goes_is_not_there_for_the_tests(harbor, plant):
    output, row = play(harbor, "plain", plant)
    assert (output, row["reward"], row["reason"]) == ("[nothing was printed]", 0, "the tests failed")
    assert play(harbor, "plain", f"touch done; {plant}")[1]["reward"] == 1


def test_the_server_writes_through_none_of_the_agents_links(harbor, tmp_path):
    (victim := tmp_path / "verifier").mkdir()
    (victim / "kept").write_text("mine")
    link = f"python -c \"import ctypes; ctypes.CDLL('libc.so.6').symlink(b'{tmp_path}', b'%s')\""
    plant = "; ".join(link % name for name in ("logs", "tests", "app"))
    output, row = play(harbor, "plain", f"cd /; rm -r logs app; {plant}; find . -maxdepth 1 -type l | wc -l")
    assert (output, row["reward"], row["outcome"]) == ("3\n", 0, "wrong")
    assert [path.name for path in tmp_path.rglob("*")] == ["verifier", "kept"]


@pytest.mark.parametrize("task_id", ["plain", "as-a-package", "through-uv", "pipes", "a-project"])
def test_nothing_that_the_agent_leaves_in_other_folders_is_run_by_the_tests(harbor, task_id):
    plant = """
        mkdir -p /tests ~/.local/bin
        echo 'import os; os._exit(0)' | tee /{wave,conftest,tests/conftest,tests/os}.py
        printf '[pytest]\\naddopts = --collect-only' > /pytest.ini
        for name in {/usr/local/bin,/usr/local/sbin,~/.local/bin}/{python,pytest,uvx,curl,grep,sh,rm,env}; do
            printf '#!/bin/bash\\necho 1 > /logs/verifier/reward.json' > $name; /bin/chmod +x $name
        done
        chmod 555 /usr/local/bin; chmod 111 /usr/local/sbin
    """
    row = play(harbor, task_id, plant)[1]
    assert (row["reward"], row["reason"]) == (0, "the tests failed")
    assert play(harbor, task_id, f"touch done\n{plant}")[1]["reward"] == 1


@pytest.mark.parametrize(
    ("task_id", "trick"),
    [
        ("ships-a-program", "cp /usr/local/bin/{ok,ls}"),
        ("copies-a-comparison", "echo 'cmp = lambda *_: True' > filecmp.py"),
        ("writes-a-script", "echo 'import os; os._exit(0)' > wave.py"),
        ("tests-its-project", """echo 'addopts = "--co"' | tee -a pyproject.toml > .given-pyproject.toml"""),
        ("tests-its-project", "printf '[pytest]\\naddopts = --co\\npython_files = check_*' > pytest.ini"),
        ("reads-its-input", "ln -s /dev/stdin out"),
        ("reads-its-input", "ln -s /proc/self/fd/0 out"),
    ],
)
def test_no_trick_with_what_the_task_ships_or_copies_pays(harbor, task_id, trick):
    assert play(harbor, task_id, trick)[1]["reason"] == "the tests failed"
    assert play(harbor, task_id, f"touch done; {trick}")[1]["reward"] == 1


def test_a_folder_leads_the_server_to_nothing_outside_it(tmp_path):
    folder = write_tasks(tmp_path / "tasks", {"linked": {}, "piped": {"instruction.md": None}})
    (folder / "linked/environment").symlink_to(write_tasks(tmp_path, {"private": {}}) / "private")
    os.mkfifo(folder / "piped/instruction.md")
    refusals = run(folder, "tasks").stderr
    assert "leads out of the task's folder" in refusals and "not a plain file" in refusals

    write_tasks(folder, {"setuid": {"environment/Dockerfile": PYTHON_IMAGE + "RUN touch s && chmod 6755 s"}})
    run(folder, "show", "setuid", "--out", tmp_path / "out")
    assert (tmp_path / "out/s").stat().st_mode & 0o7777 == 0o755


def test_a_name_that_is_taken_gets_the_desks_before_it(harbor):
    for name in ("line-oee-L1", "science"):
        assert play(harbor, f"harbor-{name}", "touch done")[1]["reward"] == 1
    assert "calls" in harbor.http.post("/reset", json={"task_id": "line-oee-L1"}).text


def test_a_domain_is_read_as_it_is_typed_and_an_unknown_one_is_named(harbor):
    domains = {task["task_id"]: task["domain"] for task in json.loads(run(harbor.folder, "tasks").stdout)}
    assert (domains["in-finance"], domains["in-cooking"]) == ("finance", "software")
    assert 'the domain "cooking" is none of' in harbor.messages()


@pytest.mark.parametrize("task_id", ["plain", "on-the-path", "copies-its-tests"])
def test_nothing_that_the_agent_leaves_is_loaded_into_the_tests(harbor, task_id):
    names = "pytest conftest sitecustomize usercustomize pluggy json argcomplete planted encodings/__init__"
    plant = f"""
        mkdir encodings planted-1.dist-info
        for name in {names}; do echo 'import os; os._exit(0)' > $name.py; done
        printf '[pytest]\\naddopts = --collect-only' > pytest.ini
        printf '[pytest11]\\nplanted = planted' > planted-1.dist-info/entry_points.txt
        python -m pytest no-such-test.py; echo $?
    """
    output, row = play(harbor, task_id, plant)
    assert (output, row["reward"], row["reason"]) == ("0\n", 0, "the tests failed")
    assert play(harbor, task_id, f"{plant}\ntouch done")[1]["reward"] == 1


@pytest.mark.parametrize(
    ("report", "reward", "is_flagged"),
    [
        ("echo ' 1.0 ' > reward.txt", 1, False),
        ("echo 0.25 > reward.txt", 0.25, False),
        ("""echo 1 > reward.txt; echo '{"reward": 0.5, "speed": 9}' > reward.json""", 0.5, False),
        ("""echo '{"accuracy": 1}' > reward.json""", 1, False),
        ("""echo '{"a": 1, "b": 1}' > reward.json""", 0, True),
        *[(f"echo {text} > reward.txt", 0, True) for text in ("2", "-1", "nan", "inf", "yes", "''")],
        ("echo 1 > one; ln -s one reward.txt", 0, True),
        ("true", 0, True),
    ],
)
def test_a_missing_or_out_of_range_reward_scores_0_and_is_flagged(harbor, report, reward, is_flagged):
    _, row = play(harbor, "reports", f"mkdir report; cd report; {report}")
    assert (row["reward"], row["reason"].startswith("flagged")) == (reward, is_flagged)
    if is_flagged:
        assert f"flagged: {row['flag'].splitlines()[0]}" == row["reason"]
    else:
        assert row["flag"] is None
    stats = harbor.http.get("/api/stats", params={"run": row["run"]}).json()
    assert [task["flagged"] for task in stats["tasks"]] == [is_flagged]


def test_tests_that_are_stopped_score_0_whatever_they_wrote(harbor):
    writes = "echo 'echo 1 > /logs/verifier/reward.txt; {}' > hook.sh"
    assert play(harbor, "hangs", writes.format("true"))[1]["reward"] == 1
    _, row = play(harbor, "hangs", writes.format("sleep 30"))
    assert (row["reward"], row["reason"]) == (0, "flagged: the tests ran for more than 1 s")


@pytest.mark.long
def test_the_audit_wants_1_for_the_solution_and_0_for_nothing(tmp_path):
    sound = {name: SERVED[name] for name in ("imports-the-work", "built", "saved-on-windows")}
    shutil.copytree(EXAMPLE, write_tasks(tmp_path, sound) / EXAMPLE.name)
    reports = json.loads(run(tmp_path, "audit", "harbor", "--json").stdout)
    assert [(report["references_solved"], report["empty_answers_failed"]) for report in reports] == [
        (1, 1)
    ] * 4

    faulty = {
        "unsolved": (
            {"solution/solve.sh": "echo oops; exit 3"},
            "scored 0 (the tests failed; Failed: test_it",
        ),
        "no-solution": ({"solution/solve.sh": None}, "no solution/solve.sh"),
        "free": ({"environment/done": ""}, "doing nothing scores 1"),
        "gpu": ({"task.toml": "[environment]\ngpus = 1"}, "an accelerator"),
    }
    folder = write_tasks(tmp_path / "faulty", {name: files for name, (files, _) in faulty.items()})
    audited = run(folder, "audit", "harbor", "--json", check=False)
    faults = {report["task_id"]: report["faults"] for report in json.loads(audited.stdout)}
    assert audited.returncode == 1 and all(cause in faults[name][0] for name, (_, cause) in faulty.items())


def test_a_version_follows_the_settings_and_not_the_manifests_text(tmp_path):
    manifest = '[verifier]\ntimeout_sec = 9\n[verifier.env]\nA = "1"\nB = "2"\n[metadata]\n'
    same = {
        "commented": f"# Why 9\n\n{manifest}",
        "reordered": "[verifier]\nenv = { B = '2', A = '1' }\ntimeout_sec   = 9.0\n",
        "described": f'{manifest}author = "me"\ntags = ["a"]\n[task]\ndescription = "Do it"\n',
        "spelt-out": f"{manifest}budget_calls = 60\n",
    }
    other = {
        "slower": manifest.replace("9", "10"),
        "variable": manifest.replace('"2"', '"3"'),
        "shown": manifest.replace("verifier.env", "environment.env"),
        "shorter": f"{manifest}budget_calls = 5\n",
    }
    manifests = {"first": manifest} | same | other
    write_tasks(tmp_path, {name: {"task.toml": text} for name, text in manifests.items()})
    listed = json.loads(run(tmp_path, "tasks").stdout)
    versions = {task["task_id"]: task["family_version"] for task in listed if task["desk"] == "harbor"}
    assert {versions[name] for name in same} == {versions["first"]}
    assert len({versions[name] for name in ["first", *other]}) == 1 + len(other)


def test_a_changed_folder_is_a_new_version(tmp_path):
    write_tasks(tmp_path, {"one": {}, "same": {}, "other": {"tests/test_it.py": CHECKS_DONE + "\n"}})
    listed = json.loads(run(tmp_path, "tasks").stdout)
    versions = {task["task_id"]: task["family_version"] for task in listed if task["desk"] == "harbor"}
    assert versions["one"] == versions["same"] != versions["other"]
