"""The owner sees why an attempt failed and what was graded. Nobody else does, and no file runs."""

import json
import shlex
import struct
import subprocess
import zlib
from contextlib import closing

import pytest
from browser import RIGHT as OEE
from browser import chromium_fixture, visit_fixture  # noqa: F401
from harness import BINARY, Server, bash, clean_environment, eventually, python, shared_runtime, show, submit
from history import restart_wiped
from ladder import RIGHT, WRONG, ladder_folder
from own_tasks import call
from playwright.sync_api import expect
from wire import END_EPISODE, PROXIED, HttpSession, stats, transcript, unique

STUDIO = """
    KIT = "shell"
    def generate(rng, level):
        solution = [("bash", {"command": "touch done"})]
        return {"instruction": "Draw.", "files": {"brief.txt": "A chart."}, "reference": solution}
    def grade(submitted, answer, state, files):
        return "done" in files
"""
SCRIPT = "<script>alert(1)</script>"
PAGES = {
    "page.html": f"<!doctype html>{SCRIPT}",
    "drawing.svg": f'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)">{SCRIPT}</svg>',
    "disguised.png": f"<!doctype html>{SCRIPT}",
    "both.html": f"GIF89a<html>{SCRIPT}",
}


def png(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes((width + 1) * height))
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, pixels, b"IEND"]))


CHART = png(900, 30)
DRAW = bash("printf '" + "".join(f"\\x{byte:02x}" for byte in CHART) + "' > chart.png")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return ladder_folder(tmp_path_factory.mktemp("own") / "my tasks", studio=STUDIO)


@pytest.fixture(scope="module")
def server(folder):
    with closing(Server("--tasks-dir", folder)) as server:
        yield server


def played(server, task_id, *actions):
    """The episode's id, and all that its agent was told."""
    run = unique()
    session = HttpSession(server, task_id=task_id, run=run)
    replies = [session.first, *map(session.step, actions), session.state()]
    assert replies[-2]["done"]
    return server.episodes(run=run)[0]["id"], json.dumps(replies)


def test_the_expected_value_stands_beside_the_given_one_for_the_owner_alone(server, visit):
    episode, told = played(server, "line-oee-L1", submit("12.5"))
    page = visit(f"{server.url}/web/episodes/{episode}")
    given, expected = page.locator("#given code"), page.locator("#expected code")
    expect(given).to_have_text("12.5")
    expect(expected).to_contain_text(OEE)
    assert given.bounding_box()["y"] == expected.bounding_box()["y"]
    assert OEE not in told
    for path in [
        f"/web/episodes/{episode}",
        f"/api/episodes/{episode}",
        "/api/export",
        "/web/episodes?search=5",
    ]:
        assert server.http.get(path, headers=PROXIED).status_code == 401
    assert "expected " not in server.http.get("/web/tasks/line-oee-L1", headers=PROXIED).text


def test_no_export_for_training_holds_the_expected_value(server):
    episode, _ = played(server, "ladder-L1", submit(WRONG))
    run = transcript(server, {"id": episode})["run"]
    for form in "chat", "tool-calls":
        text = server.http.get("/api/export", params={"run": run, "format": form}).raise_for_status().text
        assert "Give it." in text and f"expected {RIGHT}" not in text and '"review"' not in text


def test_a_wrong_table_shows_its_failing_row_and_the_file(server, visit):
    write = show("sci_units-L1", 1)["reference"][0]["args"]
    rows = write["content"].splitlines()
    patient, right, *rest = rows[5].split(",")
    rows[5] = ",".join([patient, "98765.4", *rest])
    wrong = call("write_file", path=write["path"], content="\n".join(rows))
    episode, told = played(server, "sci_units-L1", wrong, call("submit"))
    page = visit(f"{server.url}/web/episodes/{episode}")
    for words in patient, "98765.4", right[:4]:
        expect(page.locator("#explanation")).to_contain_text(words, ignore_case=True)
    expect(page.locator("#files h3")).to_have_text([write["path"]])
    expect(page.locator("#files pre")).to_contain_text(rows[5])
    assert patient.lower() not in told.lower()


def test_failed_tests_show_their_exception_and_search_finds_it(server, visit):
    source = show("module-repair-L1", 1)["reference"][0]["args"]["answer"]
    broken = source.replace('    encoded = ""', '    raise OverflowError("one " + "too many")')
    assert broken != source
    episode, told = played(server, "module-repair-L1", submit(broken))
    explanation = visit(f"{server.url}/web/episodes/{episode}").locator("#explanation")
    for words in "rle_encode", "OverflowError", "one too many":
        expect(explanation).to_contain_text(words)
    assert "OverflowError" not in told
    assert [row["id"] for row in server.episodes(search="one too many")] == [episode]


