"""The log's reserve of disk space is spent only for lack of room, and grows back."""

import os

from drills.stage import perform, serving, small_disk
from harness import eventually
from history import FILE_NAME, MISTAKE, page, play, right, write_lock
from wire import HttpSession

MIB = 1 << 20
RESERVE = f"{FILE_NAME}-reserve"


def reserve_mib(server):
    """A page wakes the writer, which is what looks after the reserve."""
    page(server)
    return (server.data_dir / RESERVE).stat().st_size / MIB


def test_a_file_that_cannot_be_opened_on_a_roomy_disk_costs_no_reserve(start_server):
    server = start_server()
    session = HttpSession(server)
    assert reserve_mib(server) == 64
    overflow = server.data_dir / f"{FILE_NAME}-overflow"
    overflow.mkdir()
    with write_lock(server):
        session.step(MISTAKE)
        eventually(lambda: "The log cannot be written" in server.messages())
        assert (server.data_dir / RESERVE).stat().st_size >= 64 * MIB
    overflow.rmdir()
    eventually(lambda: 'class="alert"' not in page(server))
    assert session.step(right())["reward"] == 1
    assert reserve_mib(server) == 64 and "nearly full" not in server.messages()


def test_a_reserve_that_was_deleted_is_made_again(start_server):
    server = start_server()
    (server.data_dir / RESERVE).unlink()
    assert reserve_mib(server) == 64


async def make_room_in_two_steps():
    with small_disk(256) as disk, serving(DESKGYM_DATA_DIR=disk.path) as server:

        def held_mib():
            page(server)
            return (disk.path / RESERVE).stat().st_size / MIB

        assert held_mib() == 64
        disk.fill()
        play(server, 3)
        assert held_mib() == 60 and "nearly full" in page(server)
        # This room ends the warning, but the reserve may take no more than half of what is left.
        ballast = disk.path / "ballast"
        os.truncate(ballast, ballast.stat().st_size - 16 * MIB)
        assert held_mib() == 60 and "nearly full" not in page(server)
        disk.free()
        assert held_mib() == 64


def test_the_reserve_grows_back_as_room_is_made():
    perform(make_room_in_two_steps)
