"""A server's tasks for Inspect AI: `inspect eval deskgym_env/deskgym`."""

import json
import logging
import os
import time
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.event import ToolEvent
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessageTool, ContentReasoning, ModelOutput, get_model
from inspect_ai.scorer import Score, Scorer, Target, grouped, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolCall, ToolInfo
from inspect_ai.util import span

from deskgym_env.client import with_token
from deskgym_env.episode import AsyncEpisode
from deskgym_env.errors import EpisodeLostError
from deskgym_env.task_rows import Levels, Split, choose_tasks, fetch_rows, read_row
from deskgym_env.turns import Message

# Not an argument of the solver, by which `inspect eval-set` would take each restart for a new task.
STARTED = time.strftime("%Y%m%d-%H%M%S")
REWARD_KEY = "deskgym:reward"

# By the sample's uuid. An episode outlives its solver, which one of Inspect's limits may stop anywhere.
_episodes: dict[str, AsyncEpisode] = {}


@task
def deskgym(
    url: str = "http://127.0.0.1:8000",
    desk: str | None = None,
    task_ids: str | list[str] | None = None,
    levels: Levels | None = None,
    split: Split = "test",
    instances: int = 8,
    run: str | None = None,
    step: int | None = None,
    plain_names: bool = False,
    patience_s: float | None = None,
) -> Task:
    """Plays a Deskgym server's tasks with their own tools. A sample is an instance, and scores its reward.

    Inspect logs these arguments, so the tokens come from `DESKGYM_TOKEN` and `DESKGYM_SPACE_TOKEN`.

    Args:
        url: The server's address.
        desk, task_ids, levels: Which tasks, as for `list_tasks`.
        split, instances: The first so many instances of each task in that split.
        run, step: Labels for the server's statistics. The default run is `inspect-<model>-<start time>`.
        plain_names, patience_s: As for `AsyncEpisode`.
    """
    _keep_tokens_out_of_the_log(url)
    # `-T` reads YAML and splits at commas, so `run=7` is a number and `run=a,b` a list.
    if run is not None:
        run = ",".join(run) if isinstance(run, list) else str(run)

    rows = fetch_rows(url, split, instances, desk=desk, task_ids=task_ids, levels=levels, headers=_headers())
    if not rows:
        raise ValueError(f"These tasks have no instance in the {split} split; pass -T split=train")
    listed = choose_tasks(url, desk, task_ids, levels, _headers())
    samples = []
    for row in rows:
        about = listed[row["task_id"].removesuffix(f"-i{row['seed']}")]
        metadata = {field: about[field] for field in ("task_id", "desk", "family", "level")}
        metadata["instance"] = row["task_id"]
        # The task's text comes only with an episode, and then takes the summary's place in the messages.
        samples.append(Sample(about["summary"] or about["task_id"], id=row["group"], metadata=metadata))
    return Task(
        samples, solver=play(url, run, step, plain_names, patience_s), scorer=reward(), cleanup=_close
    )


def _keep_tokens_out_of_the_log(url: str) -> None:
    address = urlsplit(url)
    if "/t/" in address.path or "@" in address.netloc:
        raise ValueError("Inspect would log a token in `url`; set DESKGYM_TOKEN or DESKGYM_SPACE_TOKEN")
    if _headers() and os.environ.get("INSPECT_TRACEBACK_LOCALS") == "1":
        raise ValueError("Inspect would log the token with a traceback; leave out --traceback-locals")
    # At the debug level, this logger gets each connection's headers.
    logging.getLogger("websockets.client").setLevel(logging.INFO)


def _headers() -> dict[str, str]:
    space_token = os.environ.get("DESKGYM_SPACE_TOKEN")
    return with_token({"Authorization": f"Bearer {space_token}"} if space_token else {}, None)


