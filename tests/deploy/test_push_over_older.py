"""`openenv push` to a Space that an earlier version was pushed to. Unless told to, a push deletes nothing."""

import re
import subprocess
from pathlib import Path

import hub
import pytest

BUILT_FROM = ["src", "static", "templates", "migrations"]
# What a push of commit cb40918 uploads. A shallow clone lacks that commit.
RELEASED = (Path(__file__).parent / "released-files.txt").read_text().splitlines()
OLDER_SPACE = dict.fromkeys(RELEASED, b"of the older version")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return hub.export(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="module")
def upgraded(checkout):
    return hub.push(checkout, over=OLDER_SPACE).files


def sources_in(folder):
    paths = [path for name in BUILT_FROM for path in (folder / name).rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def as_compiled(space, folder):
    """Follows the Space's Dockerfile up to the binary's build, and gives the sources that are there."""
    steps = re.search(r"(?s)\n(COPY build\.rs .*?)\nRUN cargo build", space["Dockerfile"].decode())[1]
    for step in steps.splitlines():
        verb, _, rest = step.partition(" ")
        if verb == "COPY":
            copied = [name for name in space if f"{name}/".startswith(rest.split()[0] + "/")]
            hub.write_files(folder, {name: space[name] for name in copied})
        elif verb == "RUN":
            subprocess.run(["sh", "-c", rest], cwd=folder, check=True)
        else:
            assert verb == "#", step
    return sources_in(folder)


def ambiguous_modules(names):
    """The compiler refuses a module that is both `x.rs` and `x/mod.rs`."""
    return sorted(name for name in names if name.endswith(".rs") and name[:-3] + "/mod.rs" in names)


def test_a_push_over_the_released_version_compiles_just_what_a_clone_does(checkout, upgraded, tmp_path):
    assert "src/sandbox/runtime.rs" in ambiguous_modules(upgraded)
    compiled, wanted = as_compiled(upgraded, tmp_path), sources_in(checkout)
    assert compiled.keys() == wanted.keys(), "update deploy/removed-files.txt"
    assert compiled == wanted


def test_no_file_of_any_commit_that_this_clone_has_harms_the_build(checkout, upgraded, tmp_path):
    """A template or a migration is used only by name, but all of static/ is served."""
    log = ["git", "log", "--format=", "--name-only", "--no-renames", "--", *BUILT_FROM]
    ever = subprocess.run(log, cwd=hub.ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout.split()
    compiled = as_compiled(dict.fromkeys(ever, b"") | upgraded, tmp_path)
    stale = compiled.keys() - sources_in(checkout).keys()
    harmful = ambiguous_modules(compiled) + [
        name for name in stale if name.startswith(("static/", "src/bin/"))
    ]
    assert harmful == [], "add their old paths to deploy/removed-files.txt"


@pytest.mark.long
def test_delete_leaves_only_what_the_checkout_has(checkout):
    older = OLDER_SPACE | {"tasks/dropped.py": b"", ".gitattributes": b""}
    files = hub.push(checkout, "--delete", "*", over=older).files
    names = [str(path.relative_to(checkout)) for path in checkout.rglob("*") if path.is_file()]
    assert files.keys() == {name for name in names if "/." not in f"/{name}"} | {".gitattributes"}
