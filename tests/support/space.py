"""A server as a Hugging Face Space shows it: behind TLS, in a sandboxed frame of another site."""

import contextlib
import http.client
import ssl
import subprocess
from urllib.parse import urlsplit

from loopback import Handler, Loopback

# Two sites, which only the browsers of `tabs.py` resolve, and to loopback.
HUB, SPACE = "hub.test", "space.test"
SANDBOX = (
    "allow-downloads allow-forms allow-modals allow-pointer-lock allow-popups allow-popups-to-escape-sandbox "
    "allow-same-origin allow-scripts allow-storage-access-by-user-activation"
)
HOP_HEADERS = {"connection", "content-length", "transfer-encoding", "server", "date"}


def make_certificate(folder):
    """Returns a file with a self-signed certificate for both sites, and its key."""
    file = folder / "sites.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={SPACE}", "-addext", f"subjectAltName=DNS:{HUB},DNS:{SPACE}"]
    command += ["-addext", "basicConstraints=CA:FALSE", "-keyout", "-", "-out", "-"]
    file.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return file


class Relay(Handler):
    """Unlike `Handler`, it can send one header twice, as a reply may set several cookies."""

    def relay(self):
        self.content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content, *headers = self.server.reply_to(self)
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", str(len(content)))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = relay


class Space(Loopback):
    """Serves the hub's page at `hub_url`, and proxies `space_url` to the server."""

    def __init__(self, server, certificate):
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate)
        self.backend = urlsplit(server.url).netloc
        # Each proxied request's address and status, and whether it brought a cookie.
        self.requests = []
        super().__init__(Relay)
        self.hub_url = f"https://{HUB}:{self.server_port}"
        self.space_url = f"https://{SPACE}:{self.server_port}"

    def get_request(self):
        connection, address = super().get_request()
        # The handshake is left to the request's own thread, as browsers open connections that they never use.
        return self.tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False), address

    def finish_request(self, request, address):
        # Browsers hang up on a page that they leave, and at first on the certificate.
        with contextlib.suppress(OSError):
            super().finish_request(request, address)

    def reply_to(self, handler):
        if handler.headers["Host"].startswith(HUB):
            source = self.space_url + handler.path
            frame = f'<iframe src="{source}" sandbox="{SANDBOX}" width="1200" height="680"></iframe>'
            return 200, f'<link rel="icon" href="data:,">{frame}'.encode(), ("Content-Type", "text/html")
        headers = dict(handler.headers) | {"X-Forwarded-Proto": "https", "X-Forwarded-For": "203.0.113.7"}
        with contextlib.closing(http.client.HTTPConnection(self.backend)) as backend:
            backend.request(handler.command, handler.path, handler.content, headers)
            reply = backend.getresponse()
            self.requests.append((handler.path, reply.status, "Cookie" in handler.headers))
            body = reply.read()
        passed = [(name, value) for name, value in reply.getheaders() if name.lower() not in HOP_HEADERS]
        return reply.status, body, *passed
