"""Trains a model on the shift desk with TRL's GRPO, against a running server.

Usage: python examples/train_grpo.py --url http://127.0.0.1:8000 --run first-try --out ~/first-try
Set DESKGYM_TOKEN if the server asks for a token.
"""

import argparse

from trl import GRPOConfig, GRPOTrainer

from deskgym_env import ScriptTools, make_datasets


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a model on Deskgym's shift desk with GRPO.")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--model", default="Qwen/Qwen3-1.7B", help="its chat template must support tools")
    parser.add_argument("--run", default="grpo", help="the run's name on the dashboard")
    parser.add_argument("--out", required=True, help="the folder for checkpoints")
    parser.add_argument("--tasks", nargs="+", help="task ids; the whole desk by default")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--group-size", type=int, default=8)
    parser.add_argument("--max-tokens", type=int, default=4096, help="for a rollout, tool results included")
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()

    datasets = make_datasets(options.url, desk="shift", task_ids=options.tasks, test_instances=2)
    config = GRPOConfig(
        output_dir=options.out,
        max_steps=options.steps,
        num_generations=options.group_size,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=4 * options.group_size,
        per_device_eval_batch_size=options.group_size,
        eval_strategy="steps",
        eval_steps=50,
        logging_steps=1,
        max_completion_length=options.max_tokens,
        chat_template_kwargs={"enable_thinking": False},
        use_cpu=options.cpu,
        bf16=not options.cpu,
    )

    def make_environment() -> ScriptTools:
        # Skipping is safe here, as the episode's reward is the only one.
        return ScriptTools(
            options.url, run=options.run, step=lambda: trainer.state.global_step, skip_lost=True
        )

    trainer = GRPOTrainer(
        model=options.model,
        args=config,
        train_dataset=datasets["train"],
        eval_dataset=datasets["test"],
        environment_factory=make_environment,
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
