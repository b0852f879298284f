"""A server with a token: who may play and read, and where the token may appear."""

import json
from urllib.parse import quote

import httpx
import pytest
from harness import Server, deskgym, python, show, submit
from openenv.cli.__main__ import app as openenv_command
from openenv.core.generic_client import GenericEnvClient
from typer.testing import CliRunner
from websockets.exceptions import InvalidStatus
from wire import RESET, TASK, open_socket, unique

TOKEN = "Correct-horse-71"
HEADER = {"X-Deskgym-Token": TOKEN}
SPACE = {"Authorization": "Bearer hf_the_space_s_own"}
RUN, SEED, ANSWER = "the-owners-run", 918273645, "an-agent-wrote-this"
RIGHT = {
    "bearer": ("", {"Authorization": f"Bearer {TOKEN}"}),
    "lower-case bearer": ("", {"Authorization": f"bearer {TOKEN}"}),
    "header": ("", HEADER),
    "prefix": (f"/t/{TOKEN}", {}),
    "prefix and interface": (f"/t/{TOKEN}/tools", {}),
    "header in a private Space": ("", SPACE | HEADER),
    "prefix in a private Space": (f"/t/{TOKEN}", SPACE),
}
WRONG = {
    "none": ("", {}),
    "the Space's alone": ("", SPACE),
    "another scheme": ("", {"Authorization": f"Basic {TOKEN}"}),
    "empty": ("", {"X-Deskgym-Token": ""}),
    "cut short": ("", {"X-Deskgym-Token": TOKEN[:-1]}),
    "another case": ("", {"X-Deskgym-Token": TOKEN.lower()}),
    "too long a prefix": (f"/t/{TOKEN}0", {}),
    "made-up cookie": ("", {"Cookie": "deskgym_access=1"}),
}
OPEN_PAGES = ["/web", "/web/runs", f"/web/tasks/{TASK}", "/web/tasks/module-repair-L1", "/web/sign-in"]


def play(server, actions, prefix="", headers=None, **reset):
    with GenericEnvClient(base_url=server.url + prefix, headers=headers).sync() as client:
        client.reset(**RESET | reset)
        return [client.step(action) for action in actions][-1]


def sign_in(server, token=TOKEN, headers=None, **fields):
    return httpx.post(f"{server.url}/web/sign-in", data={"token": token} | fields, headers=headers)


@pytest.fixture(scope="module")
def guarded():
    server = Server(DESKGYM_TOKEN=TOKEN)
    for _ in range(2):
        play(server, [submit(ANSWER)], headers=HEADER, seed=SEED, run=RUN)
    for code in (f"raise ValueError('{ANSWER}')", f"import {ANSWER.replace('-', '_')}", f"({ANSWER}"):
        play(server, [submit(code)], headers=HEADER, task_id="module-repair-L1", seed=SEED)
    yield server
    server.close()


@pytest.mark.parametrize(("prefix", "headers"), RIGHT.values(), ids=RIGHT)
def test_each_way_of_carrying_the_token_plays_over_websocket_and_http(guarded, prefix, headers):
    [reference] = show(TASK, 1)["reference"]
    assert play(guarded, [reference], prefix, headers).reward == 1
    guarded.http.post(f"{prefix}/reset", json=RESET, headers=headers).raise_for_status()
    step = guarded.http.post(f"{prefix}/step", json={"action": reference}, headers=headers)
    assert step.json()["reward"] == 1
    listed = guarded.http.get(f"{prefix}/api/episodes?limit=1", headers=headers).json()["episodes"]
    assert [row["outcome"] for row in listed] == ["solved"]


@pytest.mark.parametrize(("prefix", "headers"), WRONG.values(), ids=WRONG)
def test_a_wrong_token_is_refused_over_websocket_and_http(guarded, prefix, headers):
    with pytest.raises(ConnectionError, match="401"):
        play(guarded, [submit("1")], prefix, headers)
    reply = guarded.http.post(f"{prefix}/reset", json=RESET, headers=headers)
    assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert "token" in reply.json()["detail"] and TOKEN not in reply.text


