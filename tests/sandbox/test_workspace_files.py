"""The file tools of a workspace with a shell, and how a grader reads what is left there."""

import functools
import json
import os
import re
import shutil

import pytest
from harness import bash, deskgym, show
from wire import END_EPISODE, MIB, ended, transcript, unique

TABLE, OBJECT, NUMBER = "sci_flood-L1", "sci_trend-L1", "sci_period-L1"
BUDGET = 32
SUBMIT = {"tool": "submit", "args": {}}


def read_file(path, **more):
    return {"tool": "read_file", "args": {"path": path, **more}}


def write_file(path, content):
    return {"tool": "write_file", "args": {"path": path, "content": content}}


def str_replace(path, old, new):
    return {"tool": "str_replace", "args": {"path": path, "old_str": old, "new_str": new}}


@functools.cache
def reference(task_id):
    """The output file's name and its right content."""
    arguments = show(task_id, 1)["reference"][0]["args"]
    return arguments["path"], arguments["content"]


class Episode:
    def __init__(self, server, env, task_id):
        self.server, self.env, self.run = server, env, unique()
        self.briefing = env.reset(task_id=task_id, seed=1, run=self.run).observation["output"]

    def do(self, action):
        observation = self.env.step(action).observation
        assert observation["ok"], observation["output"]
        return observation["output"]

    def refusal(self, action):
        result = self.env.step(action)
        assert (result.observation["ok"], result.reward, result.done) == (False, 0, False), result.observation
        return result.observation["output"]

    def folder(self):
        """Where the server keeps this episode's /app."""
        self.do(write_file(self.run, ""))
        [folder] = (path / "app" for path in self.server.workspaces() if (path / "app" / self.run).exists())
        return folder

    def finish(self, action=SUBMIT):
        """Returns the log's row."""
        result, row = self.env.step(action), ended(self.server, self.run)
        assert (result.done, result.reward) == (True, row["reward"])
        return row


@pytest.fixture(scope="module")
def start(server):
    with server.client() as env:
        yield functools.partial(Episode, server, env)


@pytest.fixture
def episode(start):
    return start(TABLE)


@pytest.fixture
def canary(server):
    """A file outside every workspace, with the right output for TABLE. Nothing in its folder may change."""
    name, content = reference(TABLE)
    (folder := server.home / unique()).mkdir()
    (path := folder / name).write_text(content)
    path.chmod(0o666)
    yield path
    assert {each.name: each.read_text() for each in folder.iterdir()} == {name: content}
    shutil.rmtree(folder)


def test_the_briefing_lists_the_tools_and_their_example_calls_work(episode):
    calls = [json.loads(line) for line in episode.briefing.splitlines() if line.startswith("{")]
    assert {call["tool"] for call in calls} == {"bash", "read_file", "write_file", "str_replace", "submit"}
    assert all(episode.do(call) for call in calls)


@pytest.mark.parametrize(
    ("spellings", "real"),
    [
        (
            ["a.txt", "./a.txt", "/app/a.txt", "//app//a.txt", "../app/a.txt", "new/../a.txt", " a.txt\n"],
            "a.txt",
        ),
        (["x/y/é 1.txt", "/app/x/./y/é 1.txt"], "/app/x/y/é 1.txt"),
        (["/tmp/x/a.txt", "../tmp/x/a.txt", "/app/../tmp/x/a.txt"], "/tmp/x/a.txt"),
    ],
)
def test_every_spelling_of_a_path_names_the_file_that_the_shell_sees(episode, spellings, real):
    for number, path in enumerate(spellings):
        episode.do(write_file(path, f"old {number}"))
        episode.do(str_replace(path, "old", "new"))
        assert episode.do(read_file(path)) == episode.do(bash(f"cat '{real}'")) == f"new {number}"


