"""Prime's `vf-eval` plays the server, with a scripted endpoint for a model."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from harness import ROOT, show, submit

SCRIPTS = {
    "line-oee-L1": [{"tool": "list_files", "args": {}}, submit(-1)],
    "sci_units-L1": show("sci_units-L1", 1)["reference"],
}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = [message["content"] for message in request["messages"] if message["role"] == "user"]
        action = SCRIPTS[json.loads(asked[0])["observation"]["task_id"]][len(asked) - 1]
        message = {"role": "assistant", "content": json.dumps(action)}
        reply = {"id": "1", "created": 1, "model": request["model"], "object": "chat.completion"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        choice = {"index": 0, "finish_reason": "stop"}
        self.send_response(200)
        if request.get("stream"):
            chunk = reply | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
            kind, body = (
                "text/event-stream",
                f"data: {json.dumps(chunk | {'usage': usage})}\n\ndata: [DONE]\n\n",
            )
        else:
            kind = "application/json"
            body = json.dumps(reply | {"choices": [choice | {"message": message}], "usage": usage})
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}"
        listener.shutdown()


def test_the_documented_configuration_gets_the_servers_rewards(server, endpoint, tmp_path):
    config = (ROOT / "examples/vf_eval.toml").read_text()
    config = config.replace("http://127.0.0.1:8000", server.url).replace("http://127.0.0.1:8001", endpoint)
    (tmp_path / "eval.toml").write_text(config)
    programs = Path(sys.executable).parent
    environment = os.environ | {"MODEL_API_KEY": "none", "PATH": f"{programs}:{os.environ['PATH']}"}
    command = [programs / "vf-eval", "@", "eval.toml", "--no-push", "--no-rich"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)

    (traces,) = tmp_path.glob("outputs/*/traces.jsonl")
    episodes = [json.loads(line) for line in traces.read_text().splitlines()]
    rewards = [
        trace["rewards"]["openenv_reward"]["score"] for episode in episodes for trace in episode["traces"]
    ]
    assert sorted(rewards) == [0, 0, 1, 1]
    logged = sorted((row["task_id"], row["outcome"]) for row in server.episodes(run="vf-eval"))
    assert logged == [("line-oee-L1", "wrong")] * 2 + [("sci_units-L1", "solved")] * 2
