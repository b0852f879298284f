"""The queries of docs/scaling.md, on a real Prometheus that scrapes two replicas.

Needs `prometheus` and `promtool` on the PATH.
"""

import json
import re
import socket
import subprocess
from contextlib import suppress

import httpx
from harness import ROOT, eventually, show, submit
from wire import RESET, TASK, HttpSession

SOLVE_RATE, LATENCY = re.findall(r"```promql\n(.*?)```", (ROOT / "docs/scaling.md").read_text(), re.DOTALL)


def test_the_solve_rate_is_summed_over_the_replicas(start_server, tmp_path):
    one, other = start_server(), start_server()
    subprocess.run(["promtool", "check", "metrics"], input=one.http.get("/metrics").content, check=True)
    targets = [server.url.removeprefix("http://") for server in (one, other)]
    job = {"job_name": "deskgym", "scrape_interval": "1s", "static_configs": [{"targets": targets}]}
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"

    def query(text):
        with suppress(httpx.ConnectError, httpx.HTTPStatusError):
            reply = httpx.get(f"http://{address}/api/v1/query", params={"query": text}).raise_for_status()
            return [(row["metric"], float(row["value"][1])) for row in reply.json()["data"]["result"]]

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen(["prometheus", *flags], cwd=tmp_path) as prometheus:
        try:
            eventually(lambda: query("sum(up)") == [({}, 2)], seconds=60)
            right = show(TASK, 1)["reference"][-1]
            for server, action in (one, right), (one, right), (one, right), (other, submit("none")):
                HttpSession(server).step(action)
            HttpSession(other).post("/reset", RESET)
            eventually(lambda: query("sum(deskgym_episodes_total)") == [({}, 5)])
            # Each replica's first samples are extrapolated by a different share, which fades.
            eventually(lambda: query("min(count_over_time(up[10m])) > 20"), seconds=60)
            ((labels, rate),) = query(SOLVE_RATE)
            assert labels["task_id"] == TASK and abs(rate - 0.75) < 0.02
            assert 0 < {labels["desk"]: seconds for labels, seconds in query(LATENCY)}["shift"] < 60
        finally:
            prometheus.terminate()
