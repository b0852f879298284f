"""An agent loop for verl. `examples/verl_agent_loop.yaml` registers it."""

import uuid
from collections.abc import Mapping
from typing import Any

from verl.experimental.agent_loop.agent_loop import AgentLoopBase, AgentLoopOutput
from verl.experimental.agent_loop.tool_parser import ToolParser
from verl.tools.schemas import OpenAIFunctionToolSchema
from verl.utils.profiler import simple_timer

from deskgym_env.episode import AsyncEpisode
from deskgym_env.tagged_text import CALL, END_CALL, read_json_call, split_text
from deskgym_env.task_rows import read_row
from deskgym_env.turns import Message


# It has no `@register`, which on import would replace the YAML file's entry and its settings.
class DeskgymAgentLoop(AgentLoopBase):  # type: ignore[misc]
    """Plays the instance that a dataset row names.

    Args:
        base_url: The server's address.
        run: Names the run in the server's log. The default is a row's `run`, else `trainer.experiment_name`.
        options: For `AsyncEpisode`, such as `headers`, `plain_names` and `patience_s`.
    """

    def __init__(
        self, base_url: str, run: str | None = None, options: Mapping[str, Any] | None = None, **verl: Any
    ) -> None:
        super().__init__(**verl)
        self._base_url, self._run, self._options = base_url, run, options or {}
        self._parser = ToolParser.get_tool_parser(self.rollout_config.multi_turn.format, self.tokenizer)

    async def run(self, sampling_params: dict[str, Any], **row: Any) -> AgentLoopOutput:
        step = row.get("global_steps")
        if step is None or row.get("group") is None:
            # verl's own name for the group keeps a row's epochs apart.
            row["group"] = row.get("uid") or row.get("group")
        run = self._run or row.get("run") or self.config.trainer.experiment_name
        labels = read_row(row, run=run, step=step)
        async with AsyncEpisode(self._base_url, **labels, **self._options) as episode:
            return await self._play(episode, list(row["raw_prompt"]), sampling_params)

    async def _play(
        self, episode: AsyncEpisode, messages: list[Message], sampling: dict[str, Any]
    ) -> AgentLoopOutput:
        limits, request_id = self.rollout_config, uuid.uuid4().hex
        lead = messages.pop()["content"] if messages and messages[-1]["role"] == "user" else ""
        messages.append({"role": "user", "content": lead + episode.messages[0]["content"]})
        ids = await self.ct_build_initial_tokens(messages, tools=episode.tools)
        # verl cuts a longer prompt's start, and the model would be graded on a task that it never saw.
        if len(ids) >= limits.prompt_length:
            raise ValueError(f"{episode.instance} needs a data.max_prompt_length over {limits.prompt_length}")
        if stops := self._parser.stop_token_ids:
            sampling = sampling | {"stop_token_ids": [*(sampling.get("stop_token_ids") or []), *stops]}
        mask: list[int] = []
        logprobs: list[float] | None = [] if sampling.get("logprobs") else None
        metrics: dict[str, float] = {}
        extra_fields: dict[str, Any] = {}
        turns = 0
        while True:
            room = limits.response_length - len(mask)
            with simple_timer("generate_sequences", metrics):
                output = await self.server_manager.generate(
                    request_id=request_id, prompt_ids=ids, sampling_params=sampling | {"max_tokens": room}
                )
            # Not every engine keeps to `max_tokens`, and a call beyond it must earn nothing.
            new_ids = output.token_ids[:room]
            if output.stop_reason in ("abort", "aborted") or not (mask or new_ids):
                raise RuntimeError(f"The engine broke off a turn of {episode.instance}, so it has no reward")
            if not new_ids:  # The model's context is full.
                break
            # The trainer needs the versions of the weights that began and ended the rollout.
            extra_fields = output.extra_fields | extra_fields
            extra_fields["max_global_steps"] = output.extra_fields.get("max_global_steps")
            turn = await self._read_turn(ids, new_ids, episode.tools)
            usage = {"prompt_tokens": len(ids), "completion_tokens": len(new_ids)}
            new_logprobs = None if logprobs is None else output.log_probs[:room]
            merged, mask, logprobs = await self.ct_merge_assistant_token(
                ids, new_ids, mask, logprobs, new_logprobs
            )
            ids, turns = merged.token_ids, turns + 1
            with simple_timer("tool_calls", metrics):
                results = await episode.step(turn, usage)
            is_out_of_results = limits.multi_turn.max_user_turns and turns > limits.multi_turn.max_user_turns
            if episode.done or turns == limits.multi_turn.max_assistant_turns or is_out_of_results:
                break
            messages.append(episode.messages[-len(results) - 1])
            merged, longer_mask, longer_logprobs = await self.ct_merge_context_msg(
                messages, messages + results, ids, mask, logprobs, tools=episode.tools
            )
            if len(longer_mask) >= limits.response_length:
                break
            ids, mask, logprobs, messages = merged.token_ids, longer_mask, longer_logprobs, messages + results
        reward = await episode.finish()
        return AgentLoopOutput(
            prompt_ids=ids[: -len(mask)],
            response_ids=ids[-len(mask) :],
            response_mask=mask,
            response_logprobs=logprobs,
            routed_experts=output.routed_experts,
            reward_score=reward,
            num_turns=2 * turns,
            metrics=metrics,
            # For DAPO's filter. Under the name `acc`, validation would count a lost episode as 0.
            extra_fields=extra_fields | {"reward_extra_info": {"score": reward}},
        )

    async def _read_turn(self, before: list[int], ids: list[int], tools: list[dict[str, Any]]) -> Message:
        text = self.tokenizer.decode(ids).removesuffix(self.tokenizer.eos_token)
        if self.tokenizer.decode(before[-16:]).rstrip().endswith("<think>"):
            text = "<think>" + text
        parts, calls = split_text(text), []
        if self.rollout_config.multi_turn.format == "hermes":
            calls = [read_json_call(block) for block in parts.calls]
        elif getattr(self._parser, "tool_call_start_token", None) == CALL:
            # One by one, as verl's parsers silently drop a call that they cannot read.
            for block in parts.calls:
                parsed = await self._parse(block, tools) if block.endswith(END_CALL) else []
                calls += parsed or [{"name": None}]
        else:
            calls = await self._parse(parts.reply + "".join(parts.calls), tools)
        return parts.as_message(calls)

    async def _parse(self, text: str, tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
        # These ids are only for the parser, which takes no text.
        ids = self.tokenizer.encode(text, add_special_tokens=False)
        _, calls = await self._parser.extract_tool_calls(ids, [_parser_schema(tool) for tool in tools])
        return [{"id": call.tool_call_id, "name": call.name, "arguments": call.arguments} for call in calls]


def _parser_schema(tool: dict[str, Any]) -> OpenAIFunctionToolSchema:
    """verl's schema needs a `type` of each parameter, which one that takes any value lacks."""
    function = tool["function"]
    properties = function["parameters"].get("properties", {})
    typed = {name: {"type": "object"} | schema for name, schema in properties.items()}
    parameters = {"type": "object", "properties": typed}
    return OpenAIFunctionToolSchema(type="function", function=function | {"parameters": parameters})
