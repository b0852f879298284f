"""OpenEnv's WebSocket protocol at /ws."""

import json
import re
import time
from contextlib import suppress
from pathlib import Path
from socket import create_connection

import pytest
from harness import eventually, is_running, python, show, submit
from websockets.client import ClientProtocol
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.frames import Frame, Opcode
from websockets.sync.client import connect
from websockets.uri import parse_uri
from wire import (
    BUDGET,
    LIST_FILES,
    MIB,
    RESET,
    TASK,
    HeldCall,
    ask,
    ended,
    message,
    open_socket,
    receive,
    transcript,
    unique,
)

STATE = message("state")


class RawSocket:
    """A client that answers no ping, and can hang up without a closing handshake."""

    def __init__(self, server):
        uri = parse_uri(server.ws_url)
        self.protocol = ClientProtocol(uri)
        self.tcp = create_connection((uri.host, uri.port), timeout=60)
        self.events = []
        self.protocol.send_request(self.protocol.connect())
        self.flush()
        assert self.next_event().status_code == 101

    def flush(self):
        self.tcp.sendall(b"".join(self.protocol.data_to_send()))

    def send(self, text):
        self.protocol.send_text(text.encode())
        self.flush()

    def next_event(self):
        while not self.events:
            data = self.tcp.recv(1 << 16)
            assert data, "the server hung up"
            self.protocol.receive_data(data)
            self.protocol.data_to_send()  # Drops the pongs.
            self.events += self.protocol.events_received()
        return self.events.pop(0)

    def recv(self, _timeout):
        while (frame := self.next_event()).opcode == Opcode.PING:
            pass
        return frame.data


@pytest.fixture(scope="module", autouse=True)
def deaf_socket(server):
    """Opened first, so that the wait for the server's ping overlaps the other tests."""
    socket = RawSocket(server)
    ask(socket, "reset", RESET)
    yield socket
    socket.tcp.close()


@pytest.fixture
def socket(server):
    with open_socket(server) as socket:
        yield socket


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(30)
    return closed.value.rcvd.code


def padded_step(size):
    empty = message("step", LIST_FILES | {"padding": ""})
    return message("step", LIST_FILES | {"padding": "x" * (size - len(empty))})


def test_replies_have_the_reference_envelopes(socket):
    for reply in ask(socket, "reset", RESET), ask(socket, "step", LIST_FILES):
        observation = reply["data"]["observation"]
        assert reply["type"] == "observation"
        assert reply["data"] == {"observation": observation, "reward": 0, "done": False}
        assert set(observation) == {"task_id", "output", "ok", "calls_left"}
    reply = ask(socket, "state")
    assert (reply["type"], reply["data"]["step_count"]) == ("state", 1)


def test_close_gets_no_reply_and_a_normal_closure(socket):
    socket.send(message("close"))
    assert close_code(socket) == 1000


