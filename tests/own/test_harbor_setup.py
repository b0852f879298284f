"""Harbor folders' packages, the cache of their builds, and large sets."""

import io
import shutil
import tarfile
import zipfile

import pytest
from browser import chromium_fixture, visit_fixture  # noqa: F401
from harbor_folders import CHECKS_DONE, PYTHON_IMAGE, faults_of, play, run, served_by, write_tasks
from harness import shared_runtime
from playwright.sync_api import expect
from wire import ended, unique

from deskgym_env import fetch_rows, list_tasks

UNSEEDED = {"environment/prepare_data.py": "import random; open('drawn', 'w').write(str(random.random()))"}


def write_wheel(folder, name, code="", requires=""):
    wheel, info = folder / f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(f"{name}/__init__.py", code)
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{requires}")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    return wheel


def needing(name, line="RUN pip install {}"):
    tests = f"import {name}\n{CHECKS_DONE}"
    return {"environment/Dockerfile": PYTHON_IMAGE + line.format(name), "tests/test_it.py": tests}


@pytest.fixture
def prefix():
    """Of names that no earlier run has installed."""
    prefix = f"made{unique().replace('-', '')}x"
    yield prefix
    for path in shared_runtime().glob(f"shell/declared/{prefix}*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.long
def test_setup_lists_and_installs_the_declared_wheels_and_builds_no_source(tmp_path, prefix):
    plain, listed, conflicts, broken, source = (prefix + name for name in "abcde")
    write_wheel(tmp_path, plain, requires="Requires-Dist: numpy\n")
    write_wheel(tmp_path, listed)
    write_wheel(tmp_path, conflicts, requires="Requires-Dist: numpy<1\n")
    write_wheel(tmp_path, broken, code="import socket; socket.socket()")
    with tarfile.open(tmp_path / f"{source}-1.tar.gz", "w:gz") as archive:
        code = f"open('{tmp_path}/ran', 'w')".encode()
        (entry := tarfile.TarInfo(f"{source}-1/setup.py")).size = len(code)
        archive.addfile(entry, io.BytesIO(code))
    tasks = {
        "plain": needing(plain),
        "listed": needing(listed, "COPY needs.txt /srv/\nRUN pip install -r /srv/needs.txt")
        | {"environment/needs.txt": f"\ufeff# mine\r\n{listed.upper()} >= 1\r\n"},
        "undeclared": needing(plain, ""),
        "conflicts": needing(conflicts),
        "broken": needing(broken),
        "source": needing(source),
        "apt": needing("os", "RUN apt-get install -y python3 not-here"),
    }
    folder = write_tasks(tmp_path / "tasks", tasks)
    assert served_by(folder).keys() == {"undeclared"}
    assert run(folder, "setup", "--list-apt").stdout == "not-here\n"

    printed = run(folder, "setup", PIP_NO_INDEX=1, PIP_FIND_LINKS=tmp_path).stdout.splitlines()
    assert printed[1].endswith("which this host lacks: not-here")
    assert printed[2].endswith(f"folders: {plain} {listed}>=1 {conflicts} {broken} {source}")
    assert printed[-1] == "2 of 7 Harbor folders are built, checked and ready to serve"
    faults = faults_of(folder)
    assert faults["plain"] == faults["listed"] == "" and not (tmp_path / "ran").exists()
    causes = {"conflicts": "conflicts with", "broken": "does not load", "source": "has no wheel"}
    assert all(
        cause in faults[name] for name, cause in (causes | {"undeclared": "the runtime lacks"}).items()
    )


def test_a_setting_adds_a_package_to_the_runtime(tmp_path):
    wheel = write_wheel(tmp_path, "not_here")
    folder = write_tasks(tmp_path / "tasks", {"lacks-one": needing("not_here")})
    assert faults_of(folder, DESKGYM_PIP=f"{wheel}, numpy") == {"lacks-one": ""}


@pytest.mark.long
def test_a_build_is_kept_and_other_files_get_another_version(start_server, tmp_path):
    server = start_server("--tasks-dir", write_tasks(tmp_path, {"unseeded": UNSEEDED, "fixed": {}}))

    def after_a_start():
        server.stop()
        server.start()
        (drawn, row), (_, fixed) = play(server, "unseeded", "cat drawn"), play(server, "fixed", "true")
        listed = served_by(tmp_path, runtime=server.home / "runtime")
        assert listed["unseeded"]["family_version"] == row["family_version"]
        return drawn, row["family_version"], fixed["family_version"]

    first = after_a_start()
    assert after_a_start() == first
    cache = server.home / "runtime/harbor"
    assert cache.stat().st_mode & 0o077 == 0
    for built in cache.glob("*.built"):
        built.write_bytes(built.read_bytes()[:99])
    assert [one == other for one, other in zip(first, after_a_start(), strict=True)] == [False, False, True]


def test_a_folder_is_refused_at_its_first_reset_and_then_at_each_start(start_server, tmp_path):
    server = start_server(
        "--tasks-dir", write_tasks(tmp_path, {"free": {"environment/done": ""}, "sound": {}})
    )

    def listed():
        return {
            row["task_id"].rpartition("-i")[0] for row in fetch_rows(server.url, "train", 8, desk="harbor")
        }

    assert listed() == {"free", "sound"}
    label = unique()
    for _ in range(2):
        refused = server.http.post("/reset", json={"task_id": "free", "run": label})
        assert refused.is_error and "deskgym audit free" in refused.text and "scores" not in refused.text
    assert "doing nothing scores 1" in ended(server, label)["flag"] and listed() == {"sound"}
    server.stop()
    server.start()
    assert '"free" is refused: doing nothing scores 1' in server.messages()


def test_a_folder_that_changes_under_the_server_is_never_served_under_the_old_version(start_server, tmp_path):
    server = start_server(
        "--tasks-dir", write_tasks(tmp_path, {"built": {}, "unbuilt": {"instruction.md": "Other"}})
    )
    play(server, "built", "true")
    write_tasks(
        tmp_path, {name: {"tests/test_it.py": "def test_a(): assert 0"} for name in ("built", "unbuilt")}
    )
    assert play(server, "built", "touch done")[1]["reward"] == 1
    assert "has changed since the start" in server.http.post("/reset", json={"task_id": "unbuilt"}).text


def test_a_large_set_is_split_by_task_and_shown_as_one_family(start_server, tmp_path, visit):
    names = [f"chore-{number:03}" for number in range(120)]
    server = start_server("--tasks-dir", write_tasks(tmp_path, {name: {} for name in names}))
    train, test = (
        {row["task_id"].rpartition("-i")[0] for row in fetch_rows(server.url, split, 999, desk="harbor")}
        for split in ("train", "test")
    )
    assert sorted([*train, *test]) == names and 6 <= len(test) <= 20
    assert set(list_tasks(server.url, desk="harbor")) == train
    assert server.http.post("/reset", json={"task_id": min(test), "seed": 0}).status_code == 422
    assert play(server, min(test), "true")[1]["split"] == "test"
    with server.client() as env:
        for work in ("touch done", "true"):
            env.reset(task_id=max(train), run="mine")
            env.step({"tool": "bash", "args": {"command": work}})
            env.step({"tool": "submit", "args": {}})
    assert server.http.get("/metrics").text.count('task_id="chore-000"') == 0

    page = visit(f"{server.url}/web?run=mine")
    rows = page.locator("#large-set tbody th")
    expect(page.locator("#set-totals")).to_contain_text(f"{len(train)} train and {len(test)} test tasks")
    expect(page.locator("#set-totals")).to_contain_text("1 was played, in 2 episodes, and 50%")
    expect(rows).to_have_text([max(train), *sorted(train)[:24]])
    expect(page.locator("#tasks, #desks").get_by_text("chore-")).to_have_count(0)
    page.get_by_role("link", name="Next").click()
    expect(rows).to_have_text(sorted(train)[24:49])
    page.get_by_label("Task", exact=True).fill(" CHORE 05")
    page.get_by_role("button", name="Find").click()
    expect(rows).to_have_text([name for name in names if "05" in name])
    assert "run=mine" in page.url
    page.goto(f"{server.url}/web/playground?task_id={min(test)}")
    page.get_by_role("button", name="Start an episode").click()
    expect(page.get_by_text("Make the file /app/done.")).to_be_visible()

    for name in names[100:]:
        shutil.rmtree(tmp_path / name)
    held_out = {name for name, task in served_by(tmp_path).items() if task["instances"]["test"]}
    assert held_out == test - set(names[100:])
