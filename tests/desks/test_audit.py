import json

import pytest
from harness import deskgym, shared_runtime, task_ids


def audit(*arguments):
    return deskgym("audit", "--runtime-dir", shared_runtime(), *arguments).stdout


@pytest.mark.long
@pytest.mark.parametrize("desk", sorted({task["desk"] for task in json.loads(deskgym("tasks").stdout)}))
def test_every_task_passes_the_audit(desk):
    # Only the shift desk's instances are quick enough to make for the default of 2,000 others.
    seeds, options = (10, []) if desk == "shift" else (2, ["--others", 100])
    # A seed of the data desk takes about a minute of a core.
    seeds = 1 if desk == "data" else seeds
    reports = json.loads(audit(*task_ids(desk), "--seeds", seeds, *options, "--json"))
    assert [report["task_id"] for report in reports] == task_ids(desk)
    for report in reports:
        assert (report["references_solved"], report["empty_answers_failed"]) == (seeds, seeds)
        assert report["worked_solved"] == seeds
        assert report["decoys_failed"] == report["decoys_tried"] >= 3 * seeds
        is_exempt = desk == "data" or report["task_id"].startswith(("module-repair", "sec-", "task-manager"))
        assert (report["best_guess_share"] is None) == is_exempt


@pytest.mark.long
@pytest.mark.parametrize("desk", ["shift", "evidence", "science", "office"])
def test_every_further_level_passes_the_audit_on_a_seed_of_each_split(desk):
    default = task_ids(desk)
    further = [task_id for task_id in task_ids(desk, "all") if task_id not in default]
    reports = json.loads(audit(*further, "--seeds", 2, "--others", 0, "--json"))
    assert [report["task_id"] for report in reports] == further
    for report in reports:
        assert (report["references_solved"], report["worked_solved"]) == (2, 2)
        assert report["decoys_failed"] == report["decoys_tried"] >= 6
        has_latitude = report["task_id"].startswith(("office-scheduling", "office-maintenance"))
        assert report["alternatives_solved"] == (2 if has_latitude else 0)
        is_signal = report["task_id"].startswith(("sci_period", "sci_picking", "sci_vitals"))
        assert (report["recited_share"] is None, report["trained_share"] is None) == (is_signal, is_signal)


def test_the_table_says_which_tasks_are_exempt():
    _, program, answer = audit("module-repair-L1", "loan-desk-L1", "--seeds", 2).splitlines()
    assert "exempt" in program and "%" in answer and answer.endswith("ok")
