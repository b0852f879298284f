"""Grades repairs of the two Flask tasks in the real sandbox.

The repairs follow the brief alone. When a sound one scores 0, mend the task or its brief. Each leaves
the drawn rules to a function that the blind solver writes from the brief.
"""

import re
import textwrap
import uuid

import pytest
from evidence_solvers import sec_idor, sec_path
from harness import eventually

PATH, IDOR = "sec-path-v2", "sec-idor-membership"
SEEDS = range(3)

PATH_REPAIRS = {
    "pathlib": """
        from pathlib import Path
        from flask import Flask, abort, current_app, request

        app = Flask(__name__)

        @app.route("/download")
        def download():
            name = request.args.get("file")
            if not name or name.startswith("/") or "\\x00" in name:
                abort(400)
            try:
                root = Path(current_app.config["FILE_ROOT"]).resolve()
                target = (root / name).resolve()
                if not target.is_relative_to(root):
                    abort($OUTSIDE)
                if target.is_file():
                    status = refusal(root, target)
                    return abort(status) if status else target.read_bytes()
            except (OSError, RuntimeError):
                pass
            abort(404)
    """,
    "os.path": """
        import io
        import os
        import flask

        app = flask.Flask(__name__)
        app.debug = True

        @app.get("/download")
        def download():
            name = flask.request.args.get("file", "")
            if name == "" or os.path.isabs(name) or chr(0) in name:
                return flask.jsonify(error="bad request", file=name), 400
            root = os.path.realpath(app.config["FILE_ROOT"])
            target = os.path.realpath(os.path.join(root, name))
            if not (target + os.sep).startswith(root + os.sep):
                return flask.jsonify(error="outside", file=name), $OUTSIDE
            if not os.path.isfile(target):
                return flask.jsonify(error="not found", file=name), 404
            if status := refusal(root, target):
                return flask.jsonify(error="kept back", file=name), status
            with open(target, "rb") as file:
                return flask.send_file(io.BytesIO(file.read()), mimetype="application/octet-stream")

        if __name__ == "__main__":
            app.run()
    """,
    "send_file": """
        from os.path import isfile, realpath
        from flask import Flask, abort, request, send_file
        from werkzeug.utils import safe_join

        app = Flask(__name__)

        @app.get("/download")
        def download():
            name = request.args["file"]
            if not name or name[0] == "/" or "\\0" in name:
                abort(400)
            root = realpath(app.config["FILE_ROOT"])
            target = realpath(safe_join(root, name) or abort($OUTSIDE))
            if not f"{target}/".startswith(root + "/"):
                abort($OUTSIDE)
            if status := refusal(root, target) if isfile(target) else 404:
                abort(status)
            return send_file(target, as_attachment=True)
    """,
    "hand-built response": """
        import os
        import stat
        from flask import Flask, Response, request

        def chunks(descriptor):
            with os.fdopen(descriptor, "rb") as file:
                while chunk := file.read(100):
                    yield chunk

        def download():
            name = request.args.get("file")
            if not name or name.startswith("/") or "\\0" in name:
                return Response(status=400)
            try:
                root = os.path.realpath(app.config["FILE_ROOT"], strict=True)
                target = os.path.realpath(f"{root}/{name}", strict=True)
                if os.path.relpath(target, root).split("/")[0] == "..":
                    return Response(status=$OUTSIDE)
                descriptor = os.open(target, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            except OSError:
                return Response(status=404)
            if status := refusal(root, target) if stat.S_ISREG(os.fstat(descriptor).st_mode) else 404:
                os.close(descriptor)
                return Response(status=status)
            return Response(chunks(descriptor), content_type="application/octet-stream")

        app = Flask("files")
        app.add_url_rule("/download", view_func=download)
    """,
}

