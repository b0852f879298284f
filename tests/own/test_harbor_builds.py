"""A folder's files, tests and steps behave as they do under Harbor and Docker."""

import io
import shutil
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from harbor_folders import BY_PYTEST, SUBMIT, UBUNTU, faults_of, play, write_tasks
from harness import ORDINARY_UID, Server, bash
from wire import ended, unique

LONG_AGO = 1_000_000_000
PREAMBLE = """#!/bin/bash
set -e
apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y curl
curl -LsSf https://astral.sh/uv/0.9.7/install.sh | sh
source $HOME/.local/bin/env
"""
CTRF = "pytest --ctrf /logs/verifier/ctrf.json /tests/test_it.py -rA > /logs/verifier/out"
HAS_REPORT = " && grep -q test_done /logs/verifier/ctrf.json"
VERIFIER_IMAGE = """FROM python:3.12-slim
COPY --from=ghcr.io/astral-sh/uv:0.9.7 /uv /usr/local/bin/uv
RUN uv pip install --system pytest==8.4.1 pytest-json-ctrf==0.3.5
WORKDIR /checks
RUN echo theirs > key
COPY . /tests/
"""
ELSEWHERE = """WORKDIR /home/user/work
RUN useradd -m -s /bin/bash user && ln -s /usr/bin/python3 /usr/bin/python
COPY --chown=user:user data.txt /root/
COPY data.txt /tmp/given
COPY data.txt /etc/tool/tool.conf
RUN mkdir -m 750 /workspace && cd /workspace && touch f && chmod 666 f \\
    && ln -s /root/data.txt absolute && ln -s nowhere dangling \\
    && touch -d @1000000000 old . && chown -R user:user /workspace
"""
CHECKS_ELSEWHERE = """import os
def test_it():
    assert os.getcwd() == '/home/user/work' and open('/tmp/given').read() == 'data'
    assert [os.stat(path).st_mode & 0o777 for path in ('/workspace', '/workspace/f')] == [0o750, 0o644]
    assert os.stat('/workspace/old').st_mtime == os.stat('/workspace').st_mtime == 1000000000
    assert os.readlink('/workspace/absolute') == '/root/data.txt'
    assert os.readlink('/workspace/dangling') == 'nowhere'
    assert os.path.samefile('/tmp/out', '/output/same') and os.readlink('near') == '../../../tmp/out'
"""
SOLVES_ELSEWHERE = "chmod 644 /workspace/f; mkdir /output; touch /tmp/out; ln /tmp/out /output/same; "
SOLVES_ELSEWHERE += "ln -s ../../../tmp/out near"
DOCUMENTS = """ENV WHO=me
RUN echo 'a\\nb' > echoed
RUN <<EOF
echo $WHO > ran

# no comment of Docker's
EOF
RUN cat <<-A > first && cat > second <<'B'
\t$WHO \\
\tgoes on
\tA
# $WHO
B
RUN <<EOF
#!/usr/bin/env python3
open("by-python", "w").write("<<X")
EOF
COPY <<ONE <<"TWO" /app/
'$WHO'
ONE
$WHO
TWO
COPY --chmod=755 <<EOF /usr/local/bin/greet
#!/usr/bin/python3
import pandas, sys; print(sys.argv)
EOF
SHELL ["/bin/bash", "-c"]
RUN echo 'a\\nb' {1,2} > by-bash
"""
COPIES = """COPY . all
COPY a.txt /app
COPY a.txt renamed
COPY --chmod=u+x,go-r kit modes/
COPY --parents kit/./deep/*.txt parents/
COPY --exclude=*.sh --link kit/ less
COPY ["a.txt", "with space/"]
ADD bundle.tar.gz unpacked
COPY bundle.tar.gz .
"""
PROGRAMS = """cd /opt; echo 'int seven(void) { return 7; }' > seven.c
echo 'int seven(void); int main(void) { return seven(); }' > main.c
cc -shared -o /usr/local/lib/libseven.so seven.c && cc main.c -L/usr/local/lib -lseven -o /usr/local/bin/seven
LD_LIBRARY_PATH=/usr/local/lib timeout 9 seven; echo $?
python -c "import ctypes; print(ctypes.CDLL('/usr/local/lib/libseven.so').seven())"
printf '#!/bin/sh\\necho $0 $1' > /opt/inner; printf '#!/usr/bin/env bash\\n/opt/inner "$0"' > /opt/outer
chmod +x inner outer; /opt/outer
python -c "import subprocess; subprocess.run(['/bin/cat', '/opt/seven.c'], env={})" | wc -l
python -m venv /opt/venv && . /opt/venv/bin/activate
/opt/venv/bin/python -c 'import pandas; print(__name__)'
echo '#include <glob.h>
#include <unistd.h>
int main(void) { glob_t g; glob("/opt/inn*", 0, 0, &g); execl(*g.gl_pathv, "a", "b", NULL); }
' > /usr/local/include/all.h; echo '#include <all.h>' | cc -x c - && ./a.out
test -e /proc/self/cgroup || echo none; grep -om1 libc.so /proc/self/maps
cd /; pwd; realpath opt/../usr/local
"""
AS_ROOT = """mkdir locked; echo old > locked/f; chmod 444 locked/f; chmod 555 locked
echo new > locked/f && touch locked/g && mv locked/g locked/h && rm locked/h && sed -i s/new/newer/ locked/f
stat -c %a locked locked/f; cat locked/f"""


