"""`deskgym arena submit` and `status`, against a mock of the Arena's contract."""

import json

import pytest
from arena_mocks import DATASET, IMAGE, TOKEN, refusal

QUEUED = {
    "state": "validated",
    "slot": {"state": "used"},
    "run": {"run_id": "run-1", "dashboard": "https://arena.example/run-1"},
}
SCORE = {
    "state": "done",
    "solved": 3,
    "total": 40,
    "delta": -1,
    "scores": {"media": {"solved": 1, "total": 5}},
}
SCORED = (QUEUED | {"state": "done"}, {"state": "completed", "policy_version": 108, "evaluation": SCORE})
WATCH = ("--watch", "--every-s", 1)


@pytest.fixture
def entrant(entrant):
    entrant.pack("--id", "first")
    return entrant


def submit(entrant, **options):
    return entrant.run("arena", "submit", entrant.folder, "--yes", **options)


def status(entrant, *arguments, **options):
    return entrant.run("arena", "status", *arguments, **options)


@pytest.mark.parametrize("answer", ["", "\n", "n\n", "yesterday\n"])
def test_nothing_is_sent_without_a_yes(entrant, answer):
    printed = entrant.run("arena", "submit", entrant.folder, answer=answer, code=1)
    shown = ("first", IMAGE, DATASET, "exact-count-L1", entrant.arena.url, "24 hours", "not pinned", "--yes")
    assert all(part in printed for part in shown)
    assert entrant.arena.requests == [] and not (entrant.folder / "receipt.json").exists()


def test_it_is_sent_once_and_the_receipt_is_kept(entrant):
    printed = entrant.run("arena", "submit", entrant.folder / "submission.json", answer=" Yes\r\n")
    assert "first: validating" in printed and "the next opens at 2027-01-15T08:00:00Z" in printed
    receipt = entrant.read("receipt.json")
    assert (receipt["request"], receipt["reply"]) == (entrant.read(), entrant.arena.records["first"])
    assert TOKEN not in json.dumps(receipt)
    assert "nothing was sent" in submit(entrant)
    assert "another --out" in entrant.pack(code=1)
    assert entrant.arena.posts() == [entrant.read()] and entrant.read("receipt.json") == receipt
    entrant.edit(name="Another")
    assert "has changed since it was sent" in submit(entrant, code=1)


def test_without_its_receipt_it_is_still_one_submission(entrant):
    for _ in range(2):
        submit(entrant)
        (entrant.folder / "receipt.json").unlink()
    assert list(entrant.arena.records) == ["first"]
    entrant.edit(name="Another")
    assert "SUBMISSION_CONFLICT" in (printed := submit(entrant, code=1)) and "another --id" in printed
    entrant.edit(submission_id="second")
    assert "SUBMISSION_QUOTA_EXCEEDED" in (printed := submit(entrant, code=1)) and "in 23 h 59 min" in printed


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (refusal(422, "ENVIRONMENT_TOO_LARGE_FOR_SANDBOX"), "lower workspace_gib"),
        (refusal(422, "A_NEW_RULE"), "the contract may have changed"),
        (refusal(503, "IMAGE_UNAVAILABLE"), "push the image"),
        (refusal(503, "REGISTRY_RATE_LIMITED"), "push to ghcr.io"),
        (refusal(503, "CAPACITY_BUSY"), "the Arena is full"),
        (refusal(503, "DATASET_UNAVAILABLE"), "upload the dataset"),
    ],
)
def test_a_refusal_names_its_remedy_and_leaves_the_folder_free(entrant, reply, remedy):
    entrant.arena.script = [reply]
    printed = submit(entrant, code=1)
    assert all(part in printed for part in (*reply[1].values(), remedy, "did not spend your slot"))
    assert not (entrant.folder / "receipt.json").exists()
    assert "first: validating" in submit(entrant)


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (refusal(408, "ADMISSION_DEADLINE_EXCEEDED"), "ran out of time"),
        (refusal(503, "UPSTREAM_UNAVAILABLE"), "the Arena is down"),
        ((502, b"<html>"), "502 Bad Gateway"),
        ((200, b"<html>"), "holds no state"),
        (None, "did not answer"),
    ],
)
def test_after_an_unknown_outcome_it_asks_before_it_sends_again(entrant, reply, said, is_stored):
    def answer(request):
        if is_stored:
            entrant.arena.answer(request)
        return reply

    entrant.arena.script = [answer]
    assert said in (printed := submit(entrant, code=1)) and "may have stored" in printed
    assert entrant.read("receipt.json")["reply"] is None
    submit(entrant)
    assert len(entrant.arena.posts()) == (1 if is_stored else 2)
    assert entrant.read("receipt.json")["reply"]["state"] == "validating"


def test_what_breaks_the_contract_is_never_sent(entrant):
    entrant.edit(task={"memory_gib": 17})
    assert "memory_gib is 17" in submit(entrant, code=1) and entrant.arena.requests == []


