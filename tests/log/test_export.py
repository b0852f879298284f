"""The episode list, the download and `deskgym export episodes`, which share their filters."""

import csv
import io
import json
import re
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest
from harness import Server, deskgym, show, submit
from wire import END_EPISODE, LIST_FILES, TASK, HttpSession, logged, transcript, unique

OTHER_TASK, ODD_RUN = "loan-desk-L1", "b & c/é+'%"


def edit_log(server, sql, *values):
    with closing(sqlite3.connect(server.data_dir / "episodes.sqlite")) as log, log:
        log.execute(sql, values)


def export(server, *arguments, out="-", check=True):
    return deskgym("export", "episodes", "--data-dir", server.data_dir, "--out", out, *arguments, check=check)


def flags(filters):
    return [f"--{name.replace('_', '-')}={value}" for name, value in filters.items()]


def download(server, **parameters):
    return server.http.get("/api/export", params=parameters).raise_for_status().text


def read_jsonl(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


@pytest.fixture(scope="module")
def six():
    """Episodes 1 to 4 are of March 2020, 5 is three hours old, and 6 is still open."""
    server = Server()
    for reset, actions in [
        ({"run": "a", "seed": 1}, [LIST_FILES, *show(TASK, 1)["reference"]]),
        ({"run": "a", "seed": 2}, [submit('She said "100%" Twice')]),
        ({"run": ODD_RUN, "seed": 2**64 - 1}, [submit("zig\nzag C:\\data it's Größe\u2028")]),
        ({"run": "a", "task_id": OTHER_TASK}, [END_EPISODE]),
        ({}, [submit("zig zag\nothing")]),
        ({"run": "a"}, []),
    ]:
        session = HttpSession(server, **reset)
        for action in actions:
            session.step(action)
    assert len(server.episodes()) == 6
    times = ["2020-03-01T00:00Z", "2020-03-01T09:30Z", "2020-03-01T23:59:59Z", "2020-03-02T00:00Z"]
    seconds = [datetime.fromisoformat(text).timestamp() for text in times] + [time.time() - 3 * 3600]
    for number, second in enumerate(seconds, 1):
        edit_log(server, "UPDATE episodes SET started_ms = ? WHERE id = ?", int(second * 1000), number)
    yield server
    server.close()


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, [6, 5, 4, 3, 2, 1]),
        ({"run": "a"}, [6, 4, 2, 1]),
        ({"run": ODD_RUN}, [3]),
        ({"run": "nobody"}, []),
        ({"task_id": OTHER_TASK}, [4]),
        ({"task": OTHER_TASK}, [4]),
        ({"outcome": "wrong"}, [5, 3, 2]),
        ({"outcome": "gave_up"}, [4]),
        ({"run": "a", "task_id": TASK, "outcome": "solved", "until": "1d"}, [1]),
        ({"since": "2020-03-02"}, [6, 5, 4]),
        ({"until": "2020-03-02"}, [3, 2, 1]),
        ({"since": "2020-03-01T09:30", "until": "2020-03-01 23:59:59"}, [2]),
        ({"until": "2020-03-01T09:31Z"}, [2, 1]),
        ({"until": "2020-03-01T11:30+02:00"}, [1]),
        ({"since": "2h"}, [6]),
        ({"since": "90m"}, [6]),
        ({"since": "4 hours ago"}, [6, 5]),
        ({"until": "1 week"}, [4, 3, 2, 1]),
        ({"since": "2999-01-01"}, []),
        ({"until": "1999-01-01"}, []),
        ({"search": 'SAID "100%" twice'}, [2]),
        ({"search": "zig%zag"}, []),
        ({"search": "zig_zag"}, []),
        ({"search": "zig\nzag"}, [3]),
        ({"search": "C:\\data it's Größe"}, [3]),
        ({"search": "' OR 1=1 --"}, []),
        ({"search": "ended without an answer"}, [4]),
    ],
    ids=str,
)
def test_the_list_the_download_and_the_command_find_the_same_episodes(six, filters, expected):
    found = {
        "list": six.episodes(**filters),
        "download": read_jsonl(download(six, **filters)),
        "command": read_jsonl(export(six, *flags(filters)).stdout),
    }
    ids = {way: [row["id"] for row in rows] for way, rows in found.items()}
    assert ids == dict.fromkeys(found, expected)


def test_a_search_does_not_take_a_line_break_for_the_letter_n(six):
    assert [row["id"] for row in six.episodes(search="zag")] == [5, 3]
    assert six.episodes(search="nzag") == []


def test_a_time_copied_from_the_episode_page_is_a_filter(six):
    shown = re.search(r"Started</dt><dd>(.*?)</dd>", six.http.get("/web/episodes/2").text)[1]
    reply = six.http.get("/api/episodes", params={"until": shown})
    assert reply.status_code == 200, reply.text
    assert [row["id"] for row in reply.json()["episodes"]] == [1]


def test_fields_left_blank_filter_nothing(six):
    assert download(six, run="", outcome="", since="", search="", format="") == download(six)