def in_app(lines):
    return {"environment/Dockerfile": UBUNTU + "WORKDIR /app\n" + lines}


def step(name, more=""):
    return {
        f"steps/{name}/instruction.md": f"Make /app/{name}.",
        f"steps/{name}/solution/solve.sh": f"touch /app/{name}",
        f"steps/{name}/tests/test.sh": BY_PYTEST.format(f"test -e /app/{name}{more}"),
    }


def in_steps(top="", first=""):
    manifest = f'{top}\n[[steps]]\nname = "one"\n{first}\n[[steps]]\nname = "two"\n'
    return (
        {"task.toml": manifest, "instruction.md": None}
        | step("one")
        | step("two", " -a -e /tests/test_it.py")
    )


SOLVED = {
    "elsewhere": {
        "environment/Dockerfile": UBUNTU + ELSEWHERE,
        "environment/data.txt": "data",
        "tests/test_it.py": CHECKS_ELSEWHERE,
        "solution/solve.sh": SOLVES_ELSEWHERE,
    },
    "by-uvx": in_app(
        "RUN apt-get update && apt-get install -y python3 python3-pip && rm -rf /var/lib/apt/lists/*"
    )
    | {
        "task.toml": '[environment]\nnetwork_mode = "public"\nallow_internet = true',
        "tests/test.sh": PREAMBLE
        + BY_PYTEST.format(f"uvx -p 3.13 -w pytest==8.4.1 --with=pandas {CTRF}{HAS_REPORT}"),
    },
    "by-a-venv": {
        "environment/Dockerfile": "FROM debian:12-slim\nRUN pip install jupyter nbconvert\nRUN mkdir /app",
        "tests/test.sh": PREAMBLE
        + "uv venv .tests\nsource .tests/bin/activate\nuv pip install pytest==8.4.1\n"
        + BY_PYTEST.format(f"uv run {CTRF}{HAS_REPORT}"),
    },
    "separate": {
        "task.toml": 'artifacts = ["/app/done", { source = "/out", exclude = ["*.log"] }]\n'
        '[verifier]\nenvironment_mode = "separate"',
        "tests/Dockerfile": VERIFIER_IMAGE,
        "tests/test.sh": BY_PYTEST.format(
            "[ \"$(cat key; find /app /out -type f)\" = $'theirs\\n/app/done\\n/out/a' ]"
        ),
        "solution/solve.sh": "mkdir /out /checks; touch done other /out/{a,b.log} /checks/key",
    },
    "own-solution-folder": in_app("RUN mkdir /solution && echo given > /solution/data")
    | {"solution/solve.sh": "cp /solution/data done"},
    "as-a-user": in_app(
        "RUN adduser --disabled-password --gecos '' me && echo x > f && chown -R me /app\nUSER me"
    )
    | {"solution/solve.sh": "[ ~ = /home/me ] && touch done"},
    "runs-the-work": {
        "solution/solve.sh": "echo 'import wave; print(wave.MINE)' > main.py; echo 'MINE = 7' > wave.py",
        "tests/test_it.py": "import subprocess\ndef test_it():\n"
        "    assert subprocess.check_output(['python3', '/app/main.py']) == b'7\\n'\n",
    },
    "by-unittest": {
        "instruction.md": "Write work.py and other.py.",
        "solution/solve.sh": "echo 'SEVEN = 7' | tee work.py other.py",
        "tests/test.sh": BY_PYTEST.format("cp /tests/test_it.py . && python -m unittest test_it"),
        "tests/test_it.py": "import unittest.mock\nclass Test(unittest.TestCase):\n"
        "    @unittest.mock.patch('other.SEVEN')\n    def test_it(self, _):\n        import work\n",
    },
    "starts-the-work": {
        "solution/solve.sh": "echo 'from wave import MINE' > main.py; echo 'MINE = 7' > wave.py",
        "tests/test.sh": BY_PYTEST.format("python main.py && /usr/local/bin/pytest --version"),
    },
    "asks-for-a-program": in_app('ARG UID=7\nENV PATH="$PATH:/app"\nRUN mkdir test && echo $UID > test/uid')
    | {
        "instruction.md": "Put `sum` in /usr/local/bin.",
        "solution/solve.sh": "echo 'cat /app/test/uid' > /usr/local/bin/sum; chmod +x /usr/local/bin/sum",
        "tests/test.sh": BY_PYTEST.format('[ "$(sum)" = 7 ]'),
    },
    "steps": in_steps(),
    "steps-final": in_steps('multi_step_reward_strategy = "final"'),
    "steps-gated": in_steps(first="min_reward = 1"),
}
OTHERS = {
    "documents": in_app(DOCUMENTS),
    "copies": in_app(COPIES)
    | {
        "environment/.dockerignore": "expected.txt\n**/*.md\n!kit/keep.md\n*ocker*\n*.gz\n!b*.gz\n",
        **{
            f"environment/{name}": "x"
            for name in ("a.txt", "expected.txt", "kit/run.sh", "kit/deep/expected.txt")
        },
        **{f"environment/kit/{name}.md": "x" for name in ("keep", "notes")},
    },
}


