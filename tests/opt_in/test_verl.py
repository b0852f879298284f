"""verl's own dataset and workers on the CPU. It runs only when named; docs/other-trainers.md says how."""

import asyncio
import signal
import uuid
from pathlib import Path

import datasets
import hydra
import numpy as np
import pytest
import verl
from harness import ROOT, eventually, show
from omegaconf import OmegaConf
from tagged_calls import TASK, WORKSPACE_TASK, call, right_answer, work_without_submitting
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, Qwen3Config
from verl.experimental.agent_loop import AgentLoopWorker
from verl.protocol import DataProto
from verl.trainer.ppo.v1 import agent_loop_tq
from verl.utils import tensordict_utils
from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn
from verl.workers.rollout.replica import TokenOutput

from deskgym_env import EpisodeLostError, make_datasets

END = "<|im_end|>"
PROMPT_LENGTH = 8000
TEMPLATE = (
    "{% if tools %}<|im_start|>system\n{{ tools | tojson }}<|im_end|>\n{% endif %}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% if think %}<think>\n{% endif %}{% endif %}"
)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """A tokenizer of bytes and the pair "th". Nothing is downloaded."""
    symbols = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "th"]
    bytewise = Tokenizer(models.BPE({symbol: number for number, symbol in enumerate(symbols)}, [("t", "h")]))
    bytewise.pre_tokenizer, bytewise.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    folder = tmp_path_factory.mktemp("model")
    PreTrainedTokenizerFast(
        tokenizer_object=bytewise, eos_token=END, pad_token="<|pad|>", chat_template=TEMPLATE
    ).save_pretrained(folder)
    Qwen3Config(architectures=["Qwen3ForCausalLM"]).save_pretrained(folder)
    return folder


class ScriptedEngine:
    """Gives each rollout one script. A turn is a text, or a function that gives the engine's output."""

    def __init__(self, scripts):
        self.scripts, self.turns, self.requests = iter(scripts), {}, []

    def spell(self, text):
        """Letter by letter, so tokenizing the text again would give other ids."""
        return [self.tokenizer.encode(letter)[0] for letter in text] + [self.tokenizer.eos_token_id]

    async def generate(self, request_id, *, prompt_ids, sampling_params):
        if request_id not in self.turns:
            self.turns[request_id] = iter(next(self.scripts))
        self.requests.append((list(prompt_ids), sampling_params))
        turn = next(self.turns[request_id])
        if isinstance(turn := turn() if callable(turn) else turn, TokenOutput):
            return turn
        ids, version = self.spell(turn), len(self.requests)
        return TokenOutput(
            token_ids=ids,
            log_probs=[-1.0 - token for token in ids] if sampling_params["logprobs"] else None,
            extra_fields={"min_global_steps": version, "max_global_steps": version},
        )


class Trainer:
    """Feeds a worker as verl's trainers do, but without Ray."""

    def __init__(self, server, model_folder, folder):
        self.server, self.model_folder, self.folder = server, model_folder, folder
        self.run, self.options = str(uuid.uuid4()), {"plain_names": True}

    def prepare(self, worker_class, scripts, settings, task=TASK, split="train"):
        loops = OmegaConf.load(ROOT / "examples/verl_agent_loop.yaml")
        loops[0].base_url, loops[0].options = self.server.url, self.options
        OmegaConf.save(loops, self.folder / "loops.yaml")
        overrides = {
            "actor_rollout_ref.model.path": self.model_folder,
            "actor_rollout_ref.rollout.name": "vllm",
            "actor_rollout_ref.rollout.calculate_log_probs": True,
            "actor_rollout_ref.rollout.agent.agent_loop_config_path": self.folder / "loops.yaml",
            "actor_rollout_ref.rollout.agent.default_agent_loop": "deskgym",
            "data.max_prompt_length": PROMPT_LENGTH,
            "data.max_response_length": 8000,
            "trainer.experiment_name": self.run,
        } | settings
        with hydra.initialize_config_dir(
            str(Path(verl.__file__).parent / "trainer/config"), version_base=None
        ):
            config = hydra.compose("ppo_trainer", [f"{key}={value}" for key, value in overrides.items()])
        self.engine = ScriptedEngine(scripts)
        worker = worker_class(config, self.engine)
        self.tokenizer = self.engine.tokenizer = worker.tokenizer
        rows = make_datasets(self.server.url, task_ids=[task], train_instances=1, test_instances=1)
        rows[split].to_parquet(self.folder / "rows.parquet")
        batch = collate_fn([RLHFDataset(str(self.folder / "rows.parquet"), self.tokenizer, config.data)[0]])
        return worker, batch | {"uid": np.array([str(uuid.uuid4())], dtype=object)}

    def play(self, *scripts, settings=None, **rows):
        """With the worker of `trainer.use_v1=false`, which returns the padded batch."""
        worker, batch = self.prepare(AgentLoopWorker, scripts, settings or {}, **rows)
        return asyncio.run(worker.generate_sequences(DataProto.from_single_dict(batch).repeat(len(scripts))))

    def play_v1(self, monkeypatch, *scripts, **rows):
        """With the default trainer's worker. Returns what it puts in its queue, and the group's status."""
        rollouts, statuses = [], []

        async def put_status(tag, **_):
            statuses.append(tag["status"])

        async def put_rollout(fields, tags, **_):
            rollouts.append(tags[0] | {"reward": fields["rm_scores"][0].sum().item()})

        monkeypatch.setattr(agent_loop_tq.tq, "init", lambda: None)
        monkeypatch.setattr(agent_loop_tq.tq, "async_kv_put", put_status)
        monkeypatch.setattr(agent_loop_tq.tq, "async_kv_batch_put", put_rollout)
        worker_class = agent_loop_tq.AgentLoopWorkerTQ.__ray_actor_class__
        worker, batch = self.prepare(
            worker_class, scripts, {"actor_rollout_ref.rollout.n": len(scripts)}, **rows
        )
        batch = tensordict_utils.get_tensordict(batch)
        tensordict_utils.assign_non_tensor_data(batch, "global_steps", 7)

        async def generate():
            await worker.generate_sequences(batch)
            await asyncio.gather(*worker.background_tasks)

        asyncio.run(generate())
        return rollouts, statuses[-1]

    def episodes(self):
        return self.server.episodes(run=self.run)

    def last_prompt(self):
        return self.tokenizer.decode(self.engine.requests[-1][0])

    def has_no_session(self):
        return "\ndeskgym_sessions 0\n" in self.server.http.get("/metrics").text


