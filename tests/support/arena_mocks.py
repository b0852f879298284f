"""The Arena, a container registry and the Hub on loopback, and the command line aimed at them alone."""

import base64
import hashlib
import json
import os
import re
import subprocess
from collections import namedtuple
from urllib.parse import parse_qs, urlsplit

from harness import BINARY
from loopback import Loopback

TOKEN = "hf_dummy"
IMAGE, DATASET = "ghcr.io/me/deskgym:arena", "me/deskgym-tasks"
ARENA_SETTINGS = {"UNSEEDED": "window", "IGNORE_SEED": "true", "ISOLATION": "best-effort"}
MIB = 1 << 20
DAY_S = 86_400
WINDOW_END = 1_800_000_000
ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")
RANGES = {
    "reset_wall_s": (120, 300),
    "rollout_wall_s": (1, 3600),
    "verifier_wall_s": (1, 1800),
    "tool_wall_s": (1, 120),
    "tool_calls_total": (1, 1024),
    "tool_calls_per_minute": (1, 60),
    "completion_tokens": (1, 32768),
    "context_tokens": (1, 32768),
    "memory_gib": (1, 16),
    "cpu_floor_vcpus": (1, 2),
    "workspace_gib": (1, 44),
}

Request = namedtuple("Request", "method path query headers body")


class Mock(Loopback):
    """The replies in `script`, or functions that give them, come before those of `answer`."""

    def __init__(self):
        super().__init__()
        self.requests, self.script = [], []

    def reply_to(self, handler):
        url = urlsplit(handler.path)
        request = Request(handler.command, url.path, parse_qs(url.query), handler.headers, handler.content)
        self.requests.append(request)
        reply = self.script.pop(0) if self.script else self.answer
        return reply(request) if callable(reply) else reply

    def answer(self, request):
        return 502, {}


def keeps_the_contract(body):
    tasks, walls = body["tasks"], ("reset_wall_s", "rollout_wall_s", "verifier_wall_s")
    return (
        all(ID.fullmatch(name) for name in [body["submission_id"], *(task["task_id"] for task in tasks)])
        and 1 <= len(body["name"]) <= 200
        and body["image"].startswith(("ghcr.io/", "docker.io/"))
        and set(body["schema"]) == {"action", "observation"}
        and 1 <= len({task["task_id"] for task in tasks}) == len(tasks) <= 50
        and any(task["split"] == "train" for task in tasks)
        and all(set(task) == {"task_id", "split", *RANGES} for task in tasks)
        and all(task[name] in range(low, high + 1) for task in tasks for name, (low, high) in RANGES.items())
        and all(sum(task[wall] for wall in walls) <= 3600 for task in tasks)
        and 1 <= len(body["example_actions"]) <= 16
    )


def refusal(status, code, **more):
    return status, {"error": f"refused with {status}", "code": code} | more


class Arena(Mock):
    """Holds one account. Each look at a submission moves it on to the next of `stages`."""

    def __init__(self):
        super().__init__()
        self.bodies, self.records, self.run, self.stages = {}, {}, None, []

    def posts(self):
        return [json.loads(request.body) for request in self.requests if request.method == "POST"]

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"error": f"not signed in with {request.headers['Authorization']}"}
        match request.method, request.path.split("/"):
            case "POST", ["", "api", "openenv", "submissions"]:
                return self.submit(json.loads(request.body))
            case "GET", ["", "api", "openenv", "submissions"]:
                return 200, {"submissions": list(self.records.values())}
            case "GET", ["", "api", "openenv", "submissions", name] if name in self.records:
                if self.stages:
                    changes, self.run = self.stages.pop(0)
                    self.records[name] |= changes
                return 200, self.records[name]
            case "GET", ["", "api", "openenv", "runs", "run-1"] if self.run:
                return 200, self.run
        return 404, {"error": "not found"}

    def submit(self, body):
        name = body["submission_id"]
        if not keeps_the_contract(body):
            return refusal(422, "INVALID_REQUEST")
        if name in self.bodies:
            is_same = self.bodies[name] == body
            return (202, self.records[name]) if is_same else refusal(409, "SUBMISSION_CONFLICT")
        if any(record["slot"]["state"] != "returned" for record in self.records.values()):
            return refusal(429, "SUBMISSION_QUOTA_EXCEEDED", retry_after_s=DAY_S - 90)
        self.bodies[name] = body
        self.records[name] = {
            "submission_id": name,
            "state": "validating",
            "error_code": None,
            "error_origin": None,
            "report": {"admissible": False, "checks": [], "errors": [], "error_details": []},
            "slot": {"state": "held", "window_ends_at": WINDOW_END + 0.6},
            "run": None,
        }
        return 202, self.records[name]


class Storage(Mock):
    """Where a registry sends a client for a blob."""

    def __init__(self):
        super().__init__()
        self.documents = {}

    def answer(self, request):
        return (400, {}) if "Authorization" in request.headers else (200, self.documents[request.path[1:]])