@pytest.mark.parametrize(
    ("text", "code", "hint"),
    [
        ("{not json", "INVALID_JSON", "JSON"),
        ("", "INVALID_JSON", "JSON"),
        (STATE + STATE, "INVALID_JSON", "JSON"),
        pytest.param("[" * 100_000, "INVALID_JSON", "JSON", id="bottomless"),
        ("{}", "UNKNOWN_TYPE", "type"),
        ('{"type": 7}', "UNKNOWN_TYPE", "type"),
        (message("dance"), "UNKNOWN_TYPE", "dance"),
        ('{"type": "reset", "data": {}, "colour": 1}', "VALIDATION_ERROR", "colour"),
        (message("state", {}), "VALIDATION_ERROR", "data"),
        (message("close", {}), "VALIDATION_ERROR", "data"),
        (message("step"), "VALIDATION_ERROR", "data"),
        (message("reset", []), "VALIDATION_ERROR", "data"),
        (
            '{"type": "step", "data": {}, "report": {"context_tokens": -1}}',
            "VALIDATION_ERROR",
            "context_tokens",
        ),
        ('{"type": "state", "report": {}}', "VALIDATION_ERROR", "report"),
        pytest.param(message("reset", {"row": "x" * MIB}), "VALIDATION_ERROR", "1 MiB", id="large reset"),
        pytest.param(
            '{"type": "reset", "data": ' + "[" * 200 + "]" * 200 + "}",
            "INVALID_JSON",
            "limit",
            id="deep reset",
        ),
        (message("reset", {"seed": -1}), "VALIDATION_ERROR", "seed"),
        (message("reset", {"episode_id": "e" * 256}), "VALIDATION_ERROR", "episode_id"),
        (message("reset", {"task_id": "line-oe-L2"}), "VALIDATION_ERROR", "line-oee-L2"),
    ],
)
def test_a_bad_message_gets_a_clear_error_and_leaves_the_episode_alone(socket, text, code, hint):
    ask(socket, "reset", RESET)
    socket.send(text)
    reply = receive(socket)
    assert (reply["type"], reply["data"]["code"]) == ("error", code)
    assert hint in reply["data"]["message"]
    if code == "VALIDATION_ERROR" and hint != "1 MiB":
        assert {"type", "loc", "msg", "input"} <= set(reply["data"]["errors"][0])
    assert ask(socket, "step", LIST_FILES)["data"]["observation"]["calls_left"] == BUDGET - 1


