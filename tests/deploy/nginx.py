"""A real nginx that runs deploy/nginx.conf."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx
from harness import ROOT, eventually

NGINX = shutil.which("nginx") or ROOT / ".venv/nginx/usr/sbin/nginx"


@contextmanager
def nginx_before(replicas, hub, folder):
    """Gives its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    addresses = [address, *(server.url.removeprefix("http://") for server in (*replicas, hub))]
    site = (ROOT / "deploy/nginx.conf").read_text()
    assert set(re.findall(r"127\.0\.0\.1:(\d+)", site)) == {"8000", "8001", "8002", "8003"}
    site = re.sub(r"127\.0\.0\.1:800(\d)", lambda found: addresses[int(found[1])], site)
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {folders} {site} }}")

    def is_up():
        assert nginx.poll() is None
        with suppress(httpx.ConnectError):
            return httpx.get(f"http://{address}/health").is_success

    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            eventually(is_up)
            yield f"http://{address}"
        finally:
            nginx.kill()
