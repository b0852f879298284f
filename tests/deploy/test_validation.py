"""`openenv validate` on a clean export of the folder, with a running server in place of the image."""

import json
import math
from types import SimpleNamespace

import hub
import pytest
import yaml
from harness import ROOT, deskgym
from openenv.cli.__main__ import app as openenv_command
from openenv.validation.providers.docker import _snapshot
from openenv.validation.runner import run_validation
from openenv.validation.types import ProviderCapability
from typer.testing import CliRunner
from wire import ended, transcript

DECLARED = yaml.safe_load((ROOT / "openenv.yaml").read_text())["validation"]
PLAN = json.loads((ROOT / DECLARED["execution"]["probe_path"]).read_text())
DEADLINE_S = 55
CHECKS = [
    "static.manifest",
    "runtime.startup",
    "runtime.reward_well_formed",
    "runtime.observation_schema",
    "runtime.state_contract",
]


def provider_of(server):
    """Stands in for Docker: builds nothing, and hands over a server that is already running."""
    subject = SimpleNamespace(base_url=server.url, inspect=dict, stop=lambda: None)
    return SimpleNamespace(
        name="stub",
        capabilities={ProviderCapability.IMAGE_BUILD},
        supported_network_modes={"no-network"},
        build=lambda root, execution: "sha256:" + "0" * 64,
        start=lambda spec: subject,
    )


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    return hub.export(tmp_path_factory.mktemp("export"))


def test_the_openenv_command_passes_a_clean_export(export):
    # The higher levels would build the image.
    result = CliRunner().invoke(openenv_command, ["validate", str(export), "--level", "static", "--json"])
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["verdict"] == "pass"


def test_the_runtime_checks_pass_and_the_plan_solves_its_task(export, server):
    report = run_validation(export, provider=provider_of(server))
    # Most of the validator's checks are skipped, as it does not implement them yet.
    made = {result.check_id: result for result in report.results if result.status.value != "skip"}
    assert [result for result in made.values() if result.status.value != "pass"] == []
    assert set(made) >= set(CHECKS)
    # Those checks would pass as well if every call were refused.
    episode = ended(server, PLAN["reset"]["options"]["run"])
    steps = transcript(server, episode)["steps"]
    assert [step["observation"]["ok"] for step in steps] == [True] * len(PLAN["actions"])
    assert episode["reward"] == 1


def test_the_validator_builds_from_the_whole_source(export, tmp_path):
    # It leaves out names such as `secrets/`, `*_secret.*` and `*.key`, whatever they hold.
    _snapshot(export, tmp_path, max_bytes=1 << 30, deadline=math.inf)
    names = [path.relative_to(export) for path in export.rglob("*")]
    assert [name for name in names if not (tmp_path / name).exists()] == []


def test_the_declared_time_covers_the_longest_episode_that_runs_code():
    budgets = [
        task["budget_calls"] for task in json.loads(deskgym("tasks").stdout) if task["desk"] != "manager"
    ]
    assert max(budgets) * DEADLINE_S <= DECLARED["resources"]["episode_timeout_s"]
