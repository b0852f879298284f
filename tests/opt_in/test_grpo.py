"""A real `GRPOTrainer` on the CPU. It runs only when named; docs/training.md says how."""

import functools
import math
import signal
import subprocess
import sys
import time
import uuid

import pytest
import torch
from harness import ROOT, clean_environment, show
from tagged_calls import TASK, call, right_answer
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, Qwen3Config
from transformers.utils import get_json_schema
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen3_chat_template

from deskgym_env import (
    EpisodeLostError,
    EvidenceTools,
    GenericTools,
    ManagerTools,
    ScriptTools,
    ShellTools,
    make_curriculum,
    make_datasets,
)

END_OF_TURN = "<|im_end|>"


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """A random model that reads bytes, with Qwen3's chat template. Nothing is downloaded."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({symbol: number for number, symbol in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer, bytewise.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=bytewise,
        eos_token=END_OF_TURN,
        pad_token="<|pad|>",
        chat_template=qwen3_chat_template,
    )
    config = Qwen3Config(
        vocab_size=len(tokenizer),
        hidden_size=16,
        intermediate_size=16,
        head_dim=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        num_key_value_heads=1,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    folder = tmp_path_factory.mktemp("model")
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


class ScriptedTrainer(GRPOTrainer):
    """Only sampling is replaced. `turns` gives, turn by turn, the text of each rollout that goes on."""

    def __init__(self, server, model_folder, out, turns, size=4, **options):
        self.turns = iter(turns)
        config = GRPOConfig(
            output_dir=str(out),
            max_steps=1,
            num_generations=size,
            per_device_train_batch_size=size,
            max_completion_length=1024,
            learning_rate=0.01,
            use_cpu=True,
            bf16=False,
            save_strategy="no",
            logging_steps=1000,
        )
        super().__init__(
            model_folder,
            args=config,
            train_dataset=make_datasets(server.url, task_ids=[TASK], train_instances=1)["train"],
            environment_factory=lambda: ScriptTools(
                server.url, step=lambda: self.state.global_step, **options
            ),
        )

    def _generate_single_turn(self, prompt_ids, *_, **__):
        texts = next(self.turns)
        assert len(texts) == len(prompt_ids)
        return [self.processing_class.encode(text + END_OF_TURN) for text in texts], None, None

    def scores(self):
        return list(self._logs["rewards"]["ScriptTools"]), list(self._logs["advantages"])


def test_a_mixed_group_moves_the_model_and_is_one_group_in_the_log(server, model_folder, tmp_path):
    run = str(uuid.uuid4())
    turns = [
        [call("python", code="print(6 * 7)"), call("submit", answer="-1"), right_answer(), "I give up."],
        [right_answer(), right_answer(), call("submit", answer="-1")],
        ["Done."] * 3,
    ]
    trainer = ScriptedTrainer(server, model_folder, tmp_path, turns, run=run)
    before = trainer.model.lm_head.weight.detach().clone()
    trainer.train()

    rewards, advantages = trainer.scores()
    assert rewards == [1, 0, 1, 0]
    assert advantages == pytest.approx([0.866, -0.866, 0.866, -0.866], abs=0.001)
    assert not torch.equal(before, trainer.model.lm_head.weight)
    assert show(TASK, 0)["instruction"].strip() in trainer._logs["prompt"][0][-1]["content"]
    assert trainer._logs["completion"][0][1]["content"].strip() == "42"

    episodes = server.episodes(run=run)[::-1]
    assert [episode["outcome"] for episode in episodes] == ["solved", "wrong", "solved", "gave_up"]
    assert len({episode["group_id"] for episode in episodes}) == 1
    assert {episode["step"] for episode in episodes} == {0}
    (stats,) = server.http.get("/api/stats", params={"run": run}).json()["tasks"]
    assert (stats["groups"], stats["mixed_groups"]) == (1, 1)


def test_a_turns_calls_run_together_across_the_batch_and_in_order_within_a_rollout(
    server, model_folder, tmp_path
):
    """It also prints the turn's time beside the sum of its sleeps, which `pytest -s` shows."""
    size, run, moments = 32, str(uuid.uuid4()), []
    nap = call("python", code="import time; start = time.time(); time.sleep(1); print(start, time.time())")
    writes = [call("python", code=f"open('n', 'a').write('{number}')") for number in range(3)]

    def turns():
        yield [nap] * size
        yield ["\n".join([*writes, call("python", code="print(open('n').read())")])] * size
        yield ["Done."] * size

    class Timed(ScriptedTrainer):
        def _generate_single_turn(self, *arguments, **options):
            moments.append(time.monotonic())
            return super()._generate_single_turn(*arguments, **options)

    trainer = Timed(server, model_folder, tmp_path, turns(), size, run=run)
    trainer.train()
    print(f"\nA turn of {size} sleeps of a second took {moments[1] - moments[0]:.2f} s")
    completions = trainer._logs["completion"]
    starts, ends = zip(*(map(float, turns[1]["content"].split()) for turns in completions), strict=True)
    assert len(starts) == size and max(starts) < min(ends)
    assert {turns[-2]["content"].strip() for turns in completions} == {"012"}


