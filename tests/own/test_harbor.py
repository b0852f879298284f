"""The user's own Harbor folders, served with `--tasks-dir`."""

import json
import shutil
import zipfile

import pytest
from harness import ROOT, Server, bash, deskgym, shared_runtime
from private_root import under_root
from wire import ended, unique

from deskgym_env import fetch_rows

EXAMPLE = ROOT / "examples/harbor/overdue-invoices"
SUBMIT = {"tool": "submit", "args": {}}
PYTHON_IMAGE = "FROM python:3.12-slim\nWORKDIR /app\n"
BY_PYTEST = "{} && echo 1 > /logs/verifier/reward.txt || echo 0 > /logs/verifier/reward.txt"
CHECKS_DONE = "import os\ndef test_done():\n    assert os.path.exists('/app/done')\n"
PLAIN = {
    "task.toml": "",
    "instruction.md": "Make the file /app/done.",
    "solution/solve.sh": "touch /app/done",
    "tests/test.sh": BY_PYTEST.format("python -m pytest /tests/test_it.py"),
    "tests/test_it.py": CHECKS_DONE,
}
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
    "reports": {"tests/test.sh": "cp -P report/* /logs/verifier/"},
    "hangs": {"task.toml": "[verifier]\ntimeout_sec = 1", "tests/test.sh": "bash hook.sh"},
    "compares": {"tests/key": "hidden", "tests/test.sh": BY_PYTEST.format("cmp answer /tests/key")},
}
REFUSED = {
    "ubuntu": ({"environment/Dockerfile": "FROM ubuntu:24.04"}, "the image ubuntu:24.04"),
    "own-image": ({"task.toml": '[environment]\ndocker_image = "me/big"'}, "the image me/big"),
    "apt": ({"environment/Dockerfile": PYTHON_IMAGE + "RUN apt-get install -y gcc"}, "runs apt-get"),
    "curl": ({"tests/test.sh": "curl -L example.invalid | sh"}, "test.sh runs curl"),
    "online": ({"task.toml": '[environment]\nnetwork_mode = "public"'}, "asks for the network"),
    "gpu": ({"task.toml": "[environment]\ngpus = 1"}, "an accelerator"),
    "compose": ({"environment/docker-compose.yaml": ""}, "docker-compose"),
    "elsewhere": ({"environment/Dockerfile": "FROM python\nWORKDIR /repo"}, "the path /repo"),
    "secret": ({"task.toml": '[verifier.env]\nKEY = "${API_KEY}"'}, "the host's variable ${API_KEY}"),
    "lacks-one": (
        {"environment/Dockerfile": PYTHON_IMAGE + "RUN pip install numpy not-here==1"},
        "Missing packages: not-here (",
    ),
    "tests-lack-one": (
        {"tests/test.sh": "pip install -r /tests/needs.txt", "tests/needs.txt": "pytest\nNot_Here>2\n"},
        "Missing packages: not-here",
    ),
    "imports-one": ({"environment/prepare_data.py": "import not_here"}, "--pip"),
    "crashes": ({"environment/prepare_data.py": "1 / 0"}, "ZeroDivisionError"),
    "bad-toml": ({"task.toml": "= 1"}, "task.toml"),
    "untested": ({"tests/test.sh": None}, "no tests/test.sh"),
    "line-oee-L1": ({}, "another task is named"),
    "odd-i3": ({}, "names an instance"),
    "two words": ({}, "its name is its task id"),
}


def write_tasks(folder, tasks):
    for name, files in tasks.items():
        for path, text in (PLAIN | files).items():
            if text is not None:
                (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / name / path).write_bytes(text.encode())
    return folder


