"""Which instance a reset gets."""

import stat

import pytest
from harness import eventually, show, task_ids
from wire import END_EPISODE, TASK, HttpSession, unique

FIRST_TEST_SEED = 1 << 52
# No boundary of this window falls within a test.
LONG_WINDOW = {"DESKGYM_WINDOW_S": 10**12}


def play(server, **reset):
    """The log's row for a reset, which has no seed unless it is given one."""
    run = unique()
    HttpSession(server, **{"seed": None, "run": run} | reset).step(END_EPISODE)
    return server.episodes(run=run)[0]


def seeds(server, count):
    return [play(server)["seed"] for _ in range(count)]


@pytest.mark.parametrize(
    ("reset", "seed"),
    [
        ({"seed": 0}, 0),
        ({"seed": 2**64 - 1}, 2**64 - 1),
        ({"seed": "7"}, 7),
        ({"seed": 7.0}, 7),
        ({"task_id": f"{TASK}-i5"}, 5),
        ({"task_id": f"{TASK}-i5", "seed": 6}, 5),
    ],
)
def test_the_suffix_or_else_the_seed_picks_the_instance(server, reset, seed):
    row = play(server, **reset)
    assert (row["task_id"], row["seed"]) == (TASK, seed)
    assert HttpSession(server, **reset).step(show(TASK, seed)["reference"][0])["reward"] == 1


@pytest.mark.parametrize(
    "reset",
    [
        *[{"seed": seed} for seed in (-1, 2**64, 1.5, True, "seven")],
        *[{"task_id": f"{TASK}-i{suffix}"} for suffix in ("", "-1", 2**64)],
    ],
    ids=str,
)
def test_what_is_no_seed_is_refused_and_not_rounded(server, reset):
    assert server.http.post("/reset", json={"task_id": TASK} | reset).status_code == 422


def test_without_a_task_id_the_server_picks_one(server):
    assert play(server, task_id=None)["task_id"] in task_ids()


@pytest.mark.parametrize(
    ("seed", "split"), [(2**52 - 1, "train"), (2**52, "test"), (2**53 - 1, "test"), (2**53, "train")]
)
def test_the_seed_decides_the_split(server, seed, split):
    assert play(server, seed=seed)["split"] == split


def test_ignoring_seeds_still_honours_the_suffix(start_server):
    server = start_server(DESKGYM_IGNORE_SEED="True", **LONG_WINDOW)
    assert play(server, seed=1)["seed"] == play(server, seed=2)["seed"] == play(server)["seed"]
    assert play(server, task_id=f"{TASK}-i5", seed=6)["seed"] == 5


def test_by_default_a_group_without_seeds_shares_an_instance(server):
    drawn = seeds(server, 6)
    assert len(set(drawn)) <= 2, "at most one boundary of a window can fall among them"
    assert all(0 < seed < FIRST_TEST_SEED for seed in drawn)


def test_without_a_seed_a_science_task_is_one_fixed_problem(server):
    assert [play(server, task_id=task_id)["seed"] for task_id in ("sci_trend-L1", "sci_trend-L1-i5")] == [
        0,
        5,
    ]


def test_the_fixed_rule_gives_seed_zero_unless_another_is_asked_for(start_server):
    server = start_server(DESKGYM_UNSEEDED="fixed")
    assert seeds(server, 2) == [0, 0]
    assert play(server, seed=9)["seed"] == 9


def test_the_fresh_rule_gives_new_training_seeds(start_server):
    drawn = seeds(start_server("--unseeded", "fresh"), 12)
    assert len(set(drawn)) == 12 and max(drawn) < FIRST_TEST_SEED


def test_a_window_seed_differs_by_task_and_moves_on_with_the_clock(start_server):
    server = start_server(**LONG_WINDOW)
    assert play(server)["seed"] != play(server, task_id="line-oee-L2")["seed"]
    server = start_server(DESKGYM_WINDOW_S=1)
    first = play(server)["seed"]
    eventually(lambda: play(server)["seed"] != first)


def test_servers_agree_exactly_when_they_share_a_secret(start_server, tmp_path):
    (file := tmp_path / "key").write_text("first key\n")

    def seed(**secret):
        server = start_server(**LONG_WINDOW, **secret)
        assert "first key" not in server.messages()
        return play(server)["seed"]

    by_variable = seed(DESKGYM_SECRET="first key")
    assert seed(DESKGYM_SECRET_FILE=file) == by_variable
    assert seed(DESKGYM_SECRET="second key", DESKGYM_SECRET_FILE=file) != by_variable


def test_each_data_folder_keeps_a_private_secret_of_its_own(start_server):
    server, other = start_server(**LONG_WINDOW), start_server(**LONG_WINDOW)
    first = play(server)["seed"]
    assert play(other)["seed"] != first
    server.stop()
    server.start()
    assert play(server)["seed"] == first
    assert stat.S_IMODE((server.data_dir / "secret").stat().st_mode) == 0o600
