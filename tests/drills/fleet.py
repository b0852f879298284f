"""A hub and its replicas, each at an address that outlasts its restarts."""

import functools
import socket
from contextlib import ExitStack, closing, contextmanager

from harness import Server, eventually, show
from history import query

TOKEN = "one-token-for-all"
AUTO = "line-oee-Lauto"


class Member(Server):
    """Its `http` and `client` bring its token."""

    def __init__(self, *arguments, reports_to_itself=False, **settings):
        # While the server is down, this keeps the port from being given to another program.
        self.reservation = socket.socket()
        self.reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reservation.bind(("127.0.0.1", 0))
        self.port = self.reservation.getsockname()[1]
        if reports_to_itself:
            settings["DESKGYM_REPORT_TO"] = f"http://127.0.0.1:{self.port}"
        super().__init__(*arguments, **{"DESKGYM_TOKEN": TOKEN} | settings)

    def start(self, seconds=30):
        self.arguments[self.arguments.index("--port") + 1] = str(self.port)
        super().start(seconds)
        self.http.headers["X-Deskgym-Token"] = self.environment["DESKGYM_TOKEN"]

    def client(self, prefix=""):
        return super().client(f"/t/{self.environment['DESKGYM_TOKEN']}{prefix}")

    def close(self):
        self.process.kill()
        super().close()
        self.reservation.close()


@contextmanager
def fleet(count, *arguments):
    """Gives a hub and a list of its replicas, which are started with `arguments`."""
    with ExitStack() as stack:
        hub = stack.enter_context(closing(Member()))
        replica = functools.partial(Member, *arguments, DESKGYM_REPORT_TO=hub.url)
        yield hub, [stack.enter_context(closing(replica())) for _ in range(count)]


def unsent(replica):
    """Listing episodes makes the log catch up with every reward that has been given."""
    replica.episodes(limit=1)
    return query(replica, "SELECT count(*) FROM outbox")[0][0]


def until_sent(*replicas, seconds=30):
    eventually(lambda: not any(map(unsent, replicas)), seconds)


@functools.cache
def right_answer(task_id, seed):
    return show(task_id, seed)["reference"][-1]
