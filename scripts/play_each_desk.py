"""Solves a task of each desk on the server at 127.0.0.1:PORT, running code wherever a desk allows it.

Usage: play_each_desk.py PORT DESKGYM. It needs only the standard library, so it runs inside the image.
"""

import json
import subprocess
import sys
import time
import urllib.error
import urllib.request
from typing import Any

PORT, DESKGYM = sys.argv[1:]
SHELL = """
printf 'import multiprocessing, pandas\\nprint(multiprocessing.Pool().map(abs, [-42])[0])' > /tmp/s.py
chmod +x /tmp/s.py && cd /app && timeout 30 python /tmp/s.py
"""
OFFICE_LIBRARIES = "python -c 'import docx, openpyxl, pdfplumber, pypdf; print(42)'"
# Each task, and a call that must print 42.
TASKS: dict[str, dict[str, Any] | None] = {
    "module-repair-L1": {"tool": "python", "args": {"code": "print(6 * 7)"}},
    "sec-path-v2": {"tool": "calc", "args": {"expression": "6 * 7"}},
    "sci_units-L1": {"tool": "bash", "args": {"command": SHELL}},
    "customers-spending-behavior": None,
    "task-manager-easy": None,
    "office-refunds-L1": {"tool": "calc", "args": {"expression": "6 * 7"}},
    "doc-workbook-L1": {"tool": "bash", "args": {"command": OFFICE_LIBRARIES}},
}


def post(route: str, body: dict[str, Any], patience_s: int = 600) -> Any:
    """Waits for the server to listen, and for its runtime."""
    request = urllib.request.Request(f"http://127.0.0.1:{PORT}/tools{route}", json.dumps(body).encode())
    deadline = time.monotonic() + patience_s
    while True:
        try:
            with urllib.request.urlopen(request) as response:
                return json.load(response)
        except urllib.error.URLError as error:
            if isinstance(error, urllib.error.HTTPError) and error.code != 503:
                sys.exit(f"{route}: {error.read().decode()}")
            if time.monotonic() > deadline:
                raise
        time.sleep(0.2)


for task_id, probe in TASKS.items():
    post("/reset", {"task_id": f"{task_id}-i1", "plain_names": True})
    if probe and (output := post("/step", {"action": probe})["observation"]["output"]).strip() != "42":
        sys.exit(f"{task_id}: {probe['tool']} printed {output!r}")
    shown = json.loads(subprocess.check_output([DESKGYM, "show", f"{task_id}-i1", "--answer"]))
    reward = sum(post("/step", {"action": action})["reward"] for action in shown["reference"])
    if reward != 1:
        sys.exit(f"{task_id}: the reference earned {reward}")
    print(f"  {task_id}: solved")