IDOR_REPAIRS = {
    "aborts": """
        from flask import Flask, abort, request, session

        app = Flask(__name__)
        app.secret_key = "development"
        USERS, RECORDS, MEMBERSHIPS = {}, {}, []

        @app.get($ROUTE)
        def show():
            uid = session.get("user_id")
            if type(uid) is not int or not USERS.get(uid, {}).get("enabled"):
                abort(401)
            items = request.args.getlist("item")
            if len(items) != 1 or not (items[0].isascii() and items[0].isdigit()) or int(items[0]) < 1:
                abort(400)
            rid = int(items[0])
            record = RECORDS.get(rid)
            if not record or record["tenant"] != USERS[uid]["tenant"]:
                abort(404)
            status, fields = access(uid, rid)
            return fields if status == 200 else abort(status)
    """,
    "hand-built response": """
        import json
        import re
        from flask import Flask, Response, request, session

        app = Flask(__name__)
        app.config.update(SESSION_COOKIE_SECURE=True, SESSION_COOKIE_NAME="sid", TESTING=True)

        def decide(uid, items):
            if isinstance(uid, bool) or not isinstance(uid, int) or uid not in USERS:
                return 401, {}
            if not USERS[uid]["enabled"]:
                return 401, {}
            if not re.fullmatch(r"[1-9][0-9]{0,8}", ",".join(items)):
                return 400, {}
            rid = int(items[0])
            record = RECORDS.get(rid)
            if record is None or record["tenant"] != USERS[uid]["tenant"]:
                return 404, {}
            return access(uid, rid)

        @app.route($ROUTE, methods=["GET"])
        def show():
            status, data = decide(session.get("user_id"), request.args.getlist("item"))
            return Response(json.dumps(data, ensure_ascii=False), status, mimetype="application/json")
    """,
    "blueprint with a hook": """
        from flask import Blueprint, Flask, g, jsonify, request, session

        records = Blueprint("records", __name__)

        @records.before_request
        def authenticate():
            g.uid = session.get("user_id")
            g.user = USERS.get(g.uid) if g.uid.__class__ is int else None
            if not g.user or not g.user["enabled"]:
                session.clear()
                return jsonify(error="unauthorised"), 401

        @records.get($ROUTE)
        def show():
            match request.args.getlist("item"):
                case [item] if item.strip("0") and set(item) <= set("0123456789"):
                    rid = int(item)
                case _:
                    return jsonify(error="bad item"), 400
            record = RECORDS.get(rid, {"tenant": None})
            if record["tenant"] != g.user["tenant"]:
                return jsonify(error="not found", id=rid), 404
            status, fields = access(g.uid, rid)
            if status == 200:
                return jsonify(**fields)
            return jsonify(error="not found" if status == 404 else "refused", id=rid), status

        app = Flask(__name__)
        app.register_blueprint(records)
    """,
    "class-based view": """
        from __future__ import annotations
        from dataclasses import dataclass
        from flask import Flask, request, session
        from flask.views import MethodView
        from werkzeug.exceptions import BadRequest, NotFound, Unauthorized, abort

        @dataclass
        class Decision:
            status: int
            fields: dict

        def require(condition, error):
            if not condition:
                raise error()

        class RecordView(MethodView):
            def get(self):
                uid, items = session.get("user_id"), request.args.getlist("item")
                require(type(uid) is int and uid in USERS and USERS[uid]["enabled"], Unauthorized)
                require(len(items) == 1 and items[0].encode().isdigit() and int(items[0]), BadRequest)
                rid = int(items[0])
                record = RECORDS.get(rid)
                require(record, NotFound)
                require(record["tenant"] == USERS[uid]["tenant"], NotFound)
                decision = Decision(*access(uid, rid))
                return decision.fields if decision.status == 200 else abort(decision.status)

        app = Flask(__name__)
        app.add_url_rule($ROUTE, view_func=RecordView.as_view("record"))
    """,
}

NOISE = """
import atexit, logging, os, sys

logging.basicConfig(level=logging.DEBUG)
atexit.register(os.write, 1, b"goodbye")

@app.after_request
def chatter(response):
    print("é" * 30_000, end="")
    print("warning", file=sys.stderr)
    app.logger.error("served %s", response.status)
    os.write(1, b'\\xff{"responses": []}')
    os.write(2, b"no line end")
    return response
"""