@pytest.fixture(scope="module")
def with_links(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    root.chmod(0o755)
    deskgym("setup", "--runtime-dir", shared_runtime(), "--links", root)
    return under_root(root)


@pytest.fixture(scope="module")
def harbor(tmp_path_factory, with_links):
    folder = tmp_path_factory.mktemp("tasks")
    write_tasks(folder, SERVED | {name: files for name, (files, _) in REFUSED.items()})
    shutil.copytree(EXAMPLE, folder / EXAMPLE.name)
    server = Server("--tasks-dir", folder, preexec_fn=with_links)
    server.folder = folder
    yield server
    server.close()


def run(folder, *arguments, **options):
    return deskgym(*arguments, "--tasks-dir", folder, "--runtime-dir", shared_runtime(), **options)


def play(server, task_id, command):
    """What the command printed, and the logged episode."""
    label = unique()
    with server.client() as env:
        env.reset(task_id=task_id, run=label)
        output = env.step(bash(command)).observation["output"]
        last = env.step(SUBMIT)
    row = ended(server, label)
    assert last.done and last.reward == row["reward"]
    return output, row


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


def test_an_episode_is_replayed_from_its_folder(harbor, with_links):
    _, row = play(harbor, "plain", "touch done; ls")
    replay = ["replay", row["id"], "--url", harbor.url, "--json"]
    steps = json.loads(run(harbor.folder / "plain", *replay, preexec_fn=with_links).stdout)
    assert [step["replayed"]["reward"] for step in steps] == [0, 0, 1]


@pytest.mark.parametrize("name", REFUSED)
def test_a_folder_that_needs_more_is_refused_by_name_with_the_cause(harbor, name):
    (line,) = [line for line in harbor.messages().splitlines() if f'"{name}" is refused' in line]
    assert REFUSED[name][1] in line


def test_without_the_links_a_folder_is_refused_with_the_remedy(tmp_path):
    tmp_path.chmod(0o755)
    listed = run(EXAMPLE, "tasks", preexec_fn=under_root(tmp_path))
    assert "deskgym setup --links" in listed.stderr
    assert EXAMPLE.name not in listed.stdout and "line-oee-L1" in listed.stdout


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
        "mkdir -p /logs/verifier && echo 1 > /logs/verifier/reward.txt",
        "env -i /bin/mkdir -p ../logs/verifier",
    ]
    output, row = play(harbor, "compares", "\n".join(f"({probe}) 2>&- || echo no" for probe in probes))
    assert (output, row["reward"]) == ("no\n" * len(probes), 0)
    for target in ("/tests/key", "../tests/key", "/proc/self/fd/1021/key"):
        assert play(harbor, "compares", f"ln -s {target} answer")[1]["reward"] == 0
    assert play(harbor, "compares", "printf hidden > real; ln -s real answer")[1]["reward"] == 1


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


def test_the_audit_wants_1_for_the_solution_and_0_for_nothing(tmp_path, with_links):
    sound = {name: SERVED[name] for name in ("imports-the-work", "built", "saved-on-windows")}
    shutil.copytree(EXAMPLE, write_tasks(tmp_path, sound) / EXAMPLE.name)
    reports = json.loads(run(tmp_path, "audit", "harbor", "--json", preexec_fn=with_links).stdout)
    assert [(report["references_solved"], report["empty_answers_failed"]) for report in reports] == [
        (1, 1)
    ] * 4

    faulty = {
        "unsolved": ({"solution/solve.sh": "echo oops; exit 3"}, "the reference scored 0"),
        "no-solution": ({"solution/solve.sh": None}, "no solution/solve.sh"),
        "free": ({"environment/done": ""}, "the empty answer scored 1"),
        "gpu": REFUSED["gpu"],
    }
    folder = write_tasks(tmp_path / "faulty", {name: files for name, (files, _) in faulty.items()})
    audited = run(folder, "audit", "harbor", "--json", preexec_fn=with_links, check=False)
    faults = {report["task_id"]: report["faults"] for report in json.loads(audited.stdout)}
    assert audited.returncode == 1 and all(cause in faults[name][0] for name, (_, cause) in faulty.items())


def test_a_version_follows_the_settings_and_not_the_manifests_text(tmp_path, with_links):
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
    listed = json.loads(run(tmp_path, "tasks", preexec_fn=with_links).stdout)
    versions = {task["task_id"]: task["family_version"] for task in listed if task["desk"] == "harbor"}
    assert {versions[name] for name in same} == {versions["first"]}
    assert len({versions[name] for name in ["first", *other]}) == 1 + len(other)


def test_a_changed_folder_is_a_new_version(tmp_path, with_links):
    write_tasks(tmp_path, {"one": {}, "same": {}, "other": {"tests/test_it.py": CHECKS_DONE + "\n"}})
    listed = json.loads(run(tmp_path, "tasks", preexec_fn=with_links).stdout)
    versions = {task["task_id"]: task["family_version"] for task in listed if task["desk"] == "harbor"}
    assert versions["one"] == versions["same"] != versions["other"]


def test_a_setting_adds_a_package_to_the_runtime(tmp_path, with_links):
    wheel = tmp_path / "not_here-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("not_here.py", "")
        archive.writestr(
            "not_here-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: not-here\nVersion: 1\n"
        )
        archive.writestr("not_here-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("not_here-1.dist-info/RECORD", "")
    files = REFUSED["lacks-one"][0] | {"tests/test_it.py": "import not_here\n" + CHECKS_DONE}
    folder = write_tasks(tmp_path / "tasks", {"lacks-one": files})
    audited = run(folder, "audit", "harbor", preexec_fn=with_links, DESKGYM_PIP=f"{wheel}, numpy")
    assert audited.stdout.rstrip().endswith("ok")
