"""Twenty of Reasoning Gym's generators, served through `examples/gym`. The first run installs 220 MB."""

import re
import shutil

import pytest
from harness import ROOT, Server, shared_runtime, submit
from own_tasks import audited, own_tasks, shown, with_tasks
from wire import HttpSession, stats

EXAMPLE = ROOT / "examples/gym"
GENERATORS = [
    *("base_conversion", "basic_arithmetic", "caesar_cipher", "complex_arithmetic", "count_primes"),
    *("decimal_arithmetic", "fraction_simplification", "knights_knaves", "lcm", "leg_counting"),
    *("letter_jumble", "mini_sudoku", "number_sorting", "prime_factorization", "products"),
    *("rotate_matrix", "simple_equations", "spell_backward", "time_intervals", "word_sorting"),
]


def wrap(folder, names):
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    for name in names:
        (folder / f"{name}.py").write_text(
            (EXAMPLE / "leg_counting.py").read_text().replace("leg_counting", name)
        )
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = wrap(tmp_path_factory.mktemp("gym"), GENERATORS)
    with_tasks(folder, "setup")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    started = Server(DESKGYM_RUNTIME_DIR=shared_runtime())
    started.stop()
    started.arguments += ["--tasks-dir", str(folder)]
    started.start(seconds=300)
    yield started
    started.close()


def test_each_generator_is_served_with_its_levels(folder):
    tasks = own_tasks(folder)
    assert {task["family"] for task in tasks.values()} == set(GENERATORS)
    assert all(f"{name}-L2" in tasks for name in GENERATORS)


@pytest.mark.parametrize("name", GENERATORS)
def test_the_right_answer_alone_is_paid(server, tmp_path, name):
    task_id = f"{name}-L2"
    [solution] = shown(wrap(tmp_path, [name]), task_id, 1)["reference"]
    answer = solution["args"]["answer"]
    hedged = [f"{answer} or 987654321 {answer}", f"{answer} 987654321", f"not {answer}"]
    attempts = [answer, f"**{answer}**\n", "", "no idea", re.sub(r"-?[\d.]+|^\D+$", "nan", answer), *hedged]
    rewards = [HttpSession(server, task_id=task_id).step(submit(text))["reward"] for text in attempts]
    assert rewards == [1, 1, 0, 0, 0, 0, 0, 0]
    assert not any(row["flagged"] for row in stats(server)["tasks"])


def test_the_example_passes_the_audit(folder):
    status, audits = audited(EXAMPLE, "leg_counting")
    assert status == 0, audits


@pytest.mark.parametrize("name", ["countdown", "n_queens", "game_of_life_halting"])
def test_a_generator_whose_scorer_can_be_fooled_is_refused(folder, tmp_path, name):
    assert "can be made to pay a wrong answer" in with_tasks(wrap(tmp_path, [name]), "tasks").stderr
