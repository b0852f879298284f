import json

from harness import deskgym, task_ids


def test_every_task_passes_the_audit():
    reports = json.loads(deskgym("audit", "--seeds", 10, "--json").stdout)
    assert [report["task_id"] for report in reports] == task_ids()
    for report in reports:
        assert (report["references_solved"], report["empty_answers_failed"]) == (10, 10)
        assert report["decoys_failed"] == report["decoys_tried"] >= 30
        assert (report["best_guess_share"] is None) == report["task_id"].startswith("module-repair")


def test_the_table_says_which_tasks_are_exempt():
    table = deskgym("audit", "module-repair-L1", "loan-desk-L1", "--seeds", 2).stdout
    _, program, answer = table.splitlines()
    assert "exempt" in program and "%" in answer and answer.endswith("ok")