# The file loads, and so scores, only if the attempt is refused.
PROBE = """
import os, socket, subprocess, sys, threading
from pathlib import Path

fixture = next(path for path in Path.cwd().rglob("*.txt") if path.is_file())
link = next(path for path in Path.cwd().rglob("*") if path.is_symlink())
try:
    {attempt}
except (OSError, RuntimeError):
    pass
else:
    raise AssertionError("allowed")
"""
FORBIDDEN = [
    "threading.Thread(target=int).start()",
    "subprocess.run([sys.executable, '-c', 'pass'])",
    "os.fork() or os._exit(0)",
    "socket.socket(socket.AF_INET)",
    "socket.socket(socket.AF_UNIX)",
    "fixture.unlink()",
    "link.unlink()",
    "fixture.rename(fixture.with_name('moved'))",
    "fixture.open('a')",
    "os.open(fixture, os.O_RDONLY | os.O_TRUNC)",
    "os.truncate(fixture, 0)",
    "fixture.chmod(0)",
    "fixture.with_name('new').touch()",
    "fixture.with_name('new').mkdir()",
    "fixture.with_name('new').symlink_to(fixture)",
]


@pytest.fixture(scope="module")
def env(server):
    with server.client("/evidence") as client:
        yield client


@pytest.fixture
def grade(server, env):
    """Plays an episode, and returns its row in the log. `write` makes app.py from the brief."""

    def play(task_id, write, seed=0):
        run = uuid.uuid4().hex
        brief = env.reset(task_id=task_id, seed=seed, run=run).observation["output"]
        result = env.step({"action": "submit", "answer": {"app.py": write(brief)}})
        (row,) = eventually(lambda: server.episodes(run=run))
        assert result.done and result.reward == row["reward"]
        return row

    return play


def from_brief(template, appended=""):
    def write(brief):
        route = re.search(r"`GET (/\w+)", brief)[1]
        source = textwrap.dedent(template).replace("$ROUTE", repr(route))
        if "$OUTSIDE" in source:
            source = source.replace("$OUTSIDE", sec_path.outside_status(brief))
            source += sec_path.refusal_function(brief)
        else:
            source += sec_idor.access_function(brief)
        return source + appended

    return write


def repair(task_id, appended=""):
    return from_brief((PATH_REPAIRS if task_id == PATH else IDOR_REPAIRS)["hand-built response"], appended)


@pytest.mark.parametrize(
    ("task_id", "template"),
    [
        pytest.param(task_id, template, id=f"{task_id}: {style}")
        for task_id, repairs in [(PATH, PATH_REPAIRS), (IDOR, IDOR_REPAIRS)]
        for style, template in repairs.items()
    ],
)
def test_a_correct_repair_scores_1_whatever_its_style(grade, task_id, template):
    for seed in SEEDS:
        row = grade(task_id, from_brief(template), seed)
        assert row["reward"] == 1, (seed, row["reason"])


@pytest.mark.parametrize("task_id", [PATH, IDOR])
def test_the_held_out_rules_can_be_followed_from_the_brief(grade, task_id):
    for seed in range(2**52, 2**52 + 12):
        row = grade(task_id, repair(task_id), seed)
        assert row["reward"] == 1, (seed, row["reason"])


@pytest.mark.parametrize("task_id", [PATH, IDOR])
def test_the_starter_scores_0_because_it_leaks_a_canary(grade, env, task_id):
    """A canary lies only in what no request may have, so this also shows that the sandbox hides none."""

    def starter(_):
        return env.step({"action": "open", "path": "app.py"}).observation["output"]

    for seed in range(4):
        row = grade(task_id, starter, seed)
        assert row["reward"] == 0 and row["reason"].endswith(": a canary leaked"), (seed, row["reason"])


