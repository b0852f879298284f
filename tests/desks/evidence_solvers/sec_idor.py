"""Solves sec-idor-membership: writes the route anew, with the names and roles that the brief gives."""

import re

REPAIR = """\
import re

from flask import Flask, abort, jsonify, request, session

app = Flask(__name__)
USERS, RECORDS, MEMBERSHIPS = dict(), dict(), list()


@app.get({route!r})
def show_record():
    user_id = session.get({caller!r})
    if type(user_id) is not int or user_id not in USERS or not USERS[user_id]["enabled"]:
        abort(401)
    given = request.args.getlist({parameter!r})
    if len(given) != 1 or not re.fullmatch("[0-9]+", given[0]) or int(given[0]) == 0:
        abort(400)
    record_id = int(given[0])
    record = RECORDS.get(record_id)
    if record is None or record["tenant"] != USERS[user_id]["tenant"] or record["archived"]:
        abort(404)
    is_member = any(
        row["user"] == user_id and row["record"] == record_id and row["active"] and row["role"] in {roles!r}
        for row in MEMBERSHIPS
    )
    if record["owner"] != user_id and not is_member:
        abort(403)
    return jsonify(id=record_id, title=record["title"], body=record["body"])
"""


def solve(brief, files):
    route, parameter = re.search(r"`GET (/\S*)\?(\w+)=<record id>`", brief).groups()
    caller = re.search(r'The caller is `session\["(\w+)"\]`', brief)[1]
    roles = re.findall(r'"([^"]+)"', re.search(r"one of the roles (.+)", brief)[1])
    return {"app.py": REPAIR.format(route=route, parameter=parameter, caller=caller, roles=roles)}
