"""What TRL asks of an environment, apart from its tools: a reset and a true reward."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, Self

from deskgym_env.client import DeskgymEnv
from deskgym_env.errors import EpisodeLostError, ServerError
from deskgym_env.models import DeskgymAction
from deskgym_env.patient_session import PatientSession, describe, logger

RESET_PATIENCE_S = 600
DEFAULT_RUN = time.strftime("trl-%Y%m%d-%H%M%S")
OVER = "The episode is over."
# The server could not read the call: it was too long, say. The episode is as it was.
UNREADABLE_CODES = ("INVALID_JSON", "VALIDATION_ERROR")


class Rollout:
    """Plays one episode after another for `GRPOTrainer(environment_factory=...)`.

    TRL offers the model every public method but `reset` and `get_reward`, so there is no `close`:
    a `with` block closes the session, as does dropping the object.

    Args:
        base_url: The server's address.
        run: Names the run in the server's log. The default is a row's `run`, else the process's start time.
        step: Gives the trainer's step, as `lambda: trainer.state.global_step` does.
        skip_lost: Have `get_reward` return None for a lost episode, and not raise. TRL leaves out a
            rollout only if all its rewards are None, and otherwise counts this one as 0.
        patience_s: How long to retry a refused reset, and to wait for a `BUSY` call. By default a reset
            is retried for 600 s, and a call is waited for until it has ended.
        client_options: For `DeskgymEnv`, such as `token`, `headers` and `message_timeout_s`.
    """

    # Whether each of the task's tools is a method of the same name.
    _has_named_tools: ClassVar[bool] = True

    def __init__(
        self,
        base_url: str,
        *,
        run: str | None = None,
        step: Callable[[], int] | None = None,
        skip_lost: bool = False,
        patience_s: float | None = None,
        **client_options: Any,
    ) -> None:
        client = DeskgymEnv(base_url, patience_s=patience_s, **client_options)
        self._session = PatientSession(client, RESET_PATIENCE_S if patience_s is None else patience_s)
        self._run, self._trainer_step, self._skip_lost = run, step, skip_lost
        self._instance: str | None = None
        self._reward: float | None = None
        self._loss: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._session.close()

    @property
    def lost(self) -> str | None:
        """Why the episode has no reward, if it was lost. The next reset clears it."""
        return self._loss

    def reset(self, **row: Any) -> str:
        """Starts the instance that a dataset row names, and returns the task for the prompt."""
        self._instance = self._reward = self._loss = None
        instance = _instance_of(row)
        result = self._session.reset(task_id=instance, plain_names=self._has_named_tools, **self._labels(row))
        briefing = result.observation.output
        if self._has_named_tools:
            self._require_tools_of(instance, briefing)
        self._instance = instance
        return briefing

    def get_reward(self) -> float | None:
        """The episode's reward. One that is still open is finished first, which grades its workspace."""
        if self._is_open():
            self._call("end_episode", {})
        if self._reward is None and not self._skip_lost:
            raise EpisodeLostError(
                f"{self._instance} has no reward: {self._loss}. To train on without such episodes, pass "
                "skip_lost=True, and have any other reward function return None where `environment.lost`."
            )
        return self._reward

    def _labels(self, row: dict[str, Any]) -> dict[str, Any]:
        step = self._trainer_step() if self._trainer_step else row.get("step")
        group = row.get("group")
        if group is not None and step is not None:
            # The log would otherwise add a later epoch's or evaluation's attempts to the row's first group.
            group = f"{group}@{step}"
        return {"run": self._run or row.get("run") or DEFAULT_RUN, "group": group, "step": step}

    def _require_tools_of(self, instance: str, briefing: str) -> None:
        """With another desk's tools, every rollout would score 0 and nothing would say why."""
        if missing := [tool for tool in _listed_tools(briefing) if not hasattr(self, tool)]:
            raise ValueError(
                f"{instance} needs tools that {type(self).__name__} lacks: {', '.join(missing)}. "
                "Limit the dataset to one desk, or use make_toolset or GenericTools."
            )

    def _is_open(self) -> bool:
        if self._instance is None:
            raise RuntimeError("No episode has been started; call reset first")
        return self._reward is None and self._loss is None

    def _call(self, tool: str, args: dict[str, Any]) -> str:
        # The server pays 0 after the end, which must not replace what was earned.
        if not self._is_open():
            return OVER
        # What cannot be sent raises here, as the agent's mistake: it must not be able to lose an episode.
        action = DeskgymAction(tool=tool, args=json.loads(json.dumps(args)))
        try:
            result = self._session.step(action)
        except Exception as error:
            if isinstance(error, ServerError) and error.code in UNREADABLE_CODES:
                return error.message
            # TRL would show an exception to the model and go on, so `get_reward` has to report it.
            self._loss = describe(error)
            logger.error("Lost an episode of %s: %s", self._instance, self._loss)
            return OVER
        if not result.done:
            return result.observation.output
        self._reward = result.reward
        return f"{result.observation.output}\n{OVER}"


def _instance_of(row: dict[str, Any]) -> str:
    """An id with the seed in it, which holds even on a server that ignores a reset's `seed`."""
    task_id, seed = row.get("task_id"), row.get("seed")
    if isinstance(task_id, str) and re.search(r"-i\d+$", task_id):
        return task_id
    if not task_id or seed is None:
        raise ValueError("A row needs `task_id` and `seed`, or the rollouts of a group could differ in task")
    # A column that went through a data frame turns 7 into 7.0.
    return f"{task_id}-i{str(seed).removesuffix('.0')}"


def _listed_tools(briefing: str) -> Iterator[str]:
    """The first observation has an example call of each tool, on a line of its own."""
    for line in briefing.splitlines():
        with suppress(ValueError):
            match json.loads(line):
                case {"tool": str(tool), "args": dict()}:
                    yield tool
