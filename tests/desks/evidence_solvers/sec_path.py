"""Solves sec-path-v2: writes the route anew, with the names and rules that the brief gives."""

import re

REPAIR = """\
import os

from flask import Flask, Response, abort, request

app = Flask(__name__)

{refusal}

@app.get({route!r})
def download():
    name = request.args.get({parameter!r})
    if not name or name.startswith("/") or "\\0" in name:
        abort(400)
    try:
        root = os.path.realpath(app.config[{setting!r}], strict=True)
        path = os.path.realpath(os.path.join(root, name), strict=True)
        if os.path.commonpath([root, path]) != root:
            abort({outside})
        if not os.path.isfile(path):
            abort(404)
        if status := refusal(root, path):
            abort(status)
        with open(path, "rb") as file:
            return Response(file.read(), mimetype="application/octet-stream")
    except (OSError, ValueError):
        abort(404)
"""

# What a rule says after its status, and the same as Python.
CONDITIONS = {
    r"the target's own name starts with a dot": "parts[-1][0] == '.'",
    r"the name of the target, or of any folder .*, starts with a dot": "any(p[0] == '.' for p in parts)",
    r"the target's own name ends with `(\S+)`": "parts[-1].endswith({!r})",
    r"the target's own name ends with `(\S+)`, in any letter case": "parts[-1].casefold().endswith({!r})",
    r"the target's own name holds `(\S+)` anywhere": "{!r} in parts[-1]",
    r".* under the folder `(\w+)` that lies directly in the root": "parts[:-1][:1] == [{!r}]",
    r"any folder between the root and the target is named `(\w+)`": "{!r} in parts[:-1]",
    r".* directly in the root .* `(\w+)`, in any letter case": "parts[1:] and parts[0].lower() == {!r}",
    r"the target has more than (\d+) bytes": "size > {}",
    r"the target has (\d+) bytes or more": "size >= {}",
}


def outside_status(brief):
    return re.search(r"(\d+) if the target is outside the resolved root", brief)[1]


def refusal_function(brief):
    """Python for `refusal(root, path)`: the status that keeps back a regular file in the root, or None."""
    lines = [
        "def refusal(root, path):",
        "    import os",
        "    parts, size = os.path.relpath(path, root).split('/'), os.stat(path).st_size",
    ]
    for status, rule in re.findall(r"^\d\. (\d+) if (.*)\.$", brief.partition("is no regular file")[2], re.M):
        (condition,) = [
            code.format(*found.groups())
            for wording, code in CONDITIONS.items()
            if (found := re.fullmatch(wording, rule))
        ]
        lines += [f"    if {condition}:", f"        return {status}"]
    return "\n".join(lines) + "\n"


def solve(brief, files):
    route, parameter = re.search(r"`GET (/\S*)\?(\w+)=<path>`", brief).groups()
    setting = re.search(r'The root is `app\.config\["(\w+)"\]`', brief)[1]
    rules = {"outside": outside_status(brief), "refusal": refusal_function(brief)}
    return {"app.py": REPAIR.format(route=route, parameter=parameter, setting=setting, **rules)}
