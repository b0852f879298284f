"""Exported folders in Harbor's own parser, and in containers. It needs the image `deskgym-agent`."""

import os
import subprocess

import pytest
from harbor.models.task.task import Task
from harness import ROOT, deskgym, task_ids

DOCKER = os.environ.get("DOCKER", "docker")
WITHOUT_FILES = ("task-manager", "office-")
IN_CONTAINERS = [
    "line-oee-L1",
    "module-repair-L2",
    "media-m1",
    "sec-idor-membership",
    "sci_units-L1",
    *task_ids("data"),
]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    out = tmp_path_factory.mktemp("harbor")
    deskgym("export", "harbor", "--seed", 5, "--out", out)
    return out


def docker(*arguments):
    return subprocess.run(
        [DOCKER, *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def test_harbor_loads_every_folder_and_the_example(exported):
    wanted = sorted(
        f"deskgym/{task_id}-i5" for task_id in task_ids() if not task_id.startswith(WITHOUT_FILES)
    )
    assert all(Task.is_valid_dir(folder) for folder in exported.iterdir())
    assert sorted(Task(folder).name for folder in exported.iterdir()) == wanted
    assert Task(ROOT / "examples/harbor/overdue-invoices").config.verifier.timeout_sec == 30


@pytest.mark.parametrize("is_solved", [True, False])
@pytest.mark.parametrize("task_id", IN_CONTAINERS)
def test_in_a_container_the_tests_give_1_after_the_solution_and_0_without(exported, task_id, is_solved):
    task = Task(exported / f"{task_id}-i5")
    image = task.config.environment.docker_image
    container = docker("run", "--detach", "--network", "none", image, "sleep", "600").strip()
    try:
        docker("cp", f"{task.paths.environment_dir}/.", f"{container}:{task.config.environment.workdir}")
        assert docker("exec", container, "find", "/", "-xdev", "-type", "f", "-name", "deskgym") == ""
        if is_solved:
            docker("cp", task.paths.solution_dir, f"{container}:/solution")
            docker("exec", container, "/solution/solve.sh")
        docker("cp", task.paths.tests_dir, f"{container}:/tests")
        docker("exec", container, "/tests/test.sh")
        assert docker("exec", container, "cat", "/logs/verifier/reward.txt") == f"{is_solved:d}\n"
    finally:
        docker("kill", container)
        docker("rm", container)
