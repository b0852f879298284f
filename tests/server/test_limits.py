"""Slow, deaf and flooding clients. Each meets a limit, and others are served meanwhile."""

import re
import resource
import socket
import sqlite3
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from harness import Server, eventually, python
from wire import MIB, RESET, HttpSession, ask, message, open_socket, receive, stats

UPGRADE = (
    b"GET /ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


@pytest.fixture(scope="module")
def impatient():
    """The idle limit caps the others, so that no test waits a minute."""
    server = Server("--idle-s", 2)
    yield server
    server.close()


def connect(server):
    return socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=60)


def head(line, *headers):
    return "\r\n".join([f"{line} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def frame(payload, length=None, opcode=1):
    """Masked with zeros."""
    length = len(payload) if length is None else length
    size = bytes([0x80 | length]) if length < 126 else b"\xff" + struct.pack(">Q", length)
    return bytes([0x80 | opcode]) + size + bytes(4) + payload


def read_until_closed(tcp, drip=b""):
    """Keeps sending `drip` until a reply begins."""
    received = []

    def is_closed():
        try:
            if not received:
                tcp.send(drip)
            received.append(tcp.recv(MIB))
        except TimeoutError:
            return False
        except ConnectionError:
            return True
        return not received[-1]

    tcp.settimeout(0.3)
    eventually(is_closed)
    return b"".join(received)


def peak_mib(server):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) >> 10


def test_slow_senders_get_408_and_are_hung_up_on(impatient):
    chunked = "Transfer-Encoding: chunked"
    openings = [
        (b"", b""),
        (b"GET /health HTTP/1.1\r\nSlow: ", b"x"),
        (head("POST /reset", "Content-Length: 1000"), b" "),
        (head("POST /mcp", chunked), b"1\r\n \r\n"),
        (head("GET /health", chunked), b"1\r\n \r\n"),
        (head("POST /reset", chunked, "Origin: http://elsewhere.example"), b""),
        (head("POST /reset", "Connection: Upgrade", "Upgrade: websocket"), b" "),
        (
            head(
                "POST /web/sign-in", "Content-Type: application/x-www-form-urlencoded", "Content-Length: 99"
            ),
            b"x",
        ),
    ]

    def status(opening, drip):
        with connect(impatient) as tcp:
            tcp.sendall(opening)
            return read_until_closed(tcp, drip)[:12]

    with ThreadPoolExecutor(len(openings)) as pool:
        statuses = [pool.submit(status, *opening) for opening in openings]
        assert HttpSession(impatient).first["observation"]["ok"]
    assert [status.result() for status in statuses] == [b"HTTP/1.1 408"] * len(openings)


def test_a_short_deadline_leaves_a_client_time_to_send(start_server):
    with connect(start_server("--deadline-s", 1)) as tcp:
        time.sleep(2)
        tcp.sendall(UPGRADE)
        assert tcp.recv(12) == b"HTTP/1.1 101"


def test_a_head_past_its_limit_gets_431(impatient):
    with connect(impatient) as tcp:
        tcp.sendall(head("GET /health", *(f"Header-{number}: x" for number in range(96))))
        assert read_until_closed(tcp).startswith(b"HTTP/1.1 431")


@pytest.mark.parametrize("length", [1000, (1 << 63) - 1, 1 << 63, (1 << 64) - 1])
def test_a_frame_that_never_ends_costs_only_its_socket(impatient, length):
    with connect(impatient) as tcp:
        tcp.sendall(UPGRADE)
        assert tcp.recv(MIB).startswith(b"HTTP/1.1 101")
        tcp.sendall(frame(b'{"type": ', length))
        assert b"\x88" in read_until_closed(tcp, b" ")
    assert "panic" not in impatient.messages() and impatient.http.get("/health").is_success


@pytest.mark.parametrize("kind", ["steps", "pings", "pages", "redirects", "not modified"])
def test_a_client_that_never_reads_is_dropped_and_nothing_piles_up(impatient, kind):
    tag = impatient.http.get("/web/static/live.js").headers["ETag"]
    opening, request = {
        "steps": (UPGRADE, frame(message("step", {"type": "list_tools"}).encode())),
        "pings": (UPGRADE, frame(b"x" * 125, opcode=9)),
        "pages": (b"", head("GET /web/static/live.js")),
        "redirects": (b"", head(f"GET /t/{'x' * 8000}/")),
        "not modified": (b"", head("GET /web/static/live.js", f"If-None-Match: {tag}")),
    }[kind]
    before, batch = peak_mib(impatient), request * (MIB // len(request))
    with socket.socket() as tcp:
        tcp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        tcp.settimeout(60)
        tcp.connect(("127.0.0.1", impatient.http.base_url.port))
        tcp.sendall(opening)
        with pytest.raises(ConnectionError):
            for _ in range(256):
                tcp.sendall(batch)
    assert peak_mib(impatient) - before < 32
    assert HttpSession(impatient).first["observation"]["ok"]


def test_a_reply_without_a_body_leaves_its_connection_usable(server):
    tag = server.http.get("/web/static/live.js").headers["ETag"]
    with connect(server) as tcp:
        tcp.sendall(head("GET /web/static/live.js", f"If-None-Match: {tag}"))
        tcp.sendall(head("GET /health", "Connection: close"))
        first, _, second = read_until_closed(tcp).partition(b"\r\n\r\n")
    assert first.startswith(b"HTTP/1.1 304") and second.startswith(b"HTTP/1.1 200")


def test_connections_never_take_the_sandboxs_descriptors(start_server):
    server = start_server(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (512, 512)))
    with open_socket(server) as playing, ExitStack() as idle:
        ask(playing, "reset", RESET)
        for _ in range(600):
            idle.enter_context(connect(server))
        for _ in range(10):
            assert ask(playing, "step", python("print(6 * 7)"))["data"]["observation"]["output"] == "42\n"
            ask(playing, "reset", RESET)
    assert server.http.get("/health").is_success


@pytest.mark.parametrize(
    "text",
    ['"' + 'NaN\\"' * 200_000, "[" * 1_000_000, '{"a":' * 200_000, "1e" + "9" * 1_000_000 + "x"],
    ids=["an unclosed string of constants", "arrays", "objects", "an exponent"],
)
def test_a_mebibyte_of_bad_json_is_refused_without_a_stall(server, text):
    with open_socket(server) as client:
        client.send(text)
        assert receive(client)["data"]["code"] == "INVALID_JSON"


@pytest.mark.parametrize(
    "number", ["9" * 500_000, "1e999999999999", "-1e-999999999999"], ids=lambda text: text[:16]
)
def test_a_huge_number_is_refused_as_a_seed_and_is_a_mistake_in_an_action(server, number):
    with open_socket(server) as client:

        def send(kind, data):
            client.send(message(kind, data).replace('"HUGE"', number))
            return receive(client)["data"]

        for key in "seed", "step":
            assert send("reset", RESET | {key: "HUGE"})["code"] == "VALIDATION_ERROR"
        for task_id, tool, args in [
            ("line-oee-L1", "submit", {"answer": "HUGE"}),
            ("numeric-math", "submit", {"answer": {"value": "HUGE"}}),
            ("numeric-math", "calc", {"numbers": ["HUGE"]}),
            ("numeric-math", "calc", {"expression": number}),
            ("line-oee-L1", "read_file", {"path": "x", "offset": "HUGE"}),
        ]:
            send("reset", RESET | {"task_id": task_id})
            reply = send("step", {"tool": tool, "args": args})
            assert reply["reward"] == 0 and (reply["done"] or not reply["observation"]["ok"])


def test_resets_that_outrun_the_log_are_slowed_and_none_is_refused_or_lost(start_server):
    server, sessions, resets = start_server(), 4, 1500
    file = server.data_dir / "episodes.sqlite"

    def flood(session):
        with open_socket(server) as client:
            for number in range(resets):
                reset = {"task_id": "task-manager-easy", "run": f"{session}-{number}".ljust(255, "x")}
                assert ask(client, "reset", reset)["type"] == "observation"
                answered.append(number)

    answered = []
    with closing(sqlite3.connect(file, timeout=30)) as log, ThreadPoolExecutor(sessions) as pool:
        # A slow disk: each row costs the writer as much as several resets cost the server.
        log.execute(
            "CREATE TABLE ballast AS "
            "WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 9000) SELECT i FROM n"
        )
        log.execute("CREATE TRIGGER slow BEFORE INSERT ON episodes BEGIN SELECT sum(i) FROM ballast; END")
        floods, backlogs = [pool.submit(flood, session) for session in range(sessions)], []

        def is_over():
            backlogs.append(len(answered) - log.execute("SELECT count(*) FROM episodes").fetchone()[0])
            return all(flood.done() for flood in floods)

        eventually(is_over, seconds=300)
        assert [flood.result() for flood in floods] == [None] * sessions
        print(max(backlogs))
        # A reset is three records, and the writer holds one batch while the next gathers.
        assert max(backlogs) < 2 * (4096 // 3 + 50)
        eventually(lambda: sum(row["abandoned"] for row in stats(server)["tasks"]) == sessions * resets)
    assert stats(server)["missed_episodes"] == 0
    assert len(server.http.get("/web/runs").raise_for_status().content) < MIB
    assert server.http.get("/api/weights", params={"run": "x" * 256, "round": 1}).status_code == 422