def test_a_chart_is_a_picture_that_fits_a_phone_and_a_huge_file_is_not_kept_whole(server, visit):
    episode, _ = played(server, "studio-L1", DRAW, bash("yes | head -c 900000 > huge.txt"), call("submit"))
    page = visit(f"{server.url}/web/episodes/{episode}", viewport={"width": 390, "height": 800})
    picture = page.get_by_role("img", name="chart.png")
    assert picture.evaluate("image => image.naturalWidth") == 900 and picture.bounding_box()["width"] < 390
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert server.http.get(picture.get_attribute("src"), headers=PROXIED).status_code == 401
    huge = transcript(server, {"id": episode})["review"]["files"][1]
    assert huge["size"] == 900_000 and huge["kept"] <= 256 << 10
    expect(page.locator(".graded", has_text="huge.txt")).to_contain_text("cut short")


def test_no_graded_file_runs_as_a_page(server, visit):
    writes = [call("write_file", path=name, content=text) for name, text in PAGES.items()]
    episode, _ = played(server, "studio-L1", *writes, call("submit"))
    page = visit(f"{server.url}/web/episodes/{episode}", expected="CSP|Content Security|sandbox")
    expect(page.locator(".graded", has_text="drawing.svg").locator("pre")).to_have_text(PAGES["drawing.svg"])
    assert page.locator("#files :is(script, svg, iframe, object)").count() == 0
    for name, text in PAGES.items():
        link = page.locator(".graded", has_text=name).get_by_role("link", name="Download")
        reply = server.http.get(link.get_attribute("href"))
        assert reply.text == text and reply.headers["x-content-type-options"] == "nosniff"
        assert reply.headers["content-type"] in ("application/octet-stream", "image/gif")
        assert reply.headers["content-security-policy"].startswith("sandbox;")
        if name != "both.html":
            with page.expect_download():
                page.evaluate("address => { location = address }", link.get_attribute("href"))


def test_a_review_outlasts_a_restore_and_goes_with_its_transcript(start_server, folder, tmp_path):
    server = start_server("--tasks-dir", folder, "--snapshot-dir", tmp_path, "--max-transcripts-mib", 1)
    drawn, _ = played(server, "studio-L1", DRAW, call("submit"))
    wrong, _ = played(server, "ladder-L1", submit(WRONG))
    restart_wiped(server)
    assert server.http.get(f"/api/episodes/{drawn}/files/0").content == CHART
    assert transcript(server, {"id": wrong})["review"]["expected"] == RIGHT

    # The files alone take the log past its limit.
    for _ in range(4):
        played(server, "studio-L1", bash("for n in 1 2; do yes | head -c 200000 > $n; done"), call("submit"))
    eventually(lambda: transcript(server, {"id": wrong})["pruned"])
    assert server.http.get(f"/api/episodes/{drawn}/files/0").status_code == 404
    for episode in drawn, wrong:
        assert not transcript(server, {"id": episode}).get("review")
        page = server.http.get(f"/web/episodes/{episode}").text
        assert "was pruned" in page and 'id="files"' not in page and 'id="review"' not in page


def test_a_flag_that_a_later_episode_raised_outlasts_a_restore(start_server, tmp_path):
    server = start_server("--snapshot-dir", tmp_path)
    for seed in 1, 2:
        HttpSession(server, run="a", seed=seed).step(submit("12.5"))
        restart_wiped(server)
    assert [row["seed"] for row in server.episodes(conduct="same_answer")] == [2, 1]
    assert [task["conduct"] for task in stats(server)["tasks"]] == [{"same_answer": 2}]


def test_python_is_not_indented_after_a_number(server, visit):
    code = "x = 1\nif x:\n    y = 2\nfor z in 3, 4:\n    pass\nprint('done')"
    episode, _ = played(server, "ladder-L1", python(code), END_EPISODE)
    block = visit(f"{server.url}/web/episodes/{episode}").locator("pre[aria-label=code]")
    left = block.locator("code").bounding_box()["x"]
    starts = [block.get_by_text(word, exact=True).bounding_box()["x"] for word in ("if", "for")]
    assert starts == pytest.approx([left, left], abs=0.5)


def test_the_copied_replay_command_of_an_own_task_runs_and_writes_the_workspace(server, visit, tmp_path):
    episode, _ = played(server, "studio-L1", DRAW, bash("ls -l"), call("submit"))
    page = visit(f"{server.url}/web/episodes/{episode}", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    name, *arguments = shlex.split(eventually(lambda: page.evaluate("navigator.clipboard.readText()")))
    environment = clean_environment(DESKGYM_RUNTIME_DIR=shared_runtime())
    result = subprocess.run(
        [BINARY, *arguments, "--out", "left"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (name, result.returncode) == ("deskgym", 0), result.stdout + result.stderr
    assert (tmp_path / "left/chart.png").read_bytes() == CHART
