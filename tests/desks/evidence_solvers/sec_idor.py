"""Solves sec-idor-membership: writes the route anew, with the names and rules that the brief gives."""

import re

REPAIR = """\
import re

from flask import Flask, abort, jsonify, request, session

app = Flask(__name__)
USERS, RECORDS, MEMBERSHIPS = dict(), dict(), list()

{access}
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
    if record is None or record["tenant"] != USERS[user_id]["tenant"]:
        abort(404)
    status, fields = access(user_id, record_id)
    if status != 200:
        abort(status)
    return jsonify(fields)
"""

ACCESS = """\
def access(user_id, record_id):
    user, record = USERS[user_id], RECORDS[record_id]
    owns = record["owner"] == user_id
    rows = [row for row in MEMBERSHIPS if (row["user"], row["record"]) == (user_id, record_id)]
    whole = dict(record, id=record_id)
"""

# What a rule may say of when it applies, and the same as Python. All that it says must hold.
CONDITIONS = {
    r"if the record is archived": "record['archived']",
    r"unless the user owns": "not owns",
    r'an active row .* with the role ("\w+")': "any(r['active'] for r in rows if r['role'] == {})",
    r'with the role ("\w+"), active or not': "any(r['role'] == {} for r in rows)",
    r"""if the user's `team` is ("\w+")""": "user['team'] == {}",
    r"at least one row .* roles (.*)\.": "not any(r['active'] and r['role'] in [{}] for r in rows)",
    r"the last of .* roles (.*)\.": "not (rows and rows[-1]['active'] and rows[-1]['role'] in [{}])",
    r"the first of .* roles (.*)\.": "not (rows and rows[0]['active'] and rows[0]['role'] in [{}])",
}


def condition_of(rule):
    found = ((re.search(wording, rule), code) for wording, code in CONDITIONS.items())
    return " and ".join(code.format(*match.groups()) for match, code in found if match) or "True"


def fields_of(rule):
    always, _, for_owner = rule.partition(" if the user's")[0].partition("only if the user owns the record")
    always, for_owner = (re.findall(r"`(\w+)`", part) for part in (always, for_owner))
    return f"{{key: whole[key] for key in ({always + for_owner} if owns else {always})}}"


def access_function(brief):
    """Python for `access(user_id, record_id)`: the status and fields for a record of the user's tenant."""
    source, skipped_if = ACCESS, "False"
    for rule in re.findall(r"^\d\. (.*)", brief.partition("belongs to another tenant")[2], re.M):
        if rule.startswith("Skip the next rule"):
            skipped_if = condition_of(rule)
            continue
        fields = fields_of(rule) if rule.startswith("200") else "{}"
        source += (
            f"    if {condition_of(rule)} and not ({skipped_if}):\n        return {rule[:3]}, {fields}\n"
        )
        skipped_if = "False"
    return source


def solve(brief, files):
    route, parameter = re.search(r"`GET (/\S*)\?(\w+)=<record id>`", brief).groups()
    caller = re.search(r'The caller is `session\["(\w+)"\]`', brief)[1]
    access = access_function(brief)
    return {"app.py": REPAIR.format(route=route, parameter=parameter, caller=caller, access=access)}
