"""The media tasks' worked solutions submit the numbers that their calculator calls return."""

import pytest
from harness import show

SEEDS = [*range(4), *range(2**52, 2**52 + 4)]


def play(env, task_id, seed):
    """Returns the worked solution's answer, and the results of its calculations."""
    *calls, submission = show(task_id, seed)["worked"]
    env.reset(task_id=task_id, seed=seed)
    results = []
    for call in calls:
        observation = env.step(call).observation
        assert observation["ok"], (seed, call)
        if call["tool"] == "calc":
            results.append(int(observation["output"]))
    assert env.step(submission).reward == 1
    return submission["args"]["answer"], results


@pytest.mark.parametrize("task_id", ["media-m1", "media-m2"])
def test_the_covered_frames_and_most_durations_are_calculated(server, task_id):
    with server.client() as env:
        for seed in SEEDS:
            answer, results = play(env, task_id, seed)
            durations = list(answer["durations"].values())
            assert results[-1] == answer["covered_frames"]
            assert 2 * sum(duration in results for duration in durations) > len(durations)


@pytest.mark.parametrize("task_id", ["media-m3", "media-m7", "media-m10"])
def test_every_end_is_calculated_unless_it_is_the_deliverys(server, task_id):
    with server.client() as env:
        for seed in SEEDS:
            answer, results = play(env, task_id, seed)
            assert results[-1] == answer.get("covered_frames", answer.get("overlapped_frames"))
            last_end = max(end for _, _, end in answer["accepted"])
            for _, begin, end in answer["accepted"]:
                assert end == last_end or (end in results and end - begin in results), (seed, begin, end)
