"""What TRL asks of an environment, apart from its tools: a reset and a true reward."""

import asyncio
import inspect
import time
import weakref
from collections.abc import Callable
from typing import Any, ClassVar, Self

from deskgym_env.client import DeskgymEnv
from deskgym_env.episode import AsyncEpisode
from deskgym_env.errors import EpisodeLostError
from deskgym_env.shared_loop import SharedLoop
from deskgym_env.task_rows import read_row
from deskgym_env.tool_schema import as_prose

DEFAULT_RUN = time.strftime("trl-%Y%m%d-%H%M%S")


class Rollout:
    """Plays one episode after another for the `environment_factory` of TRL's trainers.

    TRL offers the model every public method but `reset` and `get_reward`, so there is no `close`:
    a `with` block closes the session, as does dropping the object. The tools are `async`, as TRL
    runs only such tools together.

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
        # One connection serves every episode: TRL resets a batch one by one, and a handshake can take long.
        self._client = DeskgymEnv(base_url, patience_s=patience_s, **client_options)
        self._loop = SharedLoop()
        self._run, self._trainer_step, self._skip_lost = run, step, skip_lost
        self._patience_s = patience_s
        self._episode: AsyncEpisode | None = None
        # Trainers never close their environments, and the loop would keep a dropped one's socket open.
        weakref.finalize(self, self._loop.submit, self._client.close).atexit = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.submit(self._client.close).result()

    @property
    def lost(self) -> str | None:
        """Why the episode has no reward, if it was lost. The next reset clears it."""
        return self._episode.lost if self._episode else None

    def reset(self, **row: Any) -> str:
        """Starts the instance that a dataset row names, and returns the task for the prompt."""
        self._episode = None
        step = self._trainer_step() if self._trainer_step else None
        episode = AsyncEpisode(
            self._client,
            **read_row(row, run=self._run or row.get("run") or DEFAULT_RUN, step=step),
            plain_names=self._has_named_tools,
            native_tools=self._has_named_tools,
            patience_s=self._patience_s,
        )
        self._loop.submit(episode.start).result()
        self._require_tools_of(episode)
        self._episode = episode
        return f"{episode.messages[0]['content']}{self._correct_descriptions(episode)}"

    def get_reward(self) -> float | None:
        """The episode's reward. One that is still open is finished first, which grades its workspace."""
        try:
            return self._loop.submit(self._started().finish).result()
        except EpisodeLostError as error:
            if self._skip_lost:
                return None
            raise EpisodeLostError(
                f"{error}. To train on without such episodes, pass skip_lost=True, and have any other "
                "reward function return None where `environment.lost`."
            ) from None

    def _require_tools_of(self, episode: AsyncEpisode) -> None:
        """With another desk's tools, every rollout would score 0 and nothing would say why."""
        names = [tool["function"]["name"] for tool in episode.tools]
        if missing := [name for name in names if not hasattr(self, name)]:
            raise ValueError(
                f"{episode.instance} needs tools that {type(self).__name__} lacks: {', '.join(missing)}. "
                "Limit the dataset to tasks with the same tools, or use make_toolset or GenericTools."
            )

    def _correct_descriptions(self, episode: AsyncEpisode) -> str:
        """TRL shows every task the same docstrings, but a tool's limits can differ by level."""
        lines = []
        for function in (tool["function"] for tool in episode.tools):
            docstring = inspect.getdoc(getattr(self, function["name"])) or ""
            if not docstring.startswith(as_prose(function["description"], function["name"])):
                lines.append(f"{function['name']}: {function['description']}")
        heading = "\n\nIn this task, these descriptions replace the tools' own:\n"
        return heading + "\n".join(lines) if lines else ""

    def _started(self) -> AsyncEpisode:
        if self._episode is None:
            raise RuntimeError("No episode has been started; call reset first")
        return self._episode

    async def _call(self, tool: str, args: Any) -> str:
        episode = self._started()
        # The trainer's loop is not the session's. It starts a turn's calls in order, which both loops keep.
        return await asyncio.wrap_future(self._loop.submit(lambda: episode.call(tool, args)))
