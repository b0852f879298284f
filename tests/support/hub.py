"""A mock of the Hugging Face Hub on loopback, and `openenv push` aimed at it.

`python tests/support/hub.py DIR` pushes this checkout, and writes what the Space then holds into DIR.
With `--over COMMIT`, that commit is pushed first.
"""

import argparse
import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from loopback import Loopback

ROOT = Path(__file__).resolve().parents[2]
SPACE, TOKEN = "me/deskgym", "hf_dummy"
PUSH = [sys.executable, "-m", "openenv.cli", "push", "--repo-id", SPACE]


def source_files():
    """The files that git tracks, or would add."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [name for name in listed.split("\0") if name and os.path.lexists(ROOT / name)]


def export(folder):
    """Copies the source, as a fresh clone would have it."""
    for name in source_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    return folder


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


class Hub(Loopback):
    """Holds one Space. It wants every binary file through LFS, where the real Hub lets some small ones by."""

    def __init__(self, files=()):
        super().__init__()
        self.created, self.files, self.lfs_paths, self.lfs_objects = None, dict(files), set(), {}

    def reply_to(self, handler):
        routes = {
            "GET /api/whoami-v2": lambda _: {"name": "me"},
            "POST /api/validate-yaml": lambda _: {},
            "POST /api/repos/create": self.create,
            f"GET /api/spaces/{SPACE}/tree/main": self.list_files,
            f"POST /api/spaces/{SPACE}/preupload/main": self.choose_modes,
            f"POST /spaces/{SPACE}.git/info/lfs/objects/batch": self.offer_uploads,
            "PUT /lfs": self.store,
            f"POST /api/spaces/{SPACE}/commit/main": self.commit,
        }
        route = routes.get(f"{handler.command} {handler.path.partition('?')[0]}")
        status, reply = (200, route(handler.content)) if route else (404, {"error": "not mocked"})
        return status, reply, ("Content-Type", "application/json")

    def create(self, body):
        self.created = json.loads(body)
        return {"url": f"{self.url}/spaces/{SPACE}"}

    def list_files(self, _):
        files = self.files.items()
        return [{"type": "file", "path": name, "size": len(data), "oid": "0" * 40} for name, data in files]

    def choose_modes(self, body):
        def mode(file):
            return "lfs" if b"\0" in base64.b64decode(file["sample"]) or file["size"] > 10**7 else "regular"

        files = json.loads(body)["files"]
        return {"files": [{"path": f["path"], "uploadMode": mode(f), "shouldIgnore": False} for f in files]}

    def offer_uploads(self, body):
        actions = {"actions": {"upload": {"href": f"{self.url}/lfs"}}}
        return {"objects": [each | actions for each in json.loads(body)["objects"]]}

    def store(self, body):
        self.lfs_objects[hashlib.sha256(body).hexdigest()] = body
        return {}

    def commit(self, body):
        for line in map(json.loads, body.splitlines()):
            file = line["value"]
            if line["key"] == "file":
                self.files[file["path"]] = base64.b64decode(file["content"])
            elif line["key"] == "lfsFile":
                self.files[file["path"]] = self.lfs_objects[file["oid"]]
                self.lfs_paths.add(file["path"])
            elif line["key"] == "deletedFile":
                del self.files[file["path"]]
        return {"commitUrl": f"{self.url}/spaces/{SPACE}/commit/{'0' * 40}", "commitOid": "0" * 40}


def push(checkout, *flags, over=()):
    """Pushes `checkout` to a Space that holds the files `over`, and returns the Hub that took it."""
    with Hub(over) as hub, tempfile.TemporaryDirectory() as home:
        # Nothing inherited, so that no real token, endpoint or proxy applies. The mock does not speak Xet.
        environment = {
            "PATH": os.defpath,
            "HOME": home,
            "TMPDIR": home,
            "HF_ENDPOINT": hub.url,
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "GRADIO_ANALYTICS_ENABLED": "False",
        }
        options = {"cwd": checkout, "env": environment, "stdin": subprocess.DEVNULL, "timeout": 300}
        result = subprocess.run([*PUSH, *flags], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return hub


def push_commit(commit):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    with tempfile.TemporaryDirectory() as checkout:
        subprocess.run(["tar", "-x", "-C", checkout], input=archive, check=True)
        return push(checkout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path, help="new or empty")
    parser.add_argument("--over", metavar="COMMIT", help="what the Space had before")
    arguments = parser.parse_args()
    folder = arguments.folder
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        parser.error(f"{folder} is not an empty folder")
    before = push_commit(arguments.over).files if arguments.over else {}
    files = push(ROOT, over=before).files
    write_files(folder, files)
    print(f"{len(files)} files, {sum(map(len, files.values())):,} bytes, in {folder}")
    for name in sorted(files.keys() - before.keys() - set(source_files())):
        print(f"uploaded, though git ignores it: {name}", file=sys.stderr)


if __name__ == "__main__":
    main()
