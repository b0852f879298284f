"""`export harbor`, and `grade`, which an exported folder's tests run. Harbor itself is in opt_in/."""

import json
import shutil
import subprocess
import tomllib

import pytest
from harness import BINARY, deskgym, shared_runtime, show

# One for each kind of grader.
TASKS = [
    "line-oee-L1",
    "module-repair-L1",
    "media-m1",
    "sec-path-v2",
    "sci_units-L1",
    "doc-workbook-L1",
    "doc-letters-L1",
    "analyze-company-data",
    "customers-spending-behavior",
]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    out = tmp_path_factory.mktemp("harbor")
    deskgym("export", "harbor", *TASKS, "--seed", 3, "--out", out, "--image", "me/agent:1")
    yield out
    shutil.rmtree(out)


def reward(task_id, work):
    file = work.parent / "reward.txt"
    graded = deskgym("grade", task_id, work, "--reward-file", file, "--runtime-dir", shared_runtime())
    assert json.loads(graded.stdout)["reward"] == float(file.read_text())
    return file.read_text()


@pytest.mark.long
@pytest.mark.parametrize("task_id", TASKS)
def test_a_folder_scores_1_after_its_solution_and_0_before(exported, task_id, tmp_path):
    folder = exported / f"{task_id}-i3"
    manifest = tomllib.loads((folder / "task.toml").read_text())
    assert manifest["environment"]["docker_image"] == "me/agent:1"
    assert manifest["environment"]["network_mode"] == "no-network"
    assert f"grade {folder.name} /app" in (folder / "tests/test.sh").read_text()
    assert (folder / "tests/deskgym").stat().st_size == BINARY.stat().st_size

    work = shutil.copytree(folder / "environment", tmp_path / "app")
    files = [str(path.relative_to(work)) for path in work.rglob("*") if path.is_file()]
    assert sorted(files) == sorted(show(task_id, 3)["files"])
    assert reward(folder.name, work) == "0\n"
    solve = (folder / "solution/solve.sh").read_text()
    solve = solve.replace("cd /app", f"cd {work}", 1).replace("/solution/", f"{folder}/solution/")
    path = f"{shared_runtime()}/shell/venv/bin:/usr/bin:/bin"
    (tmp_path / "solve.sh").write_text(solve)
    subprocess.run(["bash", tmp_path / "solve.sh"], env={"PATH": path, "HOME": tmp_path}, check=True)
    assert reward(folder.name, work) == "1\n"
    if not task_id.startswith(("sec-", "customers")):
        assert reward(f"{task_id}-i4", work) == "0\n"


def test_grade_shows_the_expected_value_but_not_in_a_folders_tests(exported, tmp_path):
    (tmp_path / "answer.txt").write_text("-1")
    command = ["grade", "line-oee-L1-i3", tmp_path, "--runtime-dir", shared_runtime()]
    graded = json.loads(deskgym(*command).stdout)
    assert graded["expected"] == show("line-oee-L1", 3)["reference"][-1]["args"]["answer"]
    assert graded["explanation"].startswith("got -1.0, expected ")
    assert list(json.loads(deskgym(*command, "--no-review").stdout)) == ["reward", "reason"]
    assert " --no-review " in (exported / "line-oee-L1-i3/tests/test.sh").read_text()


def test_a_desk_means_its_tasks_that_have_files(tmp_path):
    deskgym("export", "harbor", "office", "--levels", 1, "--out", tmp_path)
    families = ["doc-invoices", "doc-letters", "doc-meters", "doc-workbook"]
    assert sorted(folder.name for folder in tmp_path.iterdir()) == [f"{name}-L1-i0" for name in families]
    for name in "manager", "office-refunds":
        assert "no files to grade" in deskgym("export", "harbor", name, "--out", tmp_path, check=False).stderr


def test_the_manager_is_refused_and_nothing_is_overwritten(exported):
    before = sorted(exported.iterdir())
    for task_id, cause in (("task-manager-easy", "no files to grade"), ("line-oee-L1-i3", "exists")):
        refused = deskgym("export", "harbor", "line-oee-L2", task_id, "--out", exported, check=False)
        assert refused.returncode == 1 and cause in refused.stderr
    assert sorted(exported.iterdir()) == before