@pytest.mark.parametrize("token", ["a/b+c==", "50% of it?", "pässwörd", "from-a-file\n"])
def test_a_token_of_awkward_characters_works_in_a_prefix_a_header_and_the_form(start_server, token):
    server, typed = start_server(DESKGYM_TOKEN=token), token.strip()
    assert server.http.get("/state").status_code == 401
    assert play(server, [submit("1")], f"/t/{quote(typed, safe='')}").done
    assert server.http.get("/state", headers={"X-Deskgym-Token": typed.encode()}).status_code == 200
    assert sign_in(server, typed).status_code == 303


@pytest.mark.parametrize("prefix", ["", "/tools"])
@pytest.mark.parametrize(
    "route",
    [
        "POST /reset",
        "POST /step",
        "GET /state",
        "GET /api/episodes",
        "GET /api/episodes/1",
        "GET /api/export",
        f"GET /api/stats?run={RUN}",
        "GET /api/stats?run=scripted",
        "GET /api/weights?run=scripted",
    ],
)
def test_routes_that_play_or_show_episodes_need_the_token(guarded, prefix, route):
    method, path = route.split()
    body = {"action": submit("1")} if path == "/step" else None
    guarded.http.post("/reset", headers=HEADER).raise_for_status()
    assert guarded.http.request(method, prefix + path, json=body).status_code == 401
    assert guarded.http.request(method, prefix + path, json=body, headers=HEADER).status_code == 200


@pytest.mark.parametrize("path", ["/ws", "/tools/ws", "/mcp", "/tools/mcp"])
def test_every_socket_needs_the_token(guarded, path):
    with pytest.raises(InvalidStatus, match="401"):
        open_socket(guarded, path)
    with open_socket(guarded, path, additional_headers=HEADER) as socket:
        assert socket.response.status_code == 101


@pytest.mark.parametrize("path", ["/mcp", "/tools/mcp"])
def test_json_rpc_opens_no_session_without_the_token(guarded, path):
    create = {"jsonrpc": "2.0", "id": 1, "method": "openenv/session/create"}
    assert "token" in guarded.http.post(path, json=create).json()["error"]["message"]
    assert guarded.http.post(path, json=create, headers=HEADER).json()["result"]["session_id"]


@pytest.mark.parametrize(
    "path", ["/web/episodes", "/web/episodes/1", "/web/groups/1", "/web/playground", f"/web?run={RUN}"]
)
@pytest.mark.parametrize("refresh", [{}, {"X-Deskgym-Tick": "none"}])
def test_pages_of_transcripts_ask_for_the_token(guarded, path, refresh):
    assert guarded.http.get(path, headers=HEADER | refresh).status_code == 200
    page = guarded.http.get(path, headers=refresh)
    assert page.status_code == 401 and ANSWER not in page.text
    assert refresh or 'name="token"' in page.text


@pytest.mark.parametrize("prefix", ["", "/tools"])
def test_health_schemas_and_figures_stay_open(guarded, prefix):
    for path in ("/health", "/metadata", "/schema", "/openapi.json", "/list_environments"):
        assert guarded.http.get(prefix + path).status_code == 200, path
    assert TASK in guarded.http.get(f"{prefix}/api/stats").raise_for_status().text


@pytest.mark.parametrize("path", [*OPEN_PAGES, "/api/stats", "/openapi.json"])
@pytest.mark.parametrize("refresh", [{}, {"X-Deskgym-Tick": "999999999"}], ids=["whole", "shared refresh"])
def test_what_is_open_shows_no_token_seed_or_agents_text(guarded, path, refresh):
    guarded.http.get(path, headers=HEADER | refresh)
    text = guarded.http.get(path, headers=refresh).raise_for_status().text
    private = [TOKEN, RUN, str(SEED), ANSWER, ANSWER.replace("-", "_"), "/web/episodes/"]
    assert [secret for secret in private if secret in text] == []


