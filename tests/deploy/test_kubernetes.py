"""The manifests, against Kubernetes's schemas and against the server that they start."""

import json

import kubernetes_validate
import pytest
import yaml
from harness import ROOT, deskgym

FOLDER = ROOT / "deploy/kubernetes"
FILES = yaml.safe_load((FOLDER / "kustomization.yaml").read_text())["resources"]
MANIFESTS = [manifest for name in FILES for manifest in yaml.safe_load_all((FOLDER / name).read_text())]
POD = MANIFESTS[0]["spec"]["template"]


def test_every_manifest_fits_its_schema_and_selects_the_pods():
    for manifest in MANIFESTS:
        kubernetes_validate.validate(manifest, "1.37", strict=True)
        selector = manifest["spec"]["selector"]
        assert selector.get("matchLabels", selector) == POD["metadata"]["labels"]
    with pytest.raises(kubernetes_validate.ValidationError, match="mistyped"):
        kubernetes_validate.validate(MANIFESTS[0] | {"mistyped": 1}, "1.37", strict=True)


def test_a_server_with_the_pods_settings_answers_its_probes_without_the_token(start_server, tmp_path):
    (container,) = POD["spec"]["containers"]
    settings = {variable["name"]: variable.get("value", "from the Secret") for variable in container["env"]}
    assert all(f"[env: {name}" in " ".join(deskgym("serve", "--help").stdout.split()) for name in settings)
    assert POD["spec"]["terminationGracePeriodSeconds"] > int(settings["DESKGYM_DRAIN_S"]) + 10

    server = start_server(**settings | {"DESKGYM_DATA_DIR": tmp_path})
    probes = [container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("startup", "readiness", "liveness")]
    assert [server.http.get(path).status_code for path in [*probes, "/metrics"]] == [200] * 4
    assert server.http.post("/reset").status_code == 401
    assert all(json.loads(line) for line in server.messages().splitlines())