def turns_that_lose_the_last_rollout(server):
    yield [right_answer(), call("submit", answer="-1"), right_answer(), call("list_files")]
    server.stop(signal.SIGKILL)
    yield ["Done."] * 3 + [right_answer()]
    yield ["Done."]


def test_a_lost_episode_stops_the_training(start_server, model_folder, tmp_path):
    server = start_server()
    trainer = ScriptedTrainer(server, model_folder, tmp_path, turns_that_lose_the_last_rollout(server))
    with pytest.raises(EpisodeLostError):
        trainer.train()


def test_a_skipped_episode_has_no_advantage_and_no_part_in_the_baseline(start_server, model_folder, tmp_path):
    server = start_server()
    turns = turns_that_lose_the_last_rollout(server)
    trainer = ScriptedTrainer(server, model_folder, tmp_path, turns, skip_lost=True)
    trainer.train()
    rewards, advantages = trainer.scores()
    assert rewards[:3] == [1, 0, 1] and math.isnan(rewards[3])
    assert advantages == pytest.approx([0.577, -1.155, 0.577, 0], abs=0.001)


@pytest.mark.parametrize("kind", [ScriptTools, ShellTools, EvidenceTools, ManagerTools, GenericTools])
def test_transformers_can_describe_every_tool(server, kind):
    environment = kind(server.url)
    for name in (name for name in vars(kind) if not name.startswith("_")):
        schema = get_json_schema(getattr(environment, name))["function"]
        assert schema["name"] == name and "self" not in schema["parameters"]["properties"]


def test_the_datasets_hold_whole_seeds(server):
    datasets = make_datasets(server.url, desk="manager", train_instances=5, test_instances=2)
    assert datasets.num_rows == {"train": 15, "test": 6}
    assert datasets["test"].column_names == ["prompt", "task_id", "seed", "group"]
    assert datasets["test"][-1]["seed"] == 2**52 + 1


def test_a_task_without_test_instances_leaves_that_dataset_empty(start_server, tmp_path):
    (tmp_path / "sums.csv").write_text("question,answer,split\n1 + 1?,2,train\n1 + 2?,3,train\n")
    datasets = make_datasets(start_server("--tasks-dir", tmp_path).url, desk="own")
    assert datasets.num_rows == {"train": 2, "test": 0}
    assert datasets["test"].column_names == datasets["train"].column_names


@pytest.mark.parametrize("is_endless", [False, True])
def test_a_trainer_takes_rows_that_leave_the_level_to_the_server(server, model_folder, tmp_path, is_endless):
    run, choice = str(uuid.uuid4()), {"desk": "line-oee", "levels": "auto"}
    rows = (
        make_curriculum(server.url, run=run, **choice)
        if is_endless
        else make_datasets(server.url, **choice)["train"]
    )
    config = GRPOConfig(
        output_dir=str(tmp_path),
        max_steps=3,
        shuffle_dataset=False,
        num_generations=2,
        per_device_train_batch_size=2,
        max_completion_length=4,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
    )
    factory = functools.partial(ScriptTools, server.url, run=run)
    GRPOTrainer(model_folder, args=config, train_dataset=rows, environment_factory=factory).train()
    played = server.episodes(run=run)
    assert {(row["auto_id"], row["task_id"]) for row in played} == {("line-oee-Lauto", "line-oee-L1")}
    assert (len(played), len({row["group_id"] for row in played})) == (6, 3)


def test_a_curriculum_follows_the_weights_as_training_goes(server, model_folder, tmp_path):
    run, tasks = str(uuid.uuid4()), [TASK, "line-oee-L1"]
    config = GRPOConfig(
        output_dir=str(tmp_path),
        max_steps=6,
        shuffle_dataset=False,
        num_generations=2,
        per_device_train_batch_size=2,
        max_completion_length=4,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
    )
    GRPOTrainer(
        model_folder,
        args=config,
        train_dataset=make_curriculum(server.url, run=run, task_ids=iter(tasks), rows_a_round=1),
        environment_factory=lambda: ScriptTools(server.url, run=run),
    ).train()
    episodes = server.episodes(run=run)[::-1]
    assert [episode["seed"] for episode in episodes] == sorted([*range(6)] * 2)
    assert len({episode["group_id"] for episode in episodes}) == 6

    def groups_behind(round_number):
        reply = server.http.get(
            "/api/weights", params={"run": run, "round": round_number, "levels": "all"}
        ).json()
        return sum(task["recent_groups"] for task in reply["tasks"])

    # The trainer reads a little ahead. A round that it never asked for would have all six.
    assert groups_behind(0) == 0 < groups_behind(5) < 6


def test_the_example_trains(server, model_folder, tmp_path):
    run = str(uuid.uuid4())
    command = [sys.executable, ROOT / "examples/train_grpo.py", "--url", server.url, "--run", run, "--cpu"]
    command += ["--model", model_folder, "--out", tmp_path, "--tasks", TASK]
    command += ["--steps", "2", "--group-size", "2", "--max-tokens", "8"]
    subprocess.run(command, env=clean_environment(PYTHONPATH=ROOT / "python"), check=True)
    assert {episode["step"] for episode in server.episodes(run=run)} >= {0, 1}
    assert (tmp_path / "model.safetensors").exists()
