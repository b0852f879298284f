"""The profile that grades a web application: a script, with Flask loaded."""

import importlib

import script

REHEARSAL = """
import flask
app = flask.Flask("rehearsal", root_path="/")
app.secret_key = "rehearsal"
app.get("/")(lambda: flask.jsonify(dict(flask.session)))
app.test_client().get("/?a=b")
"""

prepare, enter, run = script.prepare, script.enter, script.run


def warm_up() -> None:
    script.warm_up()
    # Left to itself, it would fail on a table of the host's that it may not read.
    mimetypes = importlib.import_module("mimetypes")
    mimetypes.knownfiles.clear()
    mimetypes.init()
    # Flask imports much of itself only at the first request.
    exec(REHEARSAL, {})
