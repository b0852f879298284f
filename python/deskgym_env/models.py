"""What the `tools` interface sends and receives."""

from typing import Any

from openenv.core.env_server.types import Action, Observation, State
from pydantic import ConfigDict, Field


class DeskgymAction(Action):
    """One tool call. The first observation lists the tools."""

    tool: str = Field(description="The tool's name, exactly as listed")
    args: dict[str, Any] = Field(default_factory=dict, description="Its arguments, by name")


class DeskgymObservation(Observation):
    """The task after a reset, and the tool's result after a step."""

    # A newer server may say more.
    model_config = ConfigDict(extra="ignore")

    task_id: str
    output: str
    ok: bool = Field(description="False when the call was mistaken or its script failed")
    calls_left: int
    tools: list[dict[str, Any]] | None = Field(
        default=None, description="After a reset with `native_tools`: OpenAI's function schemas"
    )


class DeskgymState(State):
    """Where the session's episode stands. `task_id` is None before the first reset."""

    task_id: str | None = None
    calls_left: int = 0
    done: bool = False
