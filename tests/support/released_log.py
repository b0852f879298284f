"""The log and the snapshot that commit cb40918 wrote, and what that commit reported of them."""

import csv
import functools
import gzip
import io
import json

from harness import ROOT, deskgym, task_ids

# A hidden folder, which `openenv push` leaves out.
FIXTURES = ROOT / "tests/log/format_1/.stored"
FORMS = ["jsonl", "chat", "csv"]


@functools.cache
def reports(source):
    """What that commit gave for the log or the snapshot, by route and by form of export."""
    then = json.loads(gzip.decompress((FIXTURES / "reports.json.gz").read_bytes()))[source]
    return then | {"chat": for_training(then["chat"], {row["id"]: row for row in then["jsonl"]})}


def for_training(rows, episodes):
    """That commit also gave held-out episodes, those of no model, and turns that a driver forced."""
    kept = []
    for row in rows:
        episode, messages = episodes[row["id"]], row["messages"]
        last_report = episode["steps"][-1]["report"] or {}
        if last_report.get("cutoff") or "end_episode" in messages[-1]["content"]:
            messages = messages[:-2]
        if messages and episode["split"] == "train" and episode["run"] not in ("scripted", "playground"):
            kept.append(row | {"messages": messages})
    return kept


def exported(text, form):
    if form == "csv":
        return list(csv.DictReader(io.StringIO(text)))
    rows = [json.loads(line) for line in text.split("\n") if line]
    # The system turn is today's action schema, and no part of the log.
    return [row | {"messages": row["messages"][1:]} for row in rows] if form == "chat" else rows


def unpack(pattern, folder):
    folder.mkdir(exist_ok=True)
    for packed in FIXTURES.glob(pattern):
        (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))


def assert_holds(found, then, where):
    """A reply may have gained fields since. What a client sent or received may not."""
    if isinstance(then, dict) and not where.endswith(("action", "observation", "causes")):
        for key, value in then.items():
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        assert len(found) == len(then), where
        for number, value in enumerate(then):
            assert_holds(found[number], value, f"{where}.{number}")
    else:
        assert found == then, where


def assert_reports(server, source):
    for route, then in reports(source).items():
        if route in FORMS:
            found = exported(server.http.get(f"/api/export?format={route}").raise_for_status().text, route)
        else:
            found = server.http.get(route).raise_for_status().json()
        assert_holds(found, weights_today(then) if route.startswith("/api/weights") else then, route)


def weights_today(then):
    """A weight rests on a task's current version. That commit had version 1 of each, and no office desk."""
    versions = {task["task_id"]: task["family_version"] for task in json.loads(deskgym("tasks").stdout)}
    unplayed = {"weight": 0.525, "recent_groups": 0, "recent_mixed_groups": 0}
    released = [row if versions[row["task_id"]] == 1 else row | unplayed for row in then["tasks"]]
    added = [{"task_id": task_id} | unplayed for task_id in task_ids("office")]
    return then | {"tasks": released + added}
