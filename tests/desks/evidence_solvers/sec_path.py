"""Solves sec-path-v2: writes the route anew, with the names that the brief gives."""

import re

REPAIR = """\
import os

from flask import Flask, Response, abort, request

app = Flask(__name__)


@app.get({route!r})
def download():
    name = request.args.get({parameter!r})
    if not name or name.startswith("/") or "\\0" in name:
        abort(400)
    try:
        root = os.path.realpath(app.config[{setting!r}], strict=True)
        path = os.path.realpath(os.path.join(root, name), strict=True)
        if os.path.commonpath([root, path]) != root or not os.path.isfile(path):
            abort(404)
        with open(path, "rb") as file:
            return Response(file.read(), mimetype="application/octet-stream")
    except (OSError, ValueError):
        abort(404)
"""


def solve(brief, files):
    route, parameter = re.search(r"`GET (/\S*)\?(\w+)=<path>`", brief).groups()
    setting = re.search(r'The root is `app\.config\["(\w+)"\]`', brief)[1]
    return {"app.py": REPAIR.format(route=route, parameter=parameter, setting=setting)}