@pytest.fixture
def trainer(server, model_folder, tmp_path, monkeypatch):
    # `load_dataset` would otherwise report each use to the Hub.
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    return Trainer(server, model_folder, tmp_path)


def rewards(output):
    return output.batch["rm_scores"].sum(dim=1).tolist()


def response(output, field):
    length = output.batch["attention_mask"][0, PROMPT_LENGTH:].sum()
    return output.batch[field][0, :length].tolist()


def test_a_test_row_is_one_group_at_the_trainers_step(trainer, monkeypatch):
    scripts = [call("list_files"), right_answer(2**52)], [call("submit", answer="-1")], ["I give up."]
    rollouts, status = trainer.play_v1(monkeypatch, *scripts, split="test")
    assert (sorted(rollout["reward"] for rollout in rollouts), status) == ([0, 0, 1], "finished")
    solved = max(rollouts, key=lambda rollout: rollout["reward"])
    assert solved["min_global_steps"] < solved["max_global_steps"]
    episodes = trainer.episodes()
    assert sorted(episode["outcome"] for episode in episodes) == ["gave_up", "solved", "wrong"]
    assert {(episode["seed"], episode["step"]) for episode in episodes} == {(2**52, 7)}
    assert len({episode["group_id"] for episode in episodes}) == 1
    assert eventually(trainer.has_no_session)


def test_without_a_step_each_epoch_of_a_row_is_a_group(trainer):
    for _ in range(2):
        assert sorted(rewards(trainer.play([right_answer()], ["No."]))) == [0, 1]
    groups = [episode["group_id"] for episode in trainer.episodes()]
    assert groups[0] == groups[1] != groups[2] == groups[3]


def test_ids_mask_and_log_probs_are_exact(trainer):
    write = call("python", code="open('n', 'w').write('forty-two')")
    read = call("python", code="print(open('n').read())")
    turns = [f"<think>Hmm.</think>Both, then.{write}{read}", right_answer()]
    output = trainer.play(turns)
    first, second = map(trainer.engine.spell, turns)
    assert first != trainer.tokenizer.encode(turns[0] + END)
    ids = response(output, "responses")
    between = ids[len(first) : -len(second)]
    assert ids == first + between + second
    mask = [1] * len(first) + [0] * len(between) + [1] * len(second)
    assert response(output, "response_mask") == mask
    log_probs = [(-1.0 - token) * bit for token, bit in zip(ids, mask, strict=True)]
    assert response(output, "rollout_log_probs") == log_probs
    assert response(output, "rm_scores") == [0] * (len(ids) - 1) + [1]

    (prompt, _), (later_prompt, sampling) = trainer.engine.requests
    assert output.batch["prompts"][0, -len(prompt) :].tolist() == prompt
    assert later_prompt == prompt + first + between
    assert sampling["max_tokens"] == 8000 - len(first + between)
    assert show(TASK, 0)["instruction"].strip() in trainer.tokenizer.decode(prompt)
    assert '"name": "read_file"' in trainer.tokenizer.decode(prompt)
    _, written, was_read = trainer.tokenizer.decode(between).split("<|im_start|>tool")
    assert "forty-two" in was_read and "forty-two" not in written

    (episode,) = trainer.episodes()
    assert (episode["completion_tokens"], episode["context_tokens"]) == (len(ids), len(prompt + ids))
    report = trainer.server.http.get(f"/api/episodes/{episode['id']}").json()["steps"][0]["report"]
    assert (report["reply"], report["reasoning"]) == ("Both, then.", "Hmm.")


def test_log_probs_are_optional(trainer):
    settings = {"actor_rollout_ref.rollout.calculate_log_probs": False}
    output = trainer.play([call("list_files"), right_answer()], settings=settings)
    assert rewards(output) == [1] and "rollout_log_probs" not in output.batch