def test_the_token_is_found_where_the_hubs_tools_keep_it(entrant):
    assert "hf auth login" in submit(entrant, HF_TOKEN="", code=1) and entrant.arena.requests == []
    printed = submit(entrant, HF_TOKEN="hf_expired", code=1)
    assert "401" in printed and "hf auth login" in printed and "hf_expired" not in printed
    for path, variables in [
        (".cache/huggingface/token", {}),
        ("cache/huggingface/token", {"XDG_CACHE_HOME": entrant.home / "cache"}),
        ("hf/token", {"HF_HOME": "hf"}),
        ("saved", {"HF_TOKEN_PATH": "saved", "HF_HOME": "hf"}),
    ]:
        (file := entrant.home / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"\ufeff{TOKEN}\r\n")
        submit(entrant, HF_TOKEN="", **variables)
        file.unlink()


def test_the_token_follows_no_redirect(entrant):
    entrant.arena.script = [(307, b"", ("Location", entrant.hub.url))]
    assert "--arena-url" in submit(entrant, code=1) and entrant.hub.requests == []


def test_a_watch_follows_admission_training_and_the_score_through_an_outage(entrant):
    submit(entrant, DESKGYM_ARENA_URL=f"{entrant.arena.url}/api/openenv/")
    rolling = {"state": "rolling", "policy_version": 12, "group_retries": 2, "last_group_error": "late"}
    evaluating = (
        QUEUED | {"state": "evaluating"},
        {"state": "completed", "evaluation": {"state": "running"}},
    )
    entrant.arena.stages = [({}, None), (QUEUED, rolling), (QUEUED, rolling), evaluating, SCORED]
    entrant.arena.script = [refusal(503, "UPSTREAM_UNAVAILABLE")]
    printed = status(entrant, entrant.folder, *WATCH)
    states = [line for line in printed.splitlines() if line.startswith("first")]
    assert states == [f"first: {state}" for state in ("validating", "validated", "evaluating", "done")]
    told = (
        "rolling, step 12",
        "2, late",
        "arena.example/run-1",
        "3 of 40, -1",
        "1 of 5 media",
        "still watching",
    )
    assert all(part in printed for part in told)


@pytest.mark.parametrize(
    ("origin", "slot", "remedy"), [("author", "used", "mend it"), ("platform", "returned", "costs no slot")]
)
def test_a_rejection_says_what_failed_and_whose_fault_it_was(entrant, origin, slot, remedy):
    submit(entrant)
    checks = [
        {"name": "image_sizes", "status": "pass"},
        {"name": "native_episode", "status": "fail", "task_id": "t"},
    ]
    report = {"checks": checks, "errors": ["no reward\x1b[2J"], "error_details": [{"step": 3}]}
    rejected = {"state": "rejected", "error_code": "BAD", "error_origin": origin, "report": report}
    entrant.arena.stages = [(rejected | {"slot": {"state": slot}}, None)]
    printed = status(entrant, "first", *WATCH, code=1)
    assert all(
        part in printed for part in ("BAD", "native_episode, t", "no reward", '{"step":3}', slot, remedy)
    )
    assert "image_sizes" not in printed and "\x1b" not in printed
    assert "rejected" in submit(entrant, code=1) and len(entrant.arena.posts()) == 1


@pytest.mark.parametrize(
    ("run", "told"),
    [
        *[
            ({"state": "failed", "error_code": code}, code)
            for code in ("GROUP_DEADLINE_EXCEEDED", "UPDATE_DEADLINE_EXCEEDED", "INFRASTRUCTURE_FAILURE")
        ],
        ({"state": "cancelled", "error_code": "CANCELLED"}, "CANCELLED"),
        ({"state": "completed", "evaluation": {"state": "failed"}}, "failed"),
    ],
)
def test_a_run_that_ends_without_a_score_ends_the_watch(entrant, run, told):
    submit(entrant)
    entrant.arena.stages = [(QUEUED, run)]
    assert told in status(entrant, "first", *WATCH, code=1)


def test_without_a_name_it_shows_all_and_an_old_rejection_is_no_failure(entrant):
    assert "no submission" in status(entrant, code=1)
    assert "no submission first" in status(entrant, entrant.folder, *WATCH, code=1)
    assert "hf auth login" in status(entrant, *WATCH, HF_TOKEN="hf_expired", code=1)
    entrant.arena.records["old"] = {
        "submission_id": "old",
        "state": "rejected",
        "slot": {"state": "returned"},
    }
    submit(entrant)
    assert [line for line in status(entrant).splitlines() if line[0] != " "] == [
        "old: rejected",
        "first: validating",
    ]
    entrant.arena.stages = [({}, None), SCORED]
    old, new = map(json.loads, status(entrant, "--json", *WATCH).splitlines())
    assert (old["run"], new["run"]["evaluation"]) == (None, SCORE)
    entrant.arena.script = [refusal(503, "UPSTREAM_UNAVAILABLE")]
    assert "the Arena is down" in status(entrant, code=1)
