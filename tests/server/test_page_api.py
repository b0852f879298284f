"""What the dashboard's scripts rest on: download tickets, idempotency keys, and the playground's pictures."""

import httpx
import pytest
from clock import Clock
from harness import bash, python, submit
from wire import BUDGET, LIST_FILES, PROXIED, HeldCall, HttpSession, Stranger, unique

EXPORT = "/api/export?format=csv&run=a%20b"
SHELL_TASK = "sci_period-L1"


def ticket_for(server, address):
    return server.http.post("/web/tickets", json={"address": address}).raise_for_status().json()["address"]


def keyed_step(session, action, key):
    return session.http.post(
        "/step", json={"action": action}, headers=session.headers | {"Idempotency-Key": key}
    )


def picture(session, path, http=None):
    return (http or session.http).get(
        "/web/playground/picture", params={"path": path}, headers=session.headers
    )


def listed(session):
    view = session.http.get("/web/playground/episode", headers=session.headers).raise_for_status().json()
    return [picture["path"] for picture in view["pictures"]]


@pytest.mark.parametrize("address", [EXPORT, "/api/export", "/api/export?", "/t/stale/api/export"])
def test_a_ticket_opens_its_address_to_one_who_has_no_token(server, address):
    stranger = Stranger(server).http
    assert stranger.get(address).status_code == 401
    assert stranger.get(ticket_for(server, address)).status_code == 200


def test_a_ticket_opens_nothing_else(server):
    stranger, ticketed = Stranger(server).http, ticket_for(server, EXPORT)
    ticket = ticketed.rpartition("&")[2]
    later = ticketed.replace("ticket=", "ticket=9")
    others = [ticketed.replace("a%20b", "c"), f"/api/export?{ticket}", f"/api/episodes?{ticket}", later]
    for address in [*others, ticketed[:-2], ticketed.rpartition(".")[0] + ".", f"{EXPORT}&deskgym_ticket="]:
        assert stranger.get(address).status_code == 401, address
    minting = {"json": {"address": EXPORT}}
    assert stranger.post("/web/tickets", **minting).status_code == 401
    assert stranger.post(ticket_for(server, "/web/tickets"), **minting).status_code == 401
    assert "Set-Cookie" not in stranger.get(ticket_for(server, "/web/sign-in")).headers


@pytest.mark.parametrize(
    "address", ["", "api", "https://desk.example/", "//desk.example/", "/a b", "/a#b", 7]
)
def test_a_ticket_is_only_for_a_path(server, address):
    assert server.http.post("/web/tickets", json={"address": address}).status_code == 422


def test_a_ticket_ends_after_a_minute_or_with_the_token(start_server, tmp_path):
    clock, token = Clock(tmp_path), unique()
    server = start_server(DESKGYM_TOKEN=token, **clock.environment)
    server.http.headers["X-Deskgym-Token"] = token
    ticketed = ticket_for(server, EXPORT)
    assert token not in ticketed
    for seconds, status in [(62, 401), (0, 200)]:
        clock.set_ahead(seconds)
        assert httpx.get(server.url + ticketed).status_code == status
    server.stop()
    server.environment["DESKGYM_TOKEN"] = unique()
    server.start()
    assert httpx.get(server.url + ticketed).status_code == 401


def test_signing_out_is_a_post_of_this_site_and_clears_both_cookies(server):
    assert server.http.get("/web/sign-out").status_code == 405
    assert (
        server.http.post("/web/sign-out", headers={"Origin": "https://elsewhere.invalid"}).status_code == 403
    )
    cookies = server.http.post("/web/sign-out").headers.get_list("Set-Cookie")
    assert all(cookie.startswith("deskgym_access=; Path=/; Max-Age=0;") for cookie in cookies)
    assert sorted("Partitioned" in cookie for cookie in cookies) == [False, True]


def test_only_the_last_step_with_its_own_key_and_action_is_free(server):
    session = HttpSession(server)
    steps = [(LIST_FILES, "a"), (LIST_FILES, "a"), (LIST_FILES, "b"), (python("1"), "b"), (LIST_FILES, "a")]
    left = [keyed_step(session, *step).json()["observation"]["calls_left"] for step in steps]
    assert [BUDGET - calls for calls in left] == [1, 1, 2, 3, 4]
    assert keyed_step(session, LIST_FILES, "k" * 256).status_code == 400
    first, again = (keyed_step(session, submit("56.3"), "c").json() for _ in range(2))
    assert first == again and first["reward"] == 1
    assert session.step(submit("56.3"))["reward"] == 0


def test_a_key_holds_through_busy(start_server):
    server = start_server("--deadline-s", 1)
    session, held = HttpSession(server), HeldCall(server)
    assert keyed_step(session, held.action, "a").json()["code"] == "BUSY"
    held.release()
    while (first := keyed_step(session, held.action, "a")).status_code == 503:
        pass
    assert keyed_step(session, held.action, "a").json() == first.json()
    assert session.state()["calls_left"] == BUDGET - 1


def test_a_picture_goes_only_to_its_sessions_holder_and_never_as_a_page(server):
    session = HttpSession(server, task_id=SHELL_TASK, run="playground")
    session.step(bash("echo '<svg/>' > a.svg"))
    reply = picture(session, "a.svg")
    assert (reply.text, reply.headers["Content-Type"]) == ("<svg/>\n", "image/svg+xml")
    assert reply.headers["Content-Disposition"] == "attachment"
    assert reply.headers["Content-Security-Policy"] == "default-src 'none'; sandbox"
    assert server.http.get("/web/playground/picture?path=a.svg").status_code == 404
    assert picture(HttpSession(server, run="playground"), "a.svg").status_code == 404
    assert picture(session, "a.svg", Stranger(server).http).status_code == 401
    assert server.http.get("/web/playground/episode", headers=session.headers | PROXIED).status_code == 401


def test_no_link_pipe_or_other_file_passes_for_a_picture(server, tmp_path):
    (tmp_path / "outside.png").write_text("secret")
    session = HttpSession(server, task_id=SHELL_TASK, run="playground")
    links = f"ln -s {tmp_path}/outside.png link.png; ln -s {tmp_path} folder"
    made = session.step(
        bash(f"set -e; {links}; mkfifo pipe.png; mkdir dir.png; echo 1 | tee own.png page.html")
    )
    assert made["observation"]["ok"], made
    assert listed(session) == ["own.png"] and picture(session, "own.png").text == "1\n"
    outside = [f"{tmp_path}/outside.png", f"../../../../..{tmp_path}/outside.png", "folder/outside.png"]
    for path in [*outside, "link.png", "pipe.png", "dir.png", "page.html", "\0.png"]:
        assert picture(session, path).status_code == 404, path


def test_the_newest_twelve_pictures_are_listed(server):
    session = HttpSession(server, task_id=SHELL_TASK, run="playground")
    session.step(bash("touch old{1..5}.png; sleep 0.05; touch new{1..12}.png"))
    assert set(listed(session)) == {f"new{number}.png" for number in range(1, 13)}


def test_an_episode_that_counts_gets_no_free_look_at_its_files(server):
    session = HttpSession(server, task_id=SHELL_TASK, run=unique())
    assert session.step(bash("echo 1 > own.png"))["observation"]["ok"]
    assert picture(session, "own.png").status_code == 404
    assert server.http.get("/web/playground/episode", headers=session.headers).status_code == 404
