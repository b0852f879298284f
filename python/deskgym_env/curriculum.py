"""Dataset rows drawn by a run's live sampling weights."""

import functools
import itertools
import random
import time
import urllib.error
import urllib.parse
from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus
from http.client import HTTPException
from typing import TYPE_CHECKING, Any

from deskgym_env.client import logger, with_token
from deskgym_env.retries import FIRST_PAUSE_S, LONGEST_PAUSE_S
from deskgym_env.task_rows import AUTO, PROMPT, Levels, Row, fetch_json, list_tasks, make_row

if TYPE_CHECKING:
    from datasets import IterableDataset


def draw_rows(
    base_url: str,
    *,
    run: str,
    desk: str | None = None,
    task_ids: Iterable[str] | None = None,
    levels: Levels | None = None,
    rows_a_round: int = 16,
    prompt: str = PROMPT,
    token: str | None = None,
    headers: Mapping[str, str] | None = None,
    patience_s: float = 600,
) -> Iterator[Row]:
    """Endless `train` rows, each a new instance of a task drawn by its weight in `run`.

    Every process that calls this with the same arguments gets the same rows, as TRL needs of a stream.

    Args:
        run: The run that the environments log to.
        levels: Such as 7, "4-6", [4, 7, 10] or "auto", which leaves each family's level to the server.
            Without them, the default tasks are drawn.
        rows_a_round: How many rows are drawn before the weights are read again.
        token: The server's token. The default is `DESKGYM_TOKEN`.
        patience_s: How long to retry a server that does not answer.
    """
    if not run:
        raise ValueError("`run` is empty")
    if rows_a_round < 1:
        raise ValueError(f"`rows_a_round` must be at least 1, not {rows_a_round}")
    all_headers = with_token(headers, token)
    chosen = list_tasks(base_url, desk=desk, task_ids=task_ids, levels=levels, headers=all_headers)

    kinds = sorted({"auto" if task_id.endswith(AUTO) else "all" for task_id in chosen})

    def rows() -> Iterator[Row]:
        for round_number in itertools.count():
            weights: dict[str, float] = {}
            for kind in kinds:
                # The server keeps a round's weights, so that processes agree however far apart they ask.
                query = urllib.parse.urlencode({"run": run, "round": round_number, "levels": kind})
                reply = _fetch_patiently(base_url, f"/api/weights?{query}", all_headers, patience_s)
                weights |= {task["task_id"]: task["weight"] for task in reply["tasks"]}
            drawn = random.Random(round_number).choices(chosen, [weights[t] for t in chosen], k=rows_a_round)
            for number, task_id in enumerate(drawn, round_number * rows_a_round):
                yield make_row(task_id, "train", number, prompt)

    return rows()


def make_curriculum(base_url: str, *, run: str, **options: Any) -> "IterableDataset":
    """`draw_rows` as a dataset, with its options. Needs the `datasets` package."""
    from datasets import IterableDataset

    # Each pass over the dataset reads them again, which would find an iterator spent.
    for name in ("task_ids", "levels"):
        if isinstance(options.get(name), Iterator):
            options[name] = list(options[name])
    rows = functools.partial(draw_rows, base_url, run=run, **options)
    # A wrong argument then raises here, and not once the model has been loaded.
    rows()
    return IterableDataset.from_generator(rows)


def _fetch_patiently(base_url: str, path: str, headers: Mapping[str, str], patience_s: float) -> Any:
    """Going on with the old weights would be no way out: another process may have got the new ones."""
    deadline, pause = time.monotonic() + patience_s, FIRST_PAUSE_S
    while True:
        try:
            return fetch_json(base_url, path, headers)
        except (OSError, HTTPException) as error:
            status = error.code if isinstance(error, urllib.error.HTTPError) else None
            is_refusal = status is not None and status < 500 and status != HTTPStatus.TOO_MANY_REQUESTS
            if is_refusal or (left := deadline - time.monotonic()) <= 0:
                raise
            logger.warning("Retrying the weights for up to %.0f s more: %s", left, error)
        time.sleep(min(pause, left))
        pause = min(2 * pause, LONGEST_PAUSE_S)