@pytest.fixture(scope="module")
def folder():
    # Where an ordinary user can read it.
    folder = Path(tempfile.mkdtemp(prefix="deskgym-test-"))
    write_tasks(folder, SOLVED | OTHERS)
    with tarfile.open(folder / "copies/environment/bundle.tar.gz", "w:gz") as bundle:
        bundle.addfile(tarfile.TarInfo("inner"), io.BytesIO())
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def server(folder):
    with closing(Server("--tasks-dir", folder)) as server:
        yield server


@pytest.fixture(scope="module")
def on_a_space(folder):
    """An ordinary user, and the oldest kernel."""
    with closing(Server("--tasks-dir", folder, "--landlock-abi", 1, uid=ORDINARY_UID)) as server:
        yield server


@pytest.fixture(params=["server", "on_a_space"])
def any_server(request):
    return request.getfixturevalue(request.param)


@pytest.mark.long
def test_each_folder_that_has_a_solution_passes_the_audit(tmp_path):
    assert faults_of(write_tasks(tmp_path, SOLVED)) == dict.fromkeys(SOLVED, "")


def test_any_folder_is_the_episodes_own_with_its_modes_and_times(any_server):
    look = "pwd; cat ~/data.txt /tmp/given /etc/tool/* /workspace/absolute; stat -c ' %a %Y' /workspace"
    look += "; ls /home"
    output, row = play(any_server, "elsewhere", f"{look}; {SOLVES_ELSEWHERE}; rm ~/data.txt")
    assert (output, row["reward"]) == (f"/home/user/work\n{'data' * 4} 750 {LONG_AGO}\nuser\n", 1)
    assert play(any_server, "elsewhere", look)[0] == output
    assert play(any_server, "elsewhere", SOLVES_ELSEWHERE.replace("644", "664"))[1]["reward"] == 0


def test_the_hosts_folders_of_those_names_are_neither_read_nor_written(server, tmp_path):
    (tmp_path / "hosts").write_text("secret")
    # The C library's own function goes round the aliases.
    opens = "python -c \"import ctypes; print(ctypes.CDLL('libc.so.6').open(b'%s', 0) >= 0)\""
    output, _ = play(
        server,
        "elsewhere",
        f"mkdir -p {tmp_path}; ls {tmp_path}; echo mine | tee {tmp_path}/hosts; "
        + "; ".join(opens % path for path in ("/usr/bin/env", tmp_path / "hosts", "/home", "/etc")),
    )
    assert output.split() == ["mine", "True", "False", "False", "False"]
    assert (tmp_path / "hosts").read_text() == "secret"