@pytest.mark.parametrize(
    ("botched", "remedy"),
    [
        ('<tool_call>{"name": "submit", "arguments": {"answer": 1,}}</tool_call>', "not valid JSON"),
        ('<tool_call>{"name": "submit", "arguments": {"ans', "cut short"),
        ('<tool_call>{"name": 7, "arguments": {}}</tool_call>', "name of a tool"),
        ('<tool_call>{"name": "read_file"}</tool_call>', 'needs the argument "path"'),
        (call("\ud800"), "Unknown tool"),
    ],
)
def test_a_botched_call_costs_a_call(trainer, botched, remedy):
    assert rewards(trainer.play([call("list_files") + botched, right_answer()])) == [1]
    assert remedy in trainer.last_prompt().rpartition("<|im_start|>tool")[2]
    assert trainer.episodes()[0]["calls"] == 3


def test_another_format_goes_through_its_own_parser(trainer):
    answer = show(TASK, 0)["reference"][-1]["args"]["answer"]
    submit = f"<tool_call><function=submit><parameter=answer>{answer}</parameter></function></tool_call>"
    turns = ["<tool_call>submit</tool_call><tool_call><function=submit><parameter=answer>1", submit]
    settings = {"actor_rollout_ref.rollout.multi_turn.format": "qwen3_coder"}
    assert rewards(trainer.play(turns, settings=settings)) == [1]
    assert trainer.last_prompt().count("name of a tool") == 2


def test_thinking_is_never_a_call(trainer):
    replies = ["<think>{}</think>No.", "{}</think>No.", "<think>{}"]
    assert rewards(trainer.play(*([reply.format(right_answer())] for reply in replies))) == [0, 0, 0]
    opened = {"+data.apply_chat_template_kwargs.think": True}
    assert rewards(trainer.play([right_answer()], settings=opened)) == [0]
    assert {episode["outcome"] for episode in trainer.episodes()} == {"gave_up"}
    assert rewards(trainer.play(["So.</think>" + right_answer()], settings=opened)) == [1]


@pytest.mark.parametrize(("limit", "turns"), [("max_assistant_turns", 1), ("max_user_turns", 2)])
def test_the_last_turn_grades_the_workspace(trainer, limit, turns):
    script = [call("bash", command="true")] * (turns - 1) + [work_without_submitting()]
    settings = {f"actor_rollout_ref.rollout.multi_turn.{limit}": 1}
    assert rewards(trainer.play(script, task=WORKSPACE_TASK, settings=settings)) == [1]


def test_results_that_do_not_fit_are_left_out_and_the_workspace_is_graded(trainer):
    work = work_without_submitting()
    output = trainer.play([work], task=WORKSPACE_TASK, settings={"data.max_response_length": len(work) + 5})
    assert rewards(output) == [1]
    assert response(output, "responses") == trainer.engine.spell(work)


def test_a_full_context_grades_the_workspace(trainer):
    script = [work_without_submitting(), TokenOutput(token_ids=[], stop_reason="length")]
    assert rewards(trainer.play(script, task=WORKSPACE_TASK)) == [1]


def test_a_call_beyond_the_length_earns_nothing(trainer):
    output = trainer.play(["." * 50 + right_answer()], settings={"data.max_response_length": 50})
    assert rewards(output) == [0]
    assert output.batch["response_mask"].tolist() == [[1] * 50]
    assert output.batch["rollout_log_probs"].shape == (1, 50)


def test_a_prompt_that_verl_would_cut_raises(trainer):
    with pytest.raises(ValueError, match="max_prompt_length"):
        trainer.play([], settings={"data.max_prompt_length": 512})
    assert eventually(trainer.has_no_session)


def test_an_aborted_generation_raises(trainer):
    with pytest.raises(RuntimeError, match="broke off"):
        trainer.play([TokenOutput(token_ids=[1], log_probs=[0.0], stop_reason="aborted")])
    assert eventually(trainer.has_no_session)


def killing(server):
    def turn():
        server.stop(signal.SIGKILL)
        return right_answer()

    return turn


def test_a_lost_episode_raises(trainer, start_server):
    trainer.server = start_server()
    with pytest.raises(EpisodeLostError):
        trainer.play([killing(trainer.server)])


def test_the_default_trainer_gets_no_rollout_of_a_lost_episode(trainer, start_server, monkeypatch):
    trainer.server = start_server()
    assert trainer.play_v1(monkeypatch, [killing(trainer.server)]) == ([], "failure")


def test_headers_can_come_from_the_environment(trainer, start_server, monkeypatch):
    token = uuid.uuid4().hex
    trainer.server = start_server(DESKGYM_TOKEN=token)
    trainer.options["headers"] = {"X-Deskgym-Token": "${oc.env:SECRET}"}
    monkeypatch.setenv("SECRET", "wrong")
    with pytest.raises(ConnectionError):
        trainer.play([right_answer()])
    monkeypatch.setenv("SECRET", token)
    assert rewards(trainer.play([right_answer()])) == [1]
