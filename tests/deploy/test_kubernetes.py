"""The manifests, against Kubernetes's schemas and against the servers that they start."""

import json
from urllib.parse import urlsplit

import kubernetes_validate
import pytest
import yaml
from harness import ROOT, deskgym
from wire import END_EPISODE, HttpSession, ended

FOLDER = ROOT / "deploy/kubernetes"
FILES = yaml.safe_load((FOLDER / "kustomization.yaml").read_text())["resources"]
MANIFESTS = [manifest for name in FILES for manifest in yaml.safe_load_all((FOLDER / name).read_text())]
SPECS = {(manifest["kind"], manifest["metadata"]["name"]): manifest["spec"] for manifest in MANIFESTS}
PODS = {name: spec["template"] for (kind, name), spec in SPECS.items() if kind == "StatefulSet"}


def container_of(name):
    (container,) = PODS[name]["spec"]["containers"]
    return container


def settings_of(name):
    """A variable that comes from a Secret gets the reference as its value."""
    return {each["name"]: each.get("value") or str(each["valueFrom"]) for each in container_of(name)["env"]}


def test_every_manifest_is_listed_and_fits_its_schema():
    assert {path.name for path in FOLDER.iterdir()} == {*FILES, "kustomization.yaml"}
    for manifest in MANIFESTS:
        kubernetes_validate.validate(manifest, "1.37", strict=True)
    with pytest.raises(kubernetes_validate.ValidationError, match="mistyped"):
        kubernetes_validate.validate(MANIFESTS[0] | {"mistyped": 1}, "1.37", strict=True)


def test_nothing_selects_both_the_hub_and_the_replicas():
    def selected(spec):
        wanted = spec["selector"].get("matchLabels", spec["selector"])
        return [name for name, pod in PODS.items() if wanted.items() <= pod["metadata"]["labels"].items()]

    assert {key: selected(spec) for key, spec in SPECS.items()} == {
        ("StatefulSet", "deskgym"): ["deskgym"],
        ("Service", "deskgym"): ["deskgym"],
        ("Service", "deskgym-replicas"): ["deskgym"],
        ("PodDisruptionBudget", "deskgym"): ["deskgym"],
        ("StatefulSet", "deskgym-hub"): ["deskgym-hub"],
        ("Service", "deskgym-hub"): ["deskgym-hub"],
    }


def test_the_replicas_report_to_one_hub_that_keeps_its_log():
    hub, address = SPECS["StatefulSet", "deskgym-hub"], urlsplit(settings_of("deskgym")["DESKGYM_REPORT_TO"])
    assert address.hostname == "deskgym-hub"
    assert [port["port"] for port in SPECS["Service", address.hostname]["ports"]] == [address.port]
    scaled = yaml.safe_load((FOLDER / "kustomization.yaml").read_text())["replicas"]
    assert hub["replicas"] == 1 and [each["name"] for each in scaled] == ["deskgym"]
    assert container_of("deskgym-hub")["image"] == container_of("deskgym")["image"]
    mounts = {mount["name"]: mount["mountPath"] for mount in container_of("deskgym-hub")["volumeMounts"]}
    (claim,) = hub["volumeClaimTemplates"]
    assert settings_of("deskgym-hub")["DESKGYM_DATA_DIR"].startswith(mounts[claim["metadata"]["name"]] + "/")


def test_the_fields_that_kubernetes_cannot_change_are_as_they_were_released():
    """So these manifests can be applied over those of commit cb40918."""
    spec = SPECS["StatefulSet", "deskgym"]
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "50Gi"}}}
    assert {name: value for name, value in spec.items() if name != "template"} == {
        "serviceName": "deskgym-replicas",
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": {"app.kubernetes.io/name": "deskgym"}},
        "volumeClaimTemplates": [{"metadata": {"name": "log"}, "spec": claim}],
    }
    assert [SPECS["Service", name].get("clusterIP") for name in ("deskgym", "deskgym-replicas")] == [
        None,
        "None",
    ]


def test_servers_with_the_pods_settings_answer_their_probes_and_work_together(start_server, tmp_path):
    usage = " ".join(deskgym("serve", "--help").stdout.split())

    def start(name, **changes):
        settings = settings_of(name)
        assert all(f"[env: {variable}" in usage for variable in settings)
        assert (
            PODS[name]["spec"]["terminationGracePeriodSeconds"] > int(settings.get("DESKGYM_DRAIN_S", 0)) + 10
        )
        server = start_server(**settings | {"DESKGYM_DATA_DIR": tmp_path / name} | changes)
        kinds = "startup", "readiness", "liveness"
        probes = [container_of(name)[f"{kind}Probe"]["httpGet"]["path"] for kind in kinds]
        assert [server.http.get(path).status_code for path in [*probes, "/metrics"]] == [200] * 4
        assert server.http.post("/reset").status_code == 401
        server.http.headers["X-Deskgym-Token"] = settings["DESKGYM_TOKEN"]
        return server

    hub = start("deskgym-hub")
    replica = start("deskgym", DESKGYM_REPORT_TO=hub.url)
    HttpSession(replica, task_id="line-oee-Lauto", run="pods").step(END_EPISODE)
    assert ended(hub, "pods")["outcome"] == "gave_up"
    assert all(json.loads(line) for server in (hub, replica) for line in server.messages().splitlines())