def test_the_briefing_and_the_file_tools_follow_the_working_folder(server):
    label = unique()
    with server.client() as env:
        briefing = env.reset(task_id="elsewhere", run=label).observation["output"]
        assert "starts, is /home/user/work." in briefing and "in /app" not in briefing
        for path in ("note", "/srv/new/note"):
            env.step({"tool": "write_file", "args": {"path": path, "content": path}})
        assert (
            "data"
            in env.step({"tool": "read_file", "args": {"path": "/root/data.txt"}}).observation["output"]
        )
        assert env.step(bash("cat note /srv/new/note")).observation["output"] == "note/srv/new/note"
        env.step(SUBMIT)
    episode = server.http.get(f"/api/episodes/{ended(server, label)['id']}").json()
    assert {file["name"] for file in episode["review"]["files"]} == {"note", "/srv/new/note"}
    with server.client("/terminal") as env:
        first = env.reset(task_id="elsewhere").observation
        assert first["task_path"] == "/home/user/work" and "/app" not in first["output"]


def test_here_documents_and_the_shell_write_what_dockers_would(server):
    files = "echoed ran first second by-python ONE TWO by-bash"
    output, _ = play(server, "documents", f"for name in {files}; do cat $name; echo -n '|'; done; greet you")
    assert output.split("|") == [
        *["a\nb\n", "me\n", "me \tgoes on\n", "# $WHO\n", "<<X", "'me'\n", "$WHO\n", "a\\nb 1 2\n"],
        "['/usr/local/bin/greet', 'you']\n",
    ]


def test_copy_follows_its_flags_and_the_ignore_file(server):
    output, _ = play(server, "copies", "find . -type f -printf '%P %m\\n' | sort")
    kit = ["deep/expected.txt", "keep.md", "run.sh"]
    plain = ["a.txt", "all/a.txt", "all/bundle.tar.gz", *(f"all/kit/{name}" for name in kit), "bundle.tar.gz"]
    plain += [
        "less/deep/expected.txt",
        "less/keep.md",
        "parents/deep/expected.txt",
        "renamed",
        "unpacked/inner",
    ]
    listed = [f"{name} 644" for name in [*plain, "with space/a.txt"]] + [f"modes/{name} 700" for name in kit]
    assert output.splitlines() == sorted(listed)


def test_programs_and_libraries_are_found_in_the_episodes_folders(any_server):
    output, _ = play(any_server, "by-uvx", PROGRAMS)
    assert output.splitlines() == [
        "7",
        "7",
        "/opt/inner /opt/outer",
        "1",
        "__main__",
        "/opt/inner b",
        "none",
        "libc.so",
        "/",
        "/usr/local",
    ]


def test_no_mode_stops_an_agent_that_is_root(any_server):
    assert play(any_server, "by-uvx", AS_ROOT)[0] == "555\n444\nnewer\n"
    assert "Permission denied" in play(any_server, "as-a-user", AS_ROOT)[0]


def test_the_names_of_the_failing_tests_go_to_the_log(server):
    _, row = play(server, "by-uvx", "true")
    review = server.http.get(f"/api/episodes/{row['id']}").json()["review"]
    assert review["explanation"].startswith("Failed: test_it.py::test_done\n")


@pytest.mark.parametrize(
    ("task_id", "works", "rewards"),
    [
        ("steps", ["touch one", "touch two"], [0, 1]),
        ("steps", ["true", "touch one two"], [0, 0.5]),
        ("steps-final", ["true", "touch two"], [0, 1]),
        ("steps-final", ["touch one", "true"], [0, 0]),
        ("steps-gated", ["touch two"], [0]),
    ],
)
def test_each_submission_grades_one_step_and_brings_the_next(server, task_id, works, rewards):
    with server.client() as env:
        assert "Make /app/one." in env.reset(task_id=task_id).observation["output"]
        replies = [env.step(bash(work)) and env.step(SUBMIT) for work in works]
    assert [reply.reward for reply in replies] == rewards
    assert [reply.done for reply in replies] == [False] * (len(works) - 1) + [True]
    assert all("Make /app/two." in reply.observation["output"] for reply in replies[:-1])


def test_the_steps_that_were_not_reached_count_as_0(server):
    with server.client() as env:
        env.reset(task_id="steps")
        env.step(bash("touch one two"))
        assert env.step({"tool": "end_episode", "args": {}}).reward == 0.5