def test_an_error_fits_the_one_mib_that_older_clients_can_read(socket):
    ask(socket, "reset", RESET)
    socket.send(message("step", {"tool": "python", "args": "x" * (MIB // 2)}))
    size = len(socket.recv(30))
    assert size <= MIB


@pytest.mark.parametrize("frame", [STATE.encode(), "[]", '"state"'])
def test_a_binary_frame_or_a_bare_value_ends_the_session(socket, frame):
    socket.send(frame)
    assert receive(socket)["data"]["code"] == "SESSION_ERROR"
    assert close_code(socket) == 1000


def test_a_step_before_any_reset_says_to_reset(server):
    with server.client() as env:
        with pytest.raises(RuntimeError, match=r"reset.*EXECUTION_ERROR"):
            env.step(LIST_FILES)
        assert env.reset(**RESET).observation["ok"]


def test_pipelined_messages_are_answered_in_order(socket):
    socket.send(message("reset", RESET))
    socket.send(message("step", python("import time; time.sleep(0.2); print('slow')")))
    for number in range(40):
        socket.send(message(f"unknown-{number}-"))
    socket.send(STATE)
    assert receive(socket)["data"]["observation"]["calls_left"] == BUDGET
    assert receive(socket)["data"]["observation"]["output"] == "slow\n"
    for number in range(40):
        assert f"unknown-{number}-" in receive(socket)["data"]["message"]
    assert receive(socket)["type"] == "state"


def test_a_message_of_exactly_one_mib_is_served(socket):
    ask(socket, "reset", RESET)
    socket.send(padded_step(MIB))
    assert receive(socket)["data"]["observation"]["ok"]


OPENING, CLOSING = '{"type": "step", "data": {"tool": "list_files", "padding": "', '"}}'


@pytest.mark.parametrize(
    "oversized",
    [padded_step(MIB + 1), [OPENING, *["x" * (MIB // 2)] * 5, CLOSING]],
    ids=["whole", "fragments"],
)
def test_an_oversized_step_costs_one_call_in_its_turn(socket, oversized):
    for sent in message("reset", RESET), STATE, oversized, STATE, message("close"):
        socket.send(sent)
    replies = [json.loads(text) for text in socket]
    assert [reply["type"] for reply in replies] == ["observation", "state", "observation", "state"]
    assert "over 1 MiB" in replies[2]["data"]["observation"]["output"]
    assert replies[3]["data"]["calls_left"] == BUDGET - 1


@pytest.mark.parametrize(
    "fragments",
    [[OPENING + "x" * MIB, CLOSING], [OPENING, "x" * (MIB + 1), CLOSING]],
    ids=["first", "middle"],
)
def test_the_rest_of_a_message_with_an_oversized_fragment_is_not_played(socket, fragments):
    ask(socket, "reset", RESET)
    replies = []
    # The server may hang up after the error.
    with suppress(ConnectionClosed):
        socket.send(fragments)
        socket.send(message("close"))
    with suppress(ConnectionClosed):
        replies.extend(json.loads(text)["data"]["observation"]["output"] for text in socket)
    assert replies == ["The action is over 1 MiB. Send a smaller one."]


def test_an_oversized_frame_is_not_kept_in_memory(start_server):
    server = start_server()

    def peak_mib():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) >> 10

    socket, before = RawSocket(server), peak_mib()
    with socket.tcp:
        socket.tcp.sendall(Frame(Opcode.TEXT, b"x" * (64 * MIB)).serialize(mask=True))
        assert "1 MiB" in receive(socket)["data"]["message"]
    assert peak_mib() - before < 32


def test_fragments_are_joined_even_inside_a_character_and_around_a_ping(socket):
    text = json.dumps({"type": "reset", "data": RESET | {"episode_id": "é"}}, ensure_ascii=False).encode()

    def fragments():
        middle = text.index("é".encode()) + 1
        yield text[:middle]
        with socket.protocol_mutex:
            socket.protocol.send_ping(b"between")
        yield text[middle:]

    socket.send(fragments(), text=True)
    assert receive(socket)["type"] == "observation"
    assert ask(socket, "state")["data"]["episode_id"] == "é"


def test_pongs_go_out_and_others_are_served_during_a_step(server, socket):
    call = HeldCall(server)
    ask(socket, "reset", RESET)
    socket.send(message("step", call.action))
    call.wait_until_running()
    assert socket.ping().wait(10)
    with open_socket(server) as other:
        assert ask(other, "reset", RESET)["type"] == "observation"
    call.release()
    assert receive(socket)["data"]["observation"]["output"] == "released\n"


@pytest.mark.parametrize(
    "answer",
    [
        *["NaN", "Infinity", "-Infinity", "1e999", r'"\ud83d"', r'"\u0000"'],
        pytest.param("9" * 4000, id="long"),
        pytest.param("[" * 100 + "]" * 100, id="deep"),
    ],
)
def test_an_odd_answer_that_python_can_send_is_wrong_and_no_error(server, socket, answer):
    run = unique()
    ask(socket, "reset", RESET | {"run": run})
    socket.send(message("step", submit("?")).replace('"?"', answer))
    reply = receive(socket)
    assert reply["type"] == "observation", reply
    assert (reply["data"]["reward"], reply["data"]["done"]) == (0, True)
    assert transcript(server, ended(server, run))["outcome"] == "wrong"


def test_silent_clients_hold_their_slots_only_until_the_idle_limit(start_server):
    server = start_server(DESKGYM_MAX_SESSIONS=2, DESKGYM_IDLE_S=3)
    silent, scripts = [RawSocket(server), RawSocket(server)], []
    for socket in silent:
        ask(socket, "reset", RESET | {"run": "silent"})
        reply = ask(socket, "step", python("import os; print(os.getpid())"))
        scripts.append(int(reply["data"]["observation"]["output"]))
    assert len(server.workspaces()) == 2
    with open_socket(server) as third:
        refusal = receive(third)["data"]
        third.send(STATE)
        assert close_code(third) == 1000
    assert (refusal["code"], refusal["active_sessions"], refusal["max_sessions"]) == (
        "CAPACITY_REACHED",
        2,
        2,
    )

    eventually(lambda: len(server.episodes(run="silent", outcome="abandoned")) == 2)
    eventually(lambda: not server.workspaces() and not any(map(is_running, scripts)))
    with server.client() as env:
        assert env.reset(**RESET).observation["ok"]
    for socket in silent:
        socket.tcp.close()


def test_the_stock_client_is_told_of_capacity_and_gets_in_once_another_leaves(start_server):
    server = start_server("--max-sessions", 1)
    with open_socket(server) as first:
        ask(first, "reset", RESET)
        with server.client() as env, pytest.raises(RuntimeError, match="CAPACITY_REACHED"):
            env.reset(**RESET)
        first.send(message("close"))
        close_code(first)
    with server.client() as env:
        assert env.reset(**RESET).observation["ok"]


def test_a_long_call_is_not_idleness_but_pings_alone_are(start_server):
    server = start_server("--idle-s", 1)
    with open_socket(server, ping_interval=0.1) as socket:
        ask(socket, "reset", RESET)
        assert ask(socket, "step", python("import time; time.sleep(1.3)"))["data"]["observation"]["ok"]
        assert ask(socket, "state")["data"]["step_count"] == 1
        assert close_code(socket) == 1001
        assert "idle" in socket.close_reason


def test_after_a_reconnection_the_right_answer_earns_an_error_and_no_reward(server):
    run = unique()
    with server.client() as env:
        env.reset(**RESET, run=run)
        env.disconnect()
        with pytest.raises(RuntimeError, match="reset"):
            env.step(show(TASK, 1)["reference"][0])
    row = ended(server, run)
    assert (row["outcome"], row["reward"]) == ("abandoned", None)


def drop_during_a_call(server):
    """Returns the episode's row, the call and the script's workspace."""
    run, call, socket = unique(), HeldCall(server), RawSocket(server)
    with socket.tcp:
        ask(socket, "reset", RESET | {"run": run})
        socket.send(message("step", call.action))
        workspace = call.wait_until_running().parent
    return ended(server, run), call, workspace


def test_a_connection_lost_during_a_call_abandons_the_episode_and_frees_its_workspace(server):
    row, _, workspace = drop_during_a_call(server)
    assert row["outcome"] == "abandoned"
    eventually(lambda: not workspace.exists())


def test_the_call_that_a_client_gave_up_waiting_for_is_in_the_transcript(server):
    row, call, _ = drop_during_a_call(server)
    assert [step["action"] for step in transcript(server, row)["steps"]] == [call.action]


@pytest.mark.parametrize("path", ["/ws", "/mcp", "/tools/ws"])
@pytest.mark.parametrize("origin", ["https://example.org", "null", "http://127.0.0.1:1"])
def test_a_page_of_another_origin_cannot_open_a_socket(server, path, origin):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(server, path, origin=origin)


def test_the_servers_own_pages_and_listed_origins_can(start_server):
    server = start_server(DESKGYM_ALLOWED_ORIGINS="https://a.example, https://b.example/")
    for origin in server.url, "https://a.example", "https://b.example":
        with open_socket(server, origin=origin) as socket:
            assert ask(socket, "state")["type"] == "state"
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(server, origin="https://a.example.org")


def test_an_episode_outlives_an_unanswered_ping(deaf_socket):
    assert deaf_socket.next_event().opcode == Opcode.PING
    assert ask(deaf_socket, "step", show(TASK, 1)["reference"][0])["data"]["reward"] == 1


def test_nesting_past_the_limit_is_refused_and_the_episode_can_still_be_ended(socket):
    ask(socket, "reset", RESET)
    socket.send(message("step", submit("?")).replace('"?"', "[" * 200 + "]" * 200))
    assert "nested too deep" in receive(socket)["data"]["observation"]["output"]
    socket.send(message("step", {"tool": "end_episode"}))
    reply = receive(socket)["data"]
    assert (reply["reward"], reply["done"]) == (0, True)


def test_the_server_hangs_up_after_the_closing_handshake(server):
    # A client's `close` waits for this. The pauses spread the tries over the server's clock ticks.
    for _ in range(12):
        with connect(server.ws_url, close_timeout=60) as socket:
            socket.send(message("close"))
            eventually(lambda: socket.state.name == "CLOSED")
        time.sleep(0.05)
