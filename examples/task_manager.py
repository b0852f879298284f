"""Plays the Task Manager's three transcripts against a running server, and prints their scores."""

import argparse
import json
import os
import sys
import urllib.error
import urllib.request
from typing import Any

FAR = "2099-12-31"


def add(title: str, priority: str, deadline: str | None = None, *depends_on: str) -> dict[str, Any]:
    fields = {"title": title, "priority": priority, "deadline": deadline, "depends_on": depends_on}
    return {"command": "add", **fields}


def complete(*titles: str) -> list[dict[str, Any]]:
    return [{"command": "complete", "title": title} for title in titles]


TRANSCRIPTS = {
    "easy": [
        add("Buy groceries", "Low"),
        add("Call dentist", "Normal"),
        add("Review PR", "High"),
        {"command": "list"},
    ],
    "medium": [
        add("Fix critical bug", "High", FAR),
        add("Deploy hotfix", "High", "2020-01-01"),
        add("Write release notes", "Normal", FAR),
        add("Standup prep", "Low", FAR),
        *complete("Fix critical bug", "Deploy hotfix"),
    ],
    "hard": [
        add("Reproduce bug", "High", FAR),
        add("Write tests", "Normal", FAR),
        add("Write fix", "High", FAR, "Reproduce bug"),
        add("Code review", "Normal", FAR, "Write fix", "Write tests"),
        add("Deploy", "Low", FAR, "Code review"),
        *complete("Reproduce bug", "Write tests", "Write fix", "Code review", "Deploy"),
    ],
}


class Session:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/").removesuffix("/manager") + "/manager"
        self.headers = {"X-Session-Id": "new", "X-Deskgym-Token": os.environ.get("DESKGYM_TOKEN", "")}

    def post(self, route: str, body: dict[str, Any]) -> Any:
        request = urllib.request.Request(self.url + route, json.dumps(body).encode(), self.headers)
        with urllib.request.urlopen(request, timeout=60) as response:
            self.headers["X-Session-Id"] = response.headers["X-Session-Id"] or self.headers["X-Session-Id"]
            return json.load(response)


def play(session: Session, level: str) -> float:
    session.post("/reset", {"task_id": f"task-manager-{level}", "run": "example"})
    for action in TRANSCRIPTS[level]:
        result = session.post("/step", {"action": action})
        print(f"  {result['reward']:.3f}  {result['observation']['message'].splitlines()[0]}")
    if not result["done"]:
        result = session.post("/step", {"action": {"command": "end_episode"}})
    print(f"{level}: {result['reward']:.3f}")
    return float(result["reward"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", nargs="?", default="http://127.0.0.1:8000", help="the server's address")
    session = Session(parser.parse_args().url)
    try:
        scores = [play(session, level) for level in TRANSCRIPTS]
    except urllib.error.URLError as error:
        sys.exit(f"Cannot play: {error}. Start the server, or give its URL.")
    print(f"average: {sum(scores) / len(scores):.3f}")


if __name__ == "__main__":
    main()
