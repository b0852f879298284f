"""Harbor's own validator on the exported trajectories. It runs only when named; docs/export.md says how."""

import json
import subprocess
import sys

from harness import deskgym, one_of_each_desk, show
from wire import END_EPISODE, HttpSession, unique


def validate(path):
    command = [sys.executable, "-m", "harbor.utils.trajectory_validator", path]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_validator_accepts_each_desks_trajectory_and_refuses_a_broken_one(server, tmp_path):
    run = unique()
    for task_id in one_of_each_desk():
        session = HttpSession(server, task_id=task_id, run=run)
        for call in show(task_id, 1)["reference"]:
            session.step(call)
    session = HttpSession(server, run=run, native_tools=True)
    for action, report in [
        ({"name": "list_files"}, {"reply": "A look.", "reasoning": "Hm."}),
        ({"name": "teleport"}, {"same_turn": True}),
        (END_EPISODE, {"reply": "I give up."}),
    ]:
        session.post("/step", {"action": action, "report": report}).raise_for_status()
    folder = tmp_path / "trajectories"
    deskgym(
        "export", "episodes", "--data-dir", server.data_dir, "--run", run, "--format", "atif", "--out", folder
    )
    files = sorted(folder.iterdir())
    assert len(files) == len(one_of_each_desk()) + 1
    for file in files:
        result = validate(file)
        assert result.returncode == 0, result.stdout + result.stderr
    files[0].write_text(json.dumps(json.loads(files[0].read_text()) | {"reward": 1}))
    assert validate(files[0]).returncode != 0