class Registry(Mock):
    """Holds one repository. Like GHCR, it wants a token that anyone can get for a public one."""

    def __init__(self, storage):
        super().__init__()
        self.storage, self.tags, self.is_public = storage, {}, True

    def keep(self, document):
        content = json.dumps(document, indent=3).encode()
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        self.storage.documents[digest] = content
        return digest

    def push(self, tag="arena", architecture="amd64", layers=(100 * MIB,), is_index=False, **settings):
        """Returns the digest of the image's own manifest."""
        platform = {"os": "linux", "architecture": architecture}
        variables = [f"DESKGYM_{name}={value}" for name, value in (ARENA_SETTINGS | settings).items()]
        config = self.keep(platform | {"config": {"Env": ["PATH=/bin", *variables]}})
        layers = [{"digest": self.keep([tag, number]), "size": size} for number, size in enumerate(layers)]
        digest = self.tags[tag] = self.keep({"config": {"digest": config}, "layers": layers})
        if is_index:
            attestation = {"digest": self.keep({}), "platform": {"os": "unknown", "architecture": "unknown"}}
            self.tags[tag] = self.keep({"manifests": [attestation, {"digest": digest, "platform": platform}]})
        return digest

    def answer(self, request):
        scope = "repository:me/deskgym:pull"
        if request.path == "/token":
            is_granted = self.is_public and request.query == {"service": ["mock"], "scope": [scope]}
            return (200, {"token": "anyone"}) if is_granted else (403, {"errors": [{"code": "DENIED"}]})
        if request.headers["Authorization"] != "Bearer anyone":
            challenge = f'Bearer realm="{self.url}/token",service="mock",scope="{scope}"'
            return 401, {"errors": [{"code": "UNAUTHORIZED"}]}, ("WWW-Authenticate", challenge)
        kind, _, version = request.path.removeprefix("/v2/me/deskgym/").partition("/")
        digest = self.tags.get(version, version)
        if digest not in self.storage.documents or "oci.image.index" not in request.headers["Accept"]:
            return 404, {"errors": [{"code": "MANIFEST_UNKNOWN"}]}
        if kind == "blobs":
            return 307, b"", ("Location", f"{self.storage.url}/{digest}")
        return 200, self.storage.documents[digest]


class Hub(Mock):
    """Holds one dataset, and takes an upload to it."""

    def __init__(self):
        super().__init__()
        self.files, self.about = {"tasks.jsonl": b""}, {"private": False, "gated": False, "disabled": False}

    def answer(self, request):
        repository = f"/api/datasets/{DATASET}"
        if request.path == repository and self.about:
            return 200, self.about | {"id": DATASET, "siblings": [{"rfilename": name} for name in self.files]}
        if request.path in ("/api/repos/create", "/api/validate-yaml"):
            return 200, {"url": f"{self.url}/datasets/{DATASET}"}
        if request.path == f"{repository}/preupload/main":
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return 200, {"files": [file | mode for file in json.loads(request.body)["files"]]}
        if request.path == f"{repository}/commit/main":
            files = [
                line["value"] for line in map(json.loads, request.body.splitlines()) if line["key"] == "file"
            ]
            self.files = {file["path"]: base64.b64decode(file["content"]) for file in files}
            return 200, {
                "commitUrl": f"{self.url}/datasets/{DATASET}/commit/{'0' * 40}",
                "commitOid": "0" * 40,
            }
        return 401, {"error": "Invalid username or password."}


class Entrant:
    """A user with a folder of their own. A request for any other host ends at `proxy`, and fails the test."""

    def __init__(self, home):
        self.home, self.folder = home, home / "my entry"
        self.arena, self.hub, self.storage, self.proxy = Arena(), Hub(), Storage(), Mock()
        self.registry = Registry(self.storage)
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(home),
            "HF_TOKEN": TOKEN,
            "HF_ENDPOINT": self.hub.url,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_UPDATE_CHECK": "1",
            "DESKGYM_ARENA_URL": self.arena.url,
            "DESKGYM_REGISTRY_URL": self.registry.url,
            "ALL_PROXY": self.proxy.url,
            "NO_PROXY": "127.0.0.1",
        }

    def close(self):
        for mock in (self.arena, self.hub, self.storage, self.proxy, self.registry):
            mock.close()
        assert self.proxy.requests == []

    def run(self, *arguments, code=0, answer="", program=BINARY, preexec_fn=None, **variables):
        """Returns all that it printed."""
        options = {"env": self.environment | variables, "cwd": self.home, "input": answer, "timeout": 300}
        options["preexec_fn"] = preexec_fn
        self.last = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, **options)
        printed = self.last.stdout + self.last.stderr
        assert self.last.returncode == code and TOKEN not in printed, printed
        return printed

    def pack(self, *arguments, tasks=("exact-count-L1",), image=IMAGE, dataset=DATASET, **options):
        if tasks is not None:
            (self.home / "tasks.txt").write_bytes(
                tasks if isinstance(tasks, bytes) else "\n".join(tasks).encode()
            )
            arguments += ("--tasks", "tasks.txt")
        named = ("--image", image, "--dataset", dataset, "--out", self.folder)
        return self.run("arena", "pack", *named, *arguments, **options)

    def read(self, name="submission.json"):
        return json.loads((self.folder / name).read_text())

    def edit(self, task=None, **fields):
        """Changes the submission's fields, and those of its first task."""
        submission = self.read()
        submission["tasks"][0] |= task or {}
        (self.folder / "submission.json").write_text(json.dumps(submission | fields))