def test_the_openenv_command_validates_the_server_without_the_token(guarded):
    result = CliRunner().invoke(openenv_command, ["validate", "--json", "--url", guarded.url])
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["passed"] is True


@pytest.mark.parametrize("level", ["debug", "trace"])
def test_the_token_reaches_no_message_file_or_script(start_server, level):
    server = start_server(DESKGYM_TOKEN=TOKEN, DESKGYM_LOG=level)
    for prefix, headers in RIGHT.values():
        script = play(server, [python("import os; print(os.environ)")], prefix, headers)
        assert "environ(" in str(script.observation) and TOKEN not in str(script.observation)
        for path in ("/nowhere", "/ws", "/reset", "/api/export?since=never", "/web/episodes/0"):
            assert server.http.get(prefix + path, headers=headers).is_client_error
    for fields in ({"token": TOKEN}, {"token": TOKEN + "0"}, {"tokn": TOKEN}):
        server.http.post(f"/t/{TOKEN}/web/sign-in", data=fields)
    server.stop()
    assert [line for line in server.messages().splitlines() if TOKEN in line] == []
    assert [path for path in server.data_dir.iterdir() if TOKEN.encode() in path.read_bytes()] == []


@pytest.mark.parametrize("command", ["serve", "screen", "replay"])
def test_help_names_the_variable_but_not_its_value(command):
    text = deskgym(command, "--help", DESKGYM_TOKEN=TOKEN).stdout
    assert "DESKGYM_TOKEN" in text and TOKEN not in text


def test_the_root_keeps_the_prefix_on_its_way_to_the_dashboard(guarded):
    assert guarded.http.get(f"/t/{TOKEN}").headers["Location"] == f"/t/{TOKEN}/web"


@pytest.mark.parametrize(
    ("asked", "reached"),
    [
        ("/web/episodes?run=a+b&outcome=wrong", "/web/episodes?run=a+b&outcome=wrong"),
        ("", "/web"),
        ("https://elsewhere.invalid/web", "/web"),
        ("//elsewhere.invalid", "/web"),
        ("/web\r\nX-Added: 1", "/web"),
    ],
)
def test_signing_in_leads_back_to_a_page_of_this_server(guarded, asked, reached):
    with httpx.Client(base_url=guarded.url) as browser:
        first = browser.post("/web/sign-in", data={"token": TOKEN, "next": asked})
        assert first.status_code == 303 and first.headers["Location"].startswith("/web")
        assert TOKEN not in str(first.headers.multi_items())
        assert browser.get(first.headers["Location"]).headers["Location"] == reached
        assert browser.get("/api/export").status_code == 200


@pytest.mark.parametrize(
    ("scheme", "reach"), [("http", {"SameSite=Lax"}), ("https", {"SameSite=None", "Secure", "Partitioned"})]
)
def test_the_cookie_is_hidden_from_scripts_and_suits_an_iframe_behind_tls(guarded, scheme, reach):
    cookie = sign_in(guarded, headers={"X-Forwarded-Proto": scheme}).headers["Set-Cookie"].split("; ")
    assert {part for part in cookie[1:] if "Max-Age" not in part} == reach | {"HttpOnly", "Path=/"}


def test_a_wrong_token_in_the_form_gets_the_form_again_and_no_cookie(guarded):
    reply = sign_in(guarded, TOKEN + "0")
    assert reply.status_code == 401 and "Set-Cookie" not in reply.headers
    assert 'name="token"' in reply.text and TOKEN not in reply.text


def test_the_cookie_serves_neither_another_site_nor_another_token(guarded, start_server):
    cookie = {"Cookie": "theme=dark; " + sign_in(guarded).headers["Set-Cookie"].split(";")[0]}
    assert guarded.http.post("/reset", headers=cookie).status_code == 200
    foreign = cookie | {"Origin": "https://elsewhere.invalid"}
    assert guarded.http.post("/reset", headers=foreign).status_code == 403
    assert start_server(DESKGYM_TOKEN=unique()).http.post("/reset", headers=cookie).status_code == 401