@pytest.mark.parametrize(("format", "name"), [("jsonl", "e.jsonl"), ("chat", "e.jsonl"), ("csv", "e.CSV")])
def test_the_command_writes_the_file_that_the_server_sends(six, tmp_path, format, name):
    reply = six.http.get("/api/export", params={"format": format})
    assert reply.headers["Content-Disposition"].startswith("attachment")
    result = export(six, *(["--format", "chat"] if format == "chat" else []), out=tmp_path / name)
    assert (tmp_path / name).read_bytes() == reply.content
    assert result.stderr.startswith(
        f"episodes written: {len(read_csv(reply.text) if format == 'csv' else read_jsonl(reply.text))}\n"
    )


def test_jsonl_holds_whole_transcripts(six):
    assert read_jsonl(download(six)) == [transcript(six, row) for row in six.episodes()]


def test_csv_holds_what_the_list_holds(six):
    rows = read_csv(download(six, format="csv"))
    for row, listed in zip(rows, six.episodes(), strict=True):
        spelled = listed | {
            flag: json.dumps(listed[flag]) for flag in ("plain_names", "native_tools", "pruned")
        }
        spelled["conduct"] = " ".join(finding["rule"] for finding in listed["conduct"])
        assert row == {column: "" if spelled[column] is None else str(spelled[column]) for column in row}
    assert (rows[3]["seed"], rows[3]["run"]) == (str(2**64 - 1), ODD_RUN)


def test_csv_of_no_episodes_is_a_header(six):
    assert download(six, format="csv", run="nobody") == download(six, format="csv").splitlines(True)[0]


def test_chat_alternates_and_ends_with_the_answer(six):
    [line] = read_jsonl(download(six, format="chat", outcome="solved"))
    assert [turn["role"] for turn in line["messages"]] == ["system", "user", "assistant", "user", "assistant"]
    first, listing, files, answer = (json.loads(turn["content"]) for turn in line["messages"][1:])
    assert first == transcript(six, line)["reset_observation"] and "states.csv" in str(files)
    assert [listing, answer, line["reward"]] == [LIST_FILES, *show(TASK, 1)["reference"], 1]


def test_chat_teaches_no_call_after_the_end(server):
    session = HttpSession(server, run=(run := unique()))
    session.step(submit("1"))
    session.step(END_EPISODE)
    [line] = read_jsonl(download(server, format="chat", run=run))
    assert [json.loads(turn["content"]) for turn in line["messages"][2::2]] == [submit("1")]


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1", 'a,"b"\r\n=1'])
def test_a_label_stays_one_cell_of_text(server, label):
    HttpSession(server, run=(run := label + unique()), group=label, episode_id=label)
    [row] = read_csv(download(server, format="csv", run=run))
    mark = "" if label.startswith("a") else "'"
    assert [row["run"], row["group"], row["episode_id"]] == [mark + run, mark + label, mark + label]
    assert read_jsonl(download(server, run=run))[0]["run"] == run


def test_an_export_of_many_pages_and_megabytes_has_each_episode_once(server):
    run = unique()
    for _ in range(205):
        HttpSession(server, run=run).step(submit("x" * 12_000))
    expected = [row["id"] for row in logged(server, run, 205)]
    for format, read in [("jsonl", read_jsonl), ("chat", read_jsonl), ("csv", read_csv)]:
        text = download(server, format=format, run=run)
        assert format == "csv" or len(text) > 2 << 20
        for whole in (text, export(server, "--format", format, "--run", run).stdout):
            assert [int(row["id"]) for row in read(whole)] == expected


@pytest.mark.parametrize("name", ["earlier.jsonl", "link.jsonl"])
def test_a_failed_export_leaves_an_earlier_file_alone(start_server, tmp_path, name):
    server = start_server()
    HttpSession(server).step(submit("1"))
    server.stop()
    edit_log(server, "UPDATE steps SET observation = '{'")
    (tmp_path / "earlier.jsonl").write_text("earlier")
    (tmp_path / "link.jsonl").symlink_to("earlier.jsonl")
    assert export(server, out=tmp_path / name, check=False).returncode == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"] * 2


def test_a_private_file_stays_private_when_it_is_written_again(six, tmp_path):
    (out := tmp_path / "private.jsonl").touch(0o600)
    export(six, out=out)
    assert (len(read_jsonl(out.read_text())), oct(out.stat().st_mode & 0o777)) == (6, "0o600")


@pytest.mark.parametrize("name", ["episodes.sqlite", "episodes.sqlite-wal", "secret"])
def test_an_export_never_replaces_the_servers_own_files(start_server, name):
    server = start_server()
    assert (server.data_dir / name).exists()
    assert export(server, out=server.data_dir / name, check=False).returncode == 1


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("since", "last tuesday", "2026-03-01"),
        ("until", "2020-02-30", "2026-03-01"),
        ("since", "19998 years", "2026-03-01"),
        ("outcome", "won", "solved"),
        ("format", "xlsx", "csv"),
    ],
)
def test_a_bad_filter_is_named_with_what_would_do(six, name, value, hint):
    reply = six.http.get("/api/export", params={name: value})
    result = export(six, *flags({name: value}), check=False)
    assert (reply.status_code, result.returncode, result.stdout) == (422, 2, "")
    for message in (reply.json()["detail"], result.stderr):
        assert name in message and hint in message


def test_a_missing_folder_is_named(six, tmp_path):
    missing = tmp_path / "missing"
    no_log = deskgym("export", "episodes", "--data-dir", missing, "--out", "-", check=False)
    for result in (no_log, export(six, out=missing / "e.csv", check=False)):
        assert result.returncode == 1 and str(missing) in result.stderr
    assert not missing.exists()