@solver
def play(url: str, run: str | None, step: int | None, plain_names: bool, patience_s: float | None) -> Solver:
    """Not Inspect's own loop, which answers a mistaken call itself, at no cost to the episode's budget."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        # Without a step, a sample's epochs would be one group only if they followed within a minute.
        row = {"task_id": state.metadata["instance"], "group": str(state.sample_id), "step": 0}
        episode = _episodes[state.uuid] = AsyncEpisode(
            url,
            **read_row(row, run=run or f"inspect-{state.model.name[-200:]}-{STARTED}", step=step),
            plain_names=plain_names,
            patience_s=patience_s,
            headers=_headers(),
        )
        await episode.start()
        state.user_prompt.text = episode.messages[0]["content"]
        tools = [_tool_info(tool["function"]) for tool in episode.tools]
        while not episode.done:
            state.output = await get_model().generate(state.messages, tools)
            # The context is full, and the output holds the endpoint's complaint.
            if state.output.stop_reason == "model_length":
                break
            # A time limit has to wait for the turn, as a call that is cancelled loses its episode.
            with anyio.CancelScope(shield=True):
                await _take_turn(episode, state)
        await _finish(episode, state)
        return state

    return solve


def _tool_info(function: dict[str, Any]) -> ToolInfo:
    # Inspect would otherwise add `"additionalProperties": false` to what the model sees.
    parameters = {"additionalProperties": None} | function["parameters"]
    return ToolInfo.model_validate(function | {"parameters": parameters})


async def _take_turn(episode: AsyncEpisode, state: TaskState) -> None:
    turn = state.output.message
    state.messages.append(turn)
    started = datetime.now(UTC)
    results = await episode.step(_as_openai_message(state.output), _as_openai_usage(state.output))
    replies = []
    for call, result in zip(turn.tool_calls or [], results, strict=True):
        reply = ChatMessageTool(content=result["content"], tool_call_id=call.id, function=call.function)
        replies.append(reply)
        async with span(call.function, type="tool"):
            event = ToolEvent(
                id=call.id,
                function=call.function,
                arguments=call.arguments,
                result=reply.text,
                message_id=reply.id,
                timestamp=started,
                completed=datetime.now(UTC),
            )
            # Inspect has no public way to record a call that it did not run.
            transcript()._event(event)
    state.messages.extend(replies)


def _as_openai_message(output: ModelOutput) -> Message:
    turn = output.message
    thoughts = []
    for part in turn.content_list:
        if isinstance(part, ContentReasoning):
            thoughts.append((part.summary or "") if part.redacted else part.reasoning)
    calls = [
        {"id": call.id, "name": call.function, "arguments": _written(call)} for call in turn.tool_calls or []
    ]
    return {"content": turn.text, "reasoning_content": "\n".join(thoughts), "tool_calls": calls}


def _written(call: ToolCall) -> str:
    """A call's arguments. Inspect keeps those that it cannot parse only inside its complaint."""
    if call.parse_error is None:
        return json.dumps(call.arguments)
    quoted = call.parse_error.removeprefix("Error parsing the following tool call arguments:\n\n")
    return quoted.rsplit("\n\nError details: ", 1)[0]


def _as_openai_usage(output: ModelOutput) -> dict[str, int] | None:
    if (usage := output.usage) is None:
        return None
    cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
    return {"prompt_tokens": usage.input_tokens + cached, "completion_tokens": usage.output_tokens}


async def _finish(episode: AsyncEpisode, state: TaskState) -> None:
    """Keeps the reward in the sample's store, where a later `inspect score` finds it too."""
    with anyio.CancelScope(shield=True):
        state.store.set(REWARD_KEY, await episode.finish())


# Inspect averages a sample's epochs first, so the standard errors are over instances.
@scorer(
    metrics=[
        mean(),
        stderr(),
        grouped(mean(), "task_id", all=False),
        grouped(stderr(), "task_id", all=False, name_template="{group_name} stderr"),
    ]
)
def reward() -> Scorer:
    """The server's reward. An episode that a limit cut short is ended here, which grades its workspace."""

    async def score(state: TaskState, target: Target) -> Score:
        episode = _episodes.get(state.uuid)
        if episode is not None and episode.messages:
            await _finish(episode, state)
        if REWARD_KEY not in state.store:
            raise EpisodeLostError(
                f"{state.sample_id} has no reward: its episode did not start, or did not end"
            )
        return Score(value=state.store.get(REWARD_KEY))

    return score


async def _close(state: TaskState) -> None:
    if episode := _episodes.pop(state.uuid, None):
        await episode.close()
