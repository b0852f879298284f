"""Speaks the protocol directly, where the stock client would hide what is on the wire."""

import json
import uuid

import httpx
from harness import eventually, python
from websockets.sync.client import connect

MIB = 1 << 20
TASK = "line-oee-L1"
BUDGET = 8
RESET = {"task_id": TASK, "seed": 1, "plain_names": True}
LIST_FILES = {"tool": "list_files", "args": {}}
END_EPISODE = {"tool": "end_episode", "args": {}}
# What a proxy adds, which makes a request a stranger's.
PROXIED = {"X-Forwarded-For": "203.0.113.7"}


class Stranger:
    """Stands in for a server, as one who reaches it through a proxy."""

    def __init__(self, server):
        self.http = httpx.Client(base_url=server.url, headers=PROXIED, timeout=90)


def open_socket(server, path="/ws", **options):
    url = server.url.replace("http", "ws", 1) + path
    defaults = {"proxy": None, "ping_interval": None, "max_size": None, "close_timeout": 0.05}
    return connect(url, **defaults | options)


def message(kind, data=None):
    return json.dumps({"type": kind} | ({} if data is None else {"data": data}))


def receive(socket):
    return json.loads(socket.recv(30))


def ask(socket, kind, data=None):
    socket.send(message(kind, data))
    return receive(socket)


class HttpSession:
    """An episode in a session of its own."""

    def __init__(self, server, **reset):
        self.http = server.http
        reply = self.http.post("/reset", json=RESET | reset, headers={"X-Session-Id": "new"})
        self.first = reply.raise_for_status().json()
        self.headers = {"X-Session-Id": reply.headers["X-Session-Id"]}

    def post(self, path, body):
        return self.http.post(path, content=json.dumps(body), headers=self.headers)

    def step(self, action):
        return self.post("/step", {"action": action}).raise_for_status().json()

    def state(self):
        return self.http.get("/state", headers=self.headers).raise_for_status().json()


class HeldCall:
    """A Python call that stays in flight until the test releases it."""

    def __init__(self, server):
        self.server, self.marker = server, unique()
        self.action = python(
            f"import os, time\nopen('{self.marker}', 'w').close()\n"
            f"while os.path.exists('{self.marker}'): time.sleep(0.01)\nprint('released')"
        )

    def wait_until_running(self):
        def markers():
            return [path for folder in self.server.workspaces() if (path := folder / self.marker).exists()]

        return eventually(markers)[0]

    def release(self):
        self.wait_until_running().unlink()


def unique():
    return uuid.uuid4().hex


def logged(server, run, count=1):
    """The run's episodes, newest first, once the log has `count` of them."""
    return eventually(lambda: len(rows := server.episodes(run=run, limit=1000)) >= count and rows)


def ended(server, run):
    """The run's first episode, once the log has its outcome."""
    return eventually(lambda: (row := logged(server, run)[-1])["outcome"] and row)


def transcript(server, row):
    return server.http.get(f"/api/episodes/{row['id']}").raise_for_status().json()


def stats(server, **filters):
    return server.http.get("/api/stats", params=filters).raise_for_status().json()
