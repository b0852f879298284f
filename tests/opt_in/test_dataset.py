"""The `datasets` library loads what `deskgym export dataset` writes. It needs no network."""

import json
import subprocess
import sys

import pytest
from harness import clean_environment, deskgym, task_ids

LOAD = """
import datasets, json, sys
print(json.dumps(datasets.load_dataset(sys.argv[1], split="train").to_list()))
"""


@pytest.mark.parametrize(
    "chosen", [[], ["task-manager-easy", f"exact-count-L1-i{2**63 - 1}"]], ids=["all", "edges"]
)
def test_every_row_is_loaded_as_it_was_written(tmp_path, chosen):
    (listed := tmp_path / "tasks.txt").write_text("\n".join(chosen))
    deskgym("export", "dataset", "--out", tmp_path / "tasks", *["--tasks", listed] * bool(chosen))
    offline = clean_environment(HF_HUB_OFFLINE=1, HF_HOME=tmp_path / "cache")
    loaded = json.loads(
        subprocess.check_output([sys.executable, "-c", LOAD, tmp_path / "tasks"], env=offline)
    )
    assert loaded == [json.loads(line) for line in (tmp_path / "tasks/tasks.jsonl").read_bytes().splitlines()]
    assert list(dict.fromkeys(row["task_id"] for row in loaded)) == (chosen or task_ids())
