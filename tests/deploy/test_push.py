"""What a plain `openenv push` sends to a Space, from a checkout that has been built, tested and run."""

import re
import subprocess
import sys
import tomllib

import hub
import pytest
import yaml
from harness import Server, submit
from wire import RESET

IMAGE_NEEDS = ["Cargo.toml", "Cargo.lock", "build.rs", "src", "templates", "static", "migrations", "benches"]
ADDED_BY_PUSH = "ENV ENABLE_WEB_INTERFACE=true"
CARGO_LEAVES = ["CACHEDIR.TAG", "debug/deskgym", "debug/deps/libserde.rlib", "release/deskgym"]
PYTHON_LEAVES = [
    ".venv/pyvenv.cfg",
    ".venv/lib/python3.11/site-packages/openenv/__init__.py",
    ".mypy_cache/3.11/cache.db",
    ".pytest_cache/v/cache/nodeids",
    ".ruff_cache/CACHEDIR.TAG",
    "python/deskgym_env/__pycache__/client.cpython-311.pyc",
    "tests/__pycache__/harness.cpython-311.pyc",
    "src/sandbox/programs/__pycache__/zygote.cpython-311.pyc",
    "openenv_deskgym_env.egg-info/PKG-INFO",
    "build/lib/deskgym_env/client.py",
]


class ServerInCheckout(Server):
    """Started in a checkout, with the default data folder."""

    def __init__(self, checkout):
        self.checkout = checkout
        super().__init__()

    def start(self):
        del self.environment["DESKGYM_DATA_DIR"]
        self.environment.pop("XDG_DATA_HOME", None)
        self.environment["HOME"] = str(self.home)
        self.options["cwd"] = self.checkout
        super().start()


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def look_built(checkout):
    config = tomllib.loads((checkout / ".cargo/config.toml").read_text())
    target = config.get("build", {}).get("target-dir", "target")
    leftovers = [".git/HEAD", *PYTHON_LEAVES, *(f"{target}/{name}" for name in CARGO_LEAVES)]
    hub.write_files(checkout, dict.fromkeys(leftovers, b"\x7fELF\0"))
    (checkout / ".venv/bin").mkdir()
    (checkout / ".venv/bin/python").symlink_to(sys.executable)
    (checkout / ".venv/lib64").symlink_to("lib")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return hub.export(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="module")
def source(checkout):
    return files_in(checkout)


@pytest.fixture(scope="module")
def space(checkout, source):
    look_built(checkout)
    server = ServerInCheckout(checkout)
    try:
        with server.client() as env:
            env.reset(**RESET)
            assert env.step(submit("1")).done
        return hub.push(checkout)
    finally:
        server.close()


def test_it_makes_a_docker_space(space):
    expected = {"organization": "me", "name": "deskgym", "type": "space", "sdk": "docker"}
    assert space.created.items() >= expected.items()


@pytest.mark.parametrize("needed", IMAGE_NEEDS)
def test_what_the_image_needs_arrives_byte_for_byte(space, source, needed):
    names = [name for name in source if name.partition("/")[0] == needed]
    assert names
    assert [name for name in names if space.files.get(name) != source[name]] == []


def test_the_source_arrives_but_for_dotfiles_and_nothing_else_does(space, source):
    assert set(space.files) == {name for name in source if "/." not in f"/{name}"}
    assert {name for name in space.files if space.files[name] != source[name]} <= {"Dockerfile"}


def test_the_client_installs_from_the_space(space, source, tmp_path):
    """A Space is a git repository of what was uploaded, and `AutoEnv` installs a client from there."""
    hub.write_files(tmp_path / "space", space.files)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--no-compile", "--target", tmp_path / "site", tmp_path / "space"], check=True)
    package = "python/deskgym_env/"
    expected = {name.removeprefix(package): source[name] for name in source if name.startswith(package)}
    assert "client.py" in expected
    assert files_in(tmp_path / "site/deskgym_env") == expected | {"openenv.yaml": source["openenv.yaml"]}


def test_only_the_docs_pictures_need_large_file_storage(space):
    assert "docs/overview.png" in space.lfs_paths
    assert [name for name in space.lfs_paths if not re.fullmatch(r"docs/.*\.png", name)] == []
    assert sum(map(len, space.files.values())) < 10**7


def test_the_front_matter_describes_the_space(space):
    before, front_matter, _ = space.files["README.md"].decode().split("---\n", 2)
    card = yaml.safe_load(front_matter)
    assert before == ""
    assert (card["sdk"], card["app_port"], card["base_path"]) == ("docker", 8000, "/web")
    assert card["app_port"] == yaml.safe_load(space.files["openenv.yaml"])["port"]
    assert "openenv" in card["tags"]
    # The Hub refuses the push otherwise.
    assert len(card["short_description"]) <= 60
    colours = {"red", "yellow", "green", "blue", "indigo", "purple", "pink", "gray"}
    assert {card["colorFrom"], card["colorTo"]} <= colours


def instructions(dockerfile):
    text = re.sub(r"(?m)^\s*#.*\n", "", dockerfile.decode()).replace("\\\n", " ")
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def test_the_dockerfile_serves_as_a_space_expects(space, source):
    uploaded = instructions(space.files["Dockerfile"])
    # Push edits it line by line, so could split an instruction that spans lines.
    assert [line for line in uploaded if line != ADDED_BY_PUSH] == instructions(source["Dockerfile"])
    last_stage = uploaded[max(at for at, line in enumerate(uploaded) if line.startswith("FROM ")) :]
    assert "EXPOSE 8000" in last_stage
    assert re.fullmatch(r"USER 1000(:1000)?", [line for line in last_stage if line.startswith("USER ")][-1])
    assert any(line.startswith("ENV ") and "DESKGYM_HOST=0.0.0.0" in line for line in uploaded)


def test_the_dockerfile_copies_only_what_was_uploaded(space, tmp_path):
    hub.write_files(tmp_path, space.files)
    copies = [line.split() for line in instructions(space.files["Dockerfile"]) if line.startswith("COPY ")]
    local = [words[1:-1] for words in copies if not any(word.startswith("--from=") for word in words)]
    patterns = [word for words in local for word in words if not word.startswith(("--", "<<"))]
    assert patterns
    # The user's own tasks/ is optional.
    assert {each for each in patterns if each != "." and not any(tmp_path.glob(each))} == {"task[s]"}