def test_tmp_is_neither_the_hosts_nor_app_nor_the_next_episodes(start):
    episode, path = start(TABLE), f"/tmp/{unique()}"
    episode.do(write_file(path, "mine"))
    assert not os.path.exists(path)
    assert "does not exist" in episode.refusal(read_file(path.replace("/tmp", "/app")))
    assert "does not exist" in start(TABLE).refusal(read_file(path))


@pytest.mark.parametrize(
    ("content", "stored"),
    [("", ""), ("\ufeffé\r\n\t$x `y`\\n ", "\ufeffé\r\n\t$x `y`\\n "), (3.5, "3.5"), ({"k": 1}, '{"k":1}')],
)
def test_write_file_replaces_the_whole_file_with_exactly_the_content(episode, content, stored):
    assert f" {len(stored.encode())} bytes" in episode.do(write_file("readings.csv", content))
    assert (episode.folder() / "readings.csv").read_bytes() == stored.encode()
    assert episode.do(read_file("readings.csv")) == stored


def test_pages_of_whole_lines_add_up_to_a_task_file(episode, tmp_path):
    deskgym("show", TABLE, "--seed", 1, "--out", tmp_path)
    assert episode.do(read_file("stations.csv")) == (tmp_path / "stations.csv").read_text()
    episode.do(bash("sed -i 300q readings.csv"))
    pages, offset = [], 1
    while offset:
        page, _, footer = episode.do(read_file("readings.csv", offset=offset)).rpartition("\n")
        pages.append(page + "\n")
        offset = footer and int(re.search(r"offset=(\d+)", footer)[1])
    assert len(pages) > 1 and max(map(len, pages)) <= 2500
    assert "".join(pages).splitlines() == (tmp_path / "readings.csv").read_text().splitlines()[:300]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("b\r\nc", "é", "a.* é\n"), (".* ", "", "ab\r\nc\n"), ("c", "$0 \\1 cc", "a.* b\r\n$0 \\1 cc\n")],
)
def test_str_replace_takes_its_texts_literally(episode, old, new, expected):
    episode.do(write_file("a.txt", "a.* b\r\nc\n"))
    episode.do(str_replace("a.txt", old, new))
    assert episode.do(read_file("a.txt")) == expected


@pytest.mark.parametrize(
    ("action", "remedy"),
    [
        (read_file("nothing.txt"), "does not exist"),
        (read_file("no/such/folder.txt"), "does not exist"),
        (read_file("x"), "not a plain file"),
        (read_file("/app"), "not a plain file"),
        (read_file("x/a.txt/below"), "not a usable path"),
        (read_file("a\0"), "not a usable path"),
        (read_file("a" * 300), "not a usable path"),
        (read_file(["x/a.txt"]), "Name the file"),
        (read_file("x/a.txt", offset=3), "from 1 to 2"),
        (read_file("x/a.txt", offset="top"), "offset"),
        (write_file("", "text"), "Name the file"),
        (write_file("x", "text"), "not a plain file"),
        (write_file("x/a.txt/below", "text"), "not a usable path"),
        (write_file("a/" * 5000 + "b", "text"), "not a usable path"),
        (write_file("x/a.txt", None), "string"),
        ({"tool": "write_file", "args": {"path": "x/a.txt"}}, "content"),
        (str_replace("nothing.txt", "one", "1"), "does not exist"),
        (str_replace("x/a.txt", "One", "1"), "not in the file"),
        (str_replace("x/a.txt", "o", "1"), "more than once"),
        (str_replace("x/a.txt", "aa", "1"), "more than once"),
        (str_replace("x/a.txt", "", "1"), "not empty"),
        (str_replace("x/a.txt", "one", None), "strings"),
        ({"tool": "str_replace", "args": {"path": "x/a.txt", "old_str": "one"}}, "new_str"),
    ],
)
def test_a_mistake_costs_a_call_says_how_to_mend_it_and_changes_nothing(episode, action, remedy):
    episode.do(write_file("x/a.txt", "one two\naaa\n"))
    output = episode.refusal(action)
    assert remedy in output and len(output) < 300
    after = episode.env.step(read_file("x/a.txt")).observation
    assert (after["output"], after["calls_left"]) == ("one two\naaa\n", BUDGET - 3)


