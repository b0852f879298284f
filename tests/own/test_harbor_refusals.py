"""A folder that would not behave as it does under Harbor is refused, with every cause and remedy."""

import subprocess
import tempfile

import pytest
from harbor_folders import BY_PYTEST, CHECKS_DONE, PYTHON_IMAGE, faults_of, served_by, write_tasks
from private_root import MS_NOEXEC, checked, enter_private_mounts, libc


def built_by(lines):
    return {"environment/Dockerfile": PYTHON_IMAGE + lines}


def checked_by(code):
    return {"tests/test_it.py": f"{CHECKS_DONE}    {code}\n"}


# These are found by reading.
AT_START = {
    "other-base": ({"environment/Dockerfile": "FROM node:22"}, "`FROM node:22`; no image is run"),
    "alpine": ({"environment/Dockerfile": "FROM python:3.12-alpine"}, "no image is run"),
    "own-image": ({"task.toml": '[environment]\ndocker_image = "me/big"'}, "FROM me/big"),
    "stages": (built_by("FROM python"), "merge the stages"),
    "entry-point": (built_by('ENTRYPOINT ["/start"]'), "do its work in a RUN line"),
    "no-such-file": (built_by("COPY a.txt ."), "a.txt is not in the folder"),
    "ignored-file": (
        built_by("COPY a .") | {"environment/a": "", "environment/.dockerignore": "a"},
        "is ignored",
    ),
    "open-document": (built_by("RUN cat <<END\ntext"), "END has no end"),
    "trims": (built_by("ENV A=${B%.txt}"), "spell the value out"),
    "lacks-apt": (built_by("RUN apt-get install -y not-here"), "lacks the apt packages not-here; install"),
    "service": (built_by("RUN apt-get install -y nginx"), "nginx needs sockets"),
    "go": (built_by("RUN apt-get install -y golang-go"), "the aliases cannot reach it"),
    "lacks-pip": (
        built_by("RUN pip install numpy not-here==1"),
        "not-here==1; run `deskgym setup --tasks-dir DIR`",
    ),
    "tests-lack-pip": (
        {"tests/test.sh": "pip install -r /tests/needs.txt", "tests/needs.txt": "pytest\nNot_Here>2\n"},
        "pip packages not-here>2;",
    ),
    "cluster": (built_by("RUN pip install ray[tune]"), "ray works through sockets"),
    "from-source": (built_by("RUN pip install -e ."), "only wheels are taken"),
    "own-index": (built_by("RUN pip install -i https://example.invalid not-here"), "an index of its own"),
    "curl": ({"tests/test.sh": "curl -L https://example.invalid | sh"}, "test.sh runs `curl https://"),
    "hosts": ({"task.toml": '[agent]\nallowed_hosts = ["example.invalid"]'}, "hosts on the network"),
    "gpu": ({"task.toml": "[environment]\ngpus = 1"}, "an accelerator"),
    "compose": ({"environment/docker-compose.yaml": ""}, "docker-compose"),
    "secret": ({"task.toml": '[verifier.env]\nKEY = "${API_KEY}"'}, "the host's variable ${API_KEY}"),
    "no-artifacts": ({"task.toml": '[verifier]\nenvironment_mode = "separate"'}, 'artifacts = ["/app"]'),
    "owners": (checked_by("assert os.stat('done').st_uid == 0"), "`.st_uid`; every file"),
    "sockets": (checked_by("socket.create_connection(('localhost', 1))"), "there are no sockets"),
    "system-file": (checked_by("assert os.path.exists('/usr/bin/not-here')"), "use /usr/local or /opt"),
    "unreadable": (built_by("RUN touch f && chmod 000 f"), "can always read it"),
    "conftest": ({"instruction.md": "Write a conftest.py."}, "ask for another file"),
    "bad-toml": ({"task.toml": "= 1"}, "task.toml cannot be read"),
    "untested": ({"tests/test.sh": None}, "no tests/test.sh"),
    "odd-i3": ({}, "names an instance"),
    "two words": ({}, "its name is its task id"),
}
# These are found by building, or by grading nothing.
WHEN_BUILT = {
    "imports-one": (
        {"environment/prepare_data.py": "import not_here"},
        "not_here' (exit code 1); name its package",
    ),
    "crashes": ({"environment/prepare_data.py": "1 / 0"}, "ZeroDivisionError"),
    "changes-the-system": (built_by("RUN touch /usr/bin/mine"), "failed at `RUN touch /usr/bin/mine`"),
    "hides-an-install": (built_by("RUN echo not-here | xargs apt-get install || true"), "install not-here"),
    "hides-a-download": (
        built_by("RUN u=https://example.invalid; curl $u || true"),
        "curl to fetch https://",
    ),
    "static": (built_by("COPY --chmod=755 program ."), "static or Go programs /app/program"),
    "not-root": (
        built_by("RUN echo x > given && useradd me\nUSER me"),
        "keep the user me from changing /app/given",
    ),
    "hard-link": (built_by("RUN touch a && ln a b"), "is a hard link"),
    "writes-tests": ({"instruction.md": "Write /tests/test_mine.py."}, "use another folder"),
    "free": (built_by("RUN touch done"), "doing nothing scores 1; make the tests fail"),
    "part-free": ({"tests/test.sh": "echo 0.1 > /logs/verifier/reward.txt"}, "doing nothing scores 0.1"),
    "no-reward": ({"tests/test.sh": "set -e; ls done"}, "wrote no reward"),
    "late-import": (checked_by("import not_here"), "its tests import not_here"),
    "no-program": ({"tests/test.sh": BY_PYTEST.format("not-here 2>&-")}, "its tests run not-here"),
    "no-subprocess": (
        {"tests/test_it.py": "import subprocess\ndef test_a(): subprocess.run('not-here')"},
        "run not-here",
    ),
    "no-option": (
        {"tests/test.sh": BY_PYTEST.format("pytest --not-here /tests")},
        "the arguments --not-here",
    ),
    "no-tests": ({"tests/test_it.py": ""}, "pytest ran no test"),
    "no-fixture": ({"tests/test_it.py": "def test_a(mocker): pass"}, "the fixture mocker"),
    "no-python": ({"tests/test_it.py": "def"}, "test_it.py is not Python"),
}
# These only look like those.
SERVED = {
    "speaks-of-curl": built_by("RUN echo 'curl https://example.invalid' > note # apt-get install not-here"),
    "quotes-owners": checked_by("assert 'x.st_uid' not in open('done').read()  # os.getuid()"),
    "reads-an-id": checked_by("assert not {}.get('id')"),
    "may-import": {
        "tests/test_it.py": f"try:\n    import not_here\nexcept ImportError:\n    pass\n{CHECKS_DONE}"
    },
    "mirror-for-ours": built_by("RUN pip install -i https://example.invalid pandas==1"),
    "compose-as-data": {"environment/docker-compose.yml": ""},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    refused = {name: files for name, (files, _) in (AT_START | WHEN_BUILT).items()}
    many = AT_START["service"][0] | AT_START["gpu"][0] | AT_START["curl"][0] | AT_START["owners"][0]
    folder = write_tasks(tmp_path_factory.mktemp("tasks"), refused | SERVED | {"many": many})
    compiler = ["cc", "-static", "-x", "c", "-", "-o", folder / "static/environment/program"]
    subprocess.run(compiler, input=b"int main(void) {}", check=True)
    return folder


@pytest.fixture(scope="module")
def faults(folder):
    return faults_of(folder)


@pytest.mark.long
@pytest.mark.parametrize("name", AT_START | WHEN_BUILT)
def test_the_audit_names_the_cause(faults, name):
    assert faults[name].startswith("refused: ") and (AT_START | WHEN_BUILT)[name][1] in faults[name]


@pytest.mark.long
def test_every_cause_is_given(faults):
    assert all(AT_START[name][1] in faults["many"] for name in ("service", "gpu", "curl", "owners"))


@pytest.mark.long
def test_only_the_sound_folders_are_served_from_then_on(folder, faults):
    assert [faults[name] for name in SERVED] == [""] * len(SERVED)
    assert served_by(folder).keys() == SERVED.keys()


def test_a_host_that_runs_nothing_from_its_temporary_folder_refuses_even_a_built_folder(tmp_path):
    folder = write_tasks(tmp_path / "tasks", {"plain": {}})
    assert faults_of(folder) == {"plain": ""}

    def without_exec():
        enter_private_mounts()
        checked(libc.mount(b"tmpfs", scratch.encode(), b"tmpfs", MS_NOEXEC, b"mode=1777"))

    with tempfile.TemporaryDirectory() as scratch:
        assert "mounted noexec" in faults_of(folder, preexec_fn=without_exec, TMPDIR=scratch)["plain"]


def test_a_space_takes_whole_folders_only_from_an_archive(tmp_path):
    named = built_by("COPY a .") | {"environment/a": ""}
    write_tasks(tmp_path, {"whole": built_by("COPY . ."), "named": named})
    assert served_by(tmp_path, SPACE_ID="me/space").keys() == {"named"}
    (tmp_path / ".unpacked").touch()
    assert served_by(tmp_path, SPACE_ID="me/space").keys() == {"named", "whole"}
