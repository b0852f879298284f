import gc

import pytest
from arena_mocks import Entrant
from harness import Server


def pytest_collection_finish():
    """The tests import some million objects, which each full collection would otherwise look through."""
    gc.freeze()


@pytest.fixture(scope="session")
def server():
    """Shared, so tell a test's own episodes apart by a `run` label."""
    shared = Server()
    yield shared
    shared.close()


@pytest.fixture
def start_server():
    """Starts servers of the test's own, with `Server`'s arguments."""
    started = []

    def start(*arguments, **options):
        started.append(Server(*arguments, **options))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def entrant(tmp_path):
    """Has mocks of the Arena, a registry and the Hub."""
    user = Entrant(tmp_path)
    yield user
    user.close()