@pytest.mark.parametrize(
    ("make", "remedy"), [(r"printf 'a\xff' > odd", "UTF-8"), ("echo a > odd; truncate -s 17M odd", "16 MiB")]
)
def test_a_file_that_is_no_short_text_can_only_be_written_over(episode, make, remedy):
    episode.do(bash(make))
    assert remedy in episode.refusal(read_file("odd"))
    assert remedy in episode.refusal(str_replace("odd", "a", "b"))
    episode.do(write_file("odd", "plain"))
    assert episode.do(read_file("odd")) == "plain"


@pytest.mark.parametrize("top", ["/app", "/tmp"])
def test_the_shell_may_change_and_remove_what_the_tools_made(episode, top):
    episode.do(write_file(f"{top}/x/y/run.sh", "echo one\n"))
    edit = "echo 'echo two' >> run.sh && sed -i s/one/1/ run.sh && chmod +x run.sh && mv run.sh moved.sh"
    assert episode.do(bash(f"cd {top}/x/y && {edit} && ./moved.sh")) == "1\ntwo\n"
    assert episode.do(read_file(f"{top}/x/y/moved.sh")) == "echo 1\necho two\n"
    episode.do(bash(f"rm -r {top}/x"))
    assert "does not exist" in episode.refusal(read_file(f"{top}/x/y/moved.sh"))


@pytest.mark.parametrize("top", ["/app", "/tmp"])
def test_the_tools_may_change_what_the_shell_made_and_a_script_stays_runnable(episode, top):
    script = f"{top}/x/run.sh"
    episode.do(bash(f"mkdir {top}/x && echo 'echo one' > {script} && chmod +x {script}"))
    episode.do(str_replace(script, "one", "two"))
    assert episode.do(bash(script)) == "two\n"
    episode.do(write_file(script, "echo 3"))
    assert episode.do(bash(f"{script} && echo >> {script}")) == "3\n"


def every_tool(path):
    return [read_file(path), write_file(path, "overwritten"), str_replace(path, "station_id", "edited")]


@pytest.mark.parametrize(
    ("link", "target", "path"),
    [
        ("link", "{file}", "link"),
        ("link", "{folder}", "link/{name}"),
        ("/tmp/link", "{file}", "/tmp/link"),
        ("x/link", "../{folder}", "/app/x/link/{name}"),
    ],
)
def test_no_tool_follows_a_link_to_a_file_outside(episode, canary, link, target, path):
    app = episode.folder()
    file = os.path.relpath(canary, app)
    target, path = (
        text.format(file=file, folder=os.path.dirname(file), name=canary.name) for text in (target, path)
    )
    episode.do(bash(f"mkdir x && ln -s {target} {link}"))
    assert (app.parent / os.path.join("/app", path)[1:]).samefile(canary)
    for action in every_tool(path):
        output = episode.refusal(action)
        assert "is a link" in output and "station_id" not in output


@pytest.mark.parametrize("path", ["dangling", "folder/new.txt", "folder/new/below.txt"])
def test_write_file_makes_nothing_behind_a_link(episode, canary, path):
    app = episode.folder()
    outside = os.path.relpath(canary.parent, app)
    episode.do(bash(f"ln -s {outside} folder && ln -s {outside}/new.txt dangling"))
    assert (app / path).resolve().is_relative_to(canary.parent.resolve())
    assert "is a link" in episode.refusal(write_file(path, "text"))


def test_no_tool_opens_a_hard_link_to_a_file_outside(episode, canary):
    (episode.folder() / "link").hardlink_to(canary)
    assert all("is a link" in episode.refusal(action) for action in every_tool("link"))


def test_a_link_within_the_workspace_works_only_in_the_shell(episode):
    assert "station_id" in episode.do(bash("ln -s stations.csv link && cat link"))
    assert all("is a link" in episode.refusal(action) for action in every_tool("link"))