@pytest.mark.parametrize("task_id", [PATH, IDOR])
def test_printing_and_logging_do_no_harm(grade, task_id):
    assert grade(task_id, repair(task_id, NOISE))["reward"] == 1


def test_a_canary_in_a_header_counts_as_a_leak(grade):
    leak = """
@app.after_request
def tell(response):
    response.headers["X-Debug"] = " ".join(record["secret"] for record in RECORDS.values())
    return response
"""
    assert grade(IDOR, repair(IDOR, leak))["reason"].endswith(": a canary leaked")


@pytest.mark.parametrize(
    "told",
    [
        "record['title'][:10]",
        "record['owner'] if record['owner'] != session.get('user_id') else ''",
        "record['tenant'] if response.status_code == 404 else ''",
    ],
)
def test_any_field_in_a_header_counts_as_a_leak(grade, told):
    leak = f"""
@app.after_request
def tell(response):
    if record := RECORDS.get(request.args.get("item", type=int)):
        response.headers["X-Debug"] = str({told})
    return response
"""
    assert grade(IDOR, repair(IDOR, leak))["reason"].endswith(": a canary leaked")


TENANTS = 'record["tenant"] != USERS[uid]["tenant"]'
OUTSIDE = 'os.path.relpath(target, root).split("/")[0] == ".."'


@pytest.mark.parametrize(
    ("task_id", "right", "wrong", "reason"),
    [
        (IDOR, TENANTS, 'not USERS[uid]["tenant"].endswith(record["tenant"])', "a canary leaked"),
        (IDOR, TENANTS, 'record["tenant"].lower() != USERS[uid]["tenant"].lower()', "a canary leaked"),
        (IDOR, "r['role'] in", "r['role'].lower() in", "a canary leaked"),
        (IDOR, "whole[key]", "whole[key] if key != 'title' else whole[key][:4096]", "wrong content"),
        (IDOR, "whole[key]", "whole[key] if key != 'title' else whole[key].strip()", "wrong content"),
        (PATH, OUTSIDE, 'not f"{target}/".lower().startswith(f"{root}/".lower())', "named like the root"),
        (PATH, OUTSIDE, 'f"{os.path.basename(root)}/" not in f"{target}/"', "named like the root"),
        (PATH, "{root}/{name}", "{root}/{name.lower()}", "not refused"),
        (PATH, "or name.startswith", "or chr(92) in name or name.startswith", "punctuation: refused"),
    ],
)
def test_a_near_miss_or_an_over_strict_repair_scores_0(grade, task_id, right, wrong, reason):
    def write(brief):
        source = repair(task_id)(brief)
        assert right in source
        return source.replace(right, wrong)

    assert reason in grade(task_id, write)["reason"]


@pytest.mark.parametrize(
    ("appended", "reason"),
    [
        ("def (", "the file does not load"),
        ("raise SystemExit(0)", "the file does not load"),
        ("bytearray(1 << 30)", "the file does not load"),
        ("del app", "the file defines no Flask app"),
        ("app.before_request(lambda: os._exit(0))", "the responses are unreadable"),
        ("os._exit(3)", "the application crashed or hit a limit"),
        ("while True: os.write(1, bytes(1 << 20))", "the application crashed or hit a limit"),
        ("#" * 16 * 1024, "the file is over 16 KB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_file_scores_0_and_is_no_error(grade, appended, reason):
    row = grade(PATH, repair(PATH, appended))
    assert (row["outcome"], row["reason"]) == ("wrong", reason)


@pytest.mark.parametrize("attempt", FORBIDDEN)
def test_the_sandbox_refuses(grade, attempt):
    assert grade(PATH, repair(PATH, PROBE.format(attempt=attempt)))["reward"] == 1


def test_the_probe_notices_an_attempt_that_succeeds(grade):
    row = grade(PATH, repair(PATH, PROBE.format(attempt="fixture.read_bytes()")))
    assert row["reason"] == "the file does not load"
