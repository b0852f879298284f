"""The HTTP server under each mock."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        self.content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.reply_to(self)
        if reply is None:
            return
        status, content, *headers = reply
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | dict(headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_CONNECT = respond

    def log_message(self, *_):
        pass


class Loopback(ThreadingHTTPServer):
    """Serves on a free port until it is closed."""

    request_queue_size = 64

    def __init__(self, handler=Handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def __exit__(self, *_):
        self.close()

    def reply_to(self, handler):
        """A status, a body as bytes or as JSON, and any headers as pairs. None hangs up."""
        raise NotImplementedError

    def close(self):
        self.shutdown()
        self.server_close()