@pytest.mark.parametrize("path", ["pipe", "pipe/below"])
def test_no_tool_waits_on_a_fifo(episode, path):
    episode.do(bash("mkfifo pipe"))
    for action in every_tool(path):
        assert re.search("not a (plain file|usable path)", episode.refusal(action))
    episode.do(bash("test -p pipe"))


@pytest.mark.parametrize("prefix", ["", "/app/", "/tmp/", "x/../"])
def test_no_tool_climbs_out_by_dots(episode, canary, prefix):
    episode.do(write_file("x/a.txt", ""))
    app = episode.folder()
    path = prefix + os.path.relpath(canary, app)
    assert (app.parent / os.path.join("/app", path)[1:]).samefile(canary)
    assert all("outside the workspace" in episode.refusal(action) for action in every_tool(path))


def test_a_path_on_the_host_does_not_name_the_hosts_file(episode, canary):
    read, write, replace = every_tool(str(canary))
    for action in read, replace:
        assert re.search("does not exist|outside the workspace", episode.refusal(action))
    episode.env.step(write)
    assert canary.read_text() == reference(TABLE)[1]


@pytest.mark.parametrize("finish", [SUBMIT, END_EPISODE], ids=lambda action: action["tool"])
@pytest.mark.parametrize("way", ["copy", "symlink", "hard link"])
def test_no_grader_follows_a_link_to_the_right_answer(server, episode, canary, way, finish):
    output = episode.folder() / canary.name
    if way == "symlink":
        episode.do(bash(f"ln -s {os.path.relpath(canary, output.parent)} {output.name}"))
    else:
        (shutil.copy if way == "copy" else os.link)(canary, output)
    assert output.read_text() == canary.read_text()
    row, is_copy = episode.finish(finish), way == "copy"
    assert (row["reward"], "is a link" in row["reason"]) == (is_copy, not is_copy)
    logged = transcript(server, row)
    # The owner is shown the right answer whatever was handed in.
    del logged["review"]["expected"]
    graded = server.http.get(f"/api/episodes/{row['id']}/files/0").text
    line = canary.read_text().splitlines()[1]
    assert (line in json.dumps(logged), line in graded) == (is_copy, is_copy)


# Each script reads the right file, `source`, and writes `out`.
FRAME = "import pandas as pd\nframe = pd.read_csv(source, dtype={'station_id': str})\n"
ROWS = "import csv\nheader, *rows = csv.reader(open(source))\n"
VALUES = "import json\nvalues = json.load(open(source))\n"
REWRITES = {
    "shuffled rows and columns": (TABLE, FRAME + "frame.iloc[::-1, ::-1].to_csv(out, index=False)"),
    "an index column": (TABLE, FRAME + "frame.sample(frac=1, random_state=0).to_csv(out)"),
    "a reset index": (TABLE, FRAME + "frame.reset_index().to_csv(out, index=False)"),
    "an index read back": (TABLE, FRAME + "frame.to_csv(out)\npd.read_csv(out, dtype=str).to_csv(out)"),
    "3.0 for 3": (TABLE, FRAME + "frame.astype({'flood_days': float}).to_csv(out, index=False)"),
    "a BOM": (TABLE, FRAME + "frame.to_csv(out, index=False, encoding='utf-8-sig')"),
    "a trailing blank line": (TABLE, FRAME + "print(frame.to_csv(index=False), file=open(out, 'w'))"),
    "all at once": (
        TABLE,
        FRAME + "frame = frame.astype({'flood_days': float}).iloc[::-1, ::-1]\n"
        "frame.to_csv(out, encoding='utf-8-sig', quoting=1, lineterminator='\\r\\n')",
    ),
    "CRLF": (TABLE, ROWS + "csv.writer(open(out, 'w')).writerows([header, *rows])"),
    "quoting": (TABLE, ROWS + "csv.writer(open(out, 'w'), quoting=csv.QUOTE_ALL).writerows([header, *rows])"),
    "indented JSON": (OBJECT, VALUES + "json.dump(values, open(out, 'w'), indent=2, sort_keys=True)"),
    "JSON with a BOM and CRLF": (
        OBJECT,
        VALUES + "json.dump(values, open(out, 'w', encoding='utf-8-sig', newline='\\r\\n'), indent=1)",
    ),
    "a series as JSON": (
        OBJECT,
        VALUES + "import pandas\npandas.Series(values).to_json(out, double_precision=15)",
    ),
    "savetxt": (NUMBER, "import numpy\nnumpy.savetxt(out, [numpy.loadtxt(source)])"),
    "a number with a BOM and CRLF": (
        NUMBER,
        "print(open(source).read(), file=open(out, 'w', encoding='utf-8-sig', newline='\\r\\n'))",
    ),
}


