"""Sends the requests in requests.json to app.py, and prints the responses as a last line of JSON.

The submission shares this process, so nothing here knows an expected response or reaches a verdict.
"""

import io
import json
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import quote

from flask import Flask, got_request_exception

# Stands for the fixtures' folder, whose name the server draws only when it runs this.
FOLDER_MARK = "{folder}"
FOLDER = os.getcwd()
CRASHED = {"status": 500, "headers": "", "body": ""}
MAX_ERROR_CHARS = 200


def described(error: BaseException) -> str:
    """The exception and its line in app.py. Its text is the submission's own code, which may raise too."""
    try:
        place, step = "", error.__traceback__
        while step:
            if step.tb_frame.f_code.co_filename == f"{FOLDER}/app.py":
                place = f" (line {step.tb_lineno})"
            step = step.tb_next
        text = f"{type(error).__name__}: {error}"[:MAX_ERROR_CHARS]
        return text.encode("ascii", "replace").decode() + place
    except BaseException:
        return "an exception"


def with_int_keys(store: object) -> object:
    return {int(key): row for key, row in store.items()} if isinstance(store, dict) else store


def send(app: Flask, request: dict[str, Any]) -> dict[str, object]:
    client = app.test_client()
    if request["session"]:
        with client.session_transaction() as session:
            session.update(request["session"])
    query = request["query"].replace(FOLDER_MARK, quote(FOLDER))
    response = client.get(request["route"], query_string=query, headers=request["headers"], buffered=True)
    return {
        "status": response.status_code,
        "headers": f"{response.status}\n{response.headers}",
        "body": response.get_data().decode("latin-1"),
    }


def exchange(module: ModuleType, app: Flask, request: dict[str, Any]) -> dict[str, object]:
    stores = {name: with_int_keys(store) for name, store in request["stores"].items()}
    vars(module).update(stores)
    app.config.update({key: text.replace(FOLDER_MARK, FOLDER) for key, text in request["config"].items()})
    errors: list[str] = []

    def note(_: Flask, exception: BaseException, **__: object) -> None:
        errors.append(described(exception))

    try:
        with got_request_exception.connected_to(note):
            response = send(app, request)
    except BaseException as error:
        note(app, error)
        # In debug mode, Flask raises what it would otherwise answer with 500.
        response = CRASHED
    return response | {"stores": stores, "error": errors[0] if errors else None}


def report(path: Path, requests: list[dict[str, Any]]) -> object:
    module = sys.modules["app"] = ModuleType("app")
    module.__file__ = str(path)
    try:
        exec(compile(path.read_text(encoding="utf-8"), path, "exec"), vars(module))
    except BaseException as error:
        return {"load_failed": described(error)}
    app = vars(module).get("app")
    if not isinstance(app, Flask):
        return "no_app"
    return {"responses": [exchange(module, app, request) for request in requests]}


def main() -> None:
    requests = json.loads(Path("requests.json").read_bytes())
    with os.fdopen(os.dup(1), "w", encoding="ascii") as channel:
        # Logging must not use up the output limit, and /dev/null cannot be opened for writing here.
        sys.stdout = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", errors="backslashreplace")
        sys.stderr = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", errors="backslashreplace")
        channel.write("\n" + json.dumps(report(Path(FOLDER, "app.py"), requests)))
    # The submission's exit handlers could print after the report.
    os._exit(0)


main()
