"""The exports for fine-tuning, in TRL. It runs only when named; docs/training.md says how."""

import asyncio

import pytest
from datasets import load_dataset
from harness import deskgym, shared_runtime
from test_grpo import model_folder  # noqa: F401
from transformers import AutoTokenizer
from trl import SFTConfig, SFTTrainer, chat_template_utils
from wire import TASK, unique

from deskgym_env import AsyncEpisode

TASKS = [TASK, "line-oee-L7", "numeric-math", "sci_period-L1", "task-manager-hard"]


@pytest.fixture(scope="module", params=["tool-calls", "chat"])
def worked(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("worked")
    options = ["--instances", 2, "--format", request.param, "--out", folder / "worked.jsonl"]
    deskgym("export", "worked", *TASKS, *options, DESKGYM_RUNTIME_DIR=shared_runtime())
    return load_dataset("json", data_files=str(folder / "worked.jsonl"), split="train", cache_dir=folder)


def render(folder, template, row):
    source = getattr(chat_template_utils, f"{template}_chat_template")
    return AutoTokenizer.from_pretrained(folder).apply_chat_template(
        row["messages"], tools=row.get("tools"), chat_template=source, tokenize=False
    )


@pytest.mark.parametrize("template", ["qwen3", "qwen2_5", "llama3_1", "gptoss", "glm4moe"])
def test_a_template_renders_every_call_and_result(model_folder, worked, template):  # noqa: F811
    assert len(worked) == 2 * len(TASKS)
    for row in worked:
        text = render(model_folder, template, row)
        assert row["messages"][0]["content"].strip()[:40] in text
        for message in row["messages"]:
            for call in message.get("tool_calls") or []:
                # A loader that gave every call every key would put nulls here.
                assert None not in call["function"]["arguments"].values()
                assert call["function"]["name"] in text
        assert "tools" not in row or row["messages"][-1]["content"].split()[0] in text[-400:]


def test_logged_reasoning_and_parallel_calls_are_rendered(server, model_folder, tmp_path):  # noqa: F811
    async def play():
        async with AsyncEpisode(server.url, TASK, 1, run=run, plain_names=True) as episode:
            calls = [{"name": "list_files"}, {"name": "python", "arguments": '{"code": "print(6 * 7)"}'}]
            await episode.step({"reasoning_content": "First a look.", "tool_calls": calls})
            await episode.step("I give up.")

    run, out = unique(), tmp_path / "logged.jsonl"
    asyncio.run(play())
    deskgym(
        "export",
        "episodes",
        "--data-dir",
        server.data_dir,
        "--run",
        run,
        "--format",
        "tool-calls",
        "--out",
        out,
    )
    [row] = load_dataset("json", data_files=str(out), split="train", cache_dir=tmp_path)
    text = render(model_folder, "qwen3", row)
    assert "<think>\nFirst a look.\n</think>" in text and "<tool_response>\n42\n" in text
    assert '{"name": "python", "arguments": {"code": "print(6 * 7)"}}' in text and "end_episode" not in text


def test_the_supervised_trainer_takes_the_file(model_folder, worked, tmp_path):  # noqa: F811
    config = SFTConfig(
        str(tmp_path), max_steps=1, per_device_train_batch_size=1, max_length=None, use_cpu=True, bf16=False
    )
    config.assistant_only_loss, config.save_strategy = True, "no"
    trainer = SFTTrainer(model_folder, args=config, train_dataset=worked.select([0, 4]))
    assert trainer.train().training_loss > 0