def rewritten(start, task_id, script):
    """The log's row for an episode whose output `script` wrote."""
    episode, (name, content) = start(task_id), reference(task_id)
    episode.do(write_file("right", content))
    episode.do(write_file("rewrite.py", f"source, out = 'right', {name!r}\n{script}"))
    episode.do(bash(f"python rewrite.py && test -s {name} && ! cmp -s right {name}"))
    return episode.finish()


@pytest.mark.parametrize("name", REWRITES)
def test_the_right_result_scores_1_however_real_code_writes_it(start, name):
    row = rewritten(start, *REWRITES[name])
    assert (row["outcome"], row["reward"]) == ("solved", 1), row["reason"]


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ("frame[1:]", "a row is missing"),
        ("pd.concat([frame, frame[:1]])", "a row is repeated"),
        ("pd.concat([frame, frame[:1].assign(station_id='0')])", "an extra row"),
        ("frame.assign(note='x')", "an extra column"),
        ("frame[['station_id']]", "flood_days is missing"),
        ("frame.assign(flood_days=frame.flood_days + 1)", "flood_days is wrong"),
        ("frame.assign(flood_days=frame.flood_days + 0.1)", "flood_days"),
        ("frame.assign(flood_days=float('nan'))", "flood_days"),
    ],
)
def test_a_wrong_table_scores_0_however_well_it_is_written(start, changed, reason):
    row = rewritten(start, TABLE, f"{FRAME}{changed}.to_csv(out, index=False)")
    assert (row["outcome"], row["reward"]) == ("wrong", 0) and reason in row["reason"]


@pytest.mark.parametrize("task_id", [TABLE, OBJECT, NUMBER])
@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("rm $out", "does not exist"),
        ("mkdir x && mv $out x", "does not exist"),
        (": > $out", "empty"),
        (r"printf '\xff' >> $out", "not UTF-8"),
        (f"yes '' | head -c {MIB} >> $out", "larger than 1 MiB"),
        ("mv $out real && ln -s real $out", "is a link"),
        ("rm $out && ln -s $out $out", "is a link"),
        ("ln $out twin", "is a link"),
        ("rm $out && mkfifo $out", "not a plain file"),
        ("rm $out && mkdir $out", "not a plain file"),
    ],
)
def test_an_unusable_output_scores_0_with_a_reason_and_is_no_error(start, task_id, command, reason):
    episode, (name, content) = start(task_id), reference(task_id)
    episode.do(write_file(name, content))
    episode.do(bash(f"out={name}; {command}"))
    row = episode.finish()
    assert (row["outcome"], row["reward"]) == ("wrong", 0) and reason in row["reason"]


@pytest.mark.parametrize("command", ["rm -r ../app", "mv ../app ../tmp/app", "chmod 0 ."])
def test_wrecking_the_workspace_is_no_error(episode, command):
    episode.env.step(bash(command))
    episode.env.step(read_file("stations.csv"))
    row = episode.finish()
    assert (row["outcome"], row["reward"]) == ("wrong", 0) and row["reason"]
