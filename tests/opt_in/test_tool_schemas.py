"""What transformers shows a model of each tool. It runs only when named; docs/training.md says how."""

import pytest
from listed_tools import LIST, ORDER, toolset_of
from transformers.utils import get_json_schema

from deskgym_env import EvidenceTools, ManagerTools, ScriptTools, ShellTools, make_toolset


def shown(kind, url, name):
    with kind(url) as environment:
        return get_json_schema(getattr(environment, name))["function"]


@pytest.mark.parametrize(
    ("written", "task_id"),
    [
        (ScriptTools, "exact-count-L1"),
        (ShellTools, "sci_period-L1"),
        (EvidenceTools, "numeric-math"),
        (ManagerTools, "task-manager-hard"),
    ],
)
def test_the_model_sees_the_servers_own_description(server, written, task_id):
    for tool in server.http.get("/api/tools", params={"task_id": task_id}).json()["tools"]:
        function = shown(written, server.url, tool["name"])
        assert function == shown(make_toolset(server.url, task_id), server.url, tool["name"])
        assert (function["name"], function["description"]) == (tool["name"], tool["description"])
        assert function["parameters"].get("required", []) == tool["inputSchema"].get("required", [])
        assert function["parameters"]["properties"].keys() == tool["inputSchema"].get("properties", {}).keys()


def test_each_kind_of_parameter_reaches_the_model(server):
    kind = toolset_of(ORDER, LIST)
    assert shown(kind, server.url, "list")["description"] == LIST["description"]
    function = shown(kind, server.url, "order")
    assert function["description"] == ORDER["description"].replace("Returns:", "returns:")
    assert function["parameters"]["required"] == ["name", "size"]
    properties = function["parameters"]["properties"]
    descriptions = {name: schema.pop("description") for name, schema in properties.items()}
    assert descriptions["name"] == "Which (one of: any on the menu)"
    assert descriptions["count"] == "How many. raises: the price. Default: 1."
    assert descriptions["note"] == "Note."
    assert properties == {
        "name": {"type": "string"},
        "size": {"type": "string", "enum": ["small", "large"]},
        "count": {"type": "integer"},
        "tip": {"type": "number", "nullable": True},
        "is_hot": {"type": "boolean"},
        "crust": {"type": "string", "enum": ["thin", "deep"], "nullable": True},
        "toppings": {"type": "array", "items": {"type": "string"}, "nullable": True},
        "extras": {"type": "object", "additionalProperties": {"type": "integer"}, "nullable": True},
        "address": {"type": "object", "additionalProperties": {}, "nullable": True},
        "slot": {"type": "array", "prefixItems": [{"type": "integer"}] * 2, "nullable": True},
        "table": {"type": ["integer", "string"], "nullable": True},
        "note": {},
    }
