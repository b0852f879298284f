"""The classes for TRL take each tool's description and parameters from the server."""

import asyncio
import functools
import inspect
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from typing import Any, Literal, get_type_hints

import pytest
import write_toolsets
from harness import show, task_ids
from listed_tools import LIST, ORDER, toolset_of

from deskgym_env import EvidenceTools, ManagerTools, ScriptTools, ShellTools, make_toolset
from deskgym_env.tool_schema import read_tool

TOKEN = "open-sesame"


def methods_of(kind):
    return {name: method for name, method in vars(kind).items() if not name.startswith("_")}


def calls_of(kind):
    """Each method as `name(required, optional?)`."""

    def call(name, method):
        parameters = list(inspect.signature(method).parameters.values())[1:]
        return f"{name}({', '.join(p.name if p.default is p.empty else f'{p.name}?' for p in parameters)})"

    return " ".join(call(name, method) for name, method in methods_of(kind).items())


def shown_to_the_model(kind):
    return {name: (inspect.signature(tool), inspect.getdoc(tool)) for name, tool in methods_of(kind).items()}


def written_toolset(*tools):
    source = write_toolsets.class_source("Written", "Some tools.", [read_tool(tool) for tool in tools])
    module = {}
    exec(write_toolsets.module_source([source]), module)
    return module["Written"]


def test_the_written_module_is_not_stale(server):
    expected = write_toolsets.toolsets_source(server.url)
    assert write_toolsets.TOOLSETS.read_text() == expected, "Run scripts/write_toolsets.py"


@pytest.mark.parametrize(
    ("kind", "desks", "calls"),
    [
        (ScriptTools, ["shift"], "list_files() read_file(path, offset?) python(code) submit(answer)"),
        (
            ShellTools,
            ["science", "data"],
            "bash(command) read_file(path, offset?) write_file(path, content) "
            "str_replace(path, old_str, new_str) submit()",
        ),
        (EvidenceTools, ["evidence"], "read_file(path) calc(expression?, numbers?) submit(answer)"),
        (ManagerTools, ["manager"], "add(title, priority?, deadline?, depends_on?) complete(title) list()"),
    ],
)
def test_a_written_class_keeps_its_calls_and_fits_every_task_of_its_desks(server, kind, desks, calls):
    assert calls_of(kind) == calls
    for desk in desks:
        for task_id in task_ids(desk):
            assert shown_to_the_model(make_toolset(server.url, task_id)) == shown_to_the_model(kind), task_id


@pytest.mark.parametrize("task_id", ["exact-count-L1", "sci_period-L1", "numeric-math", "task-manager-hard"])
def test_a_class_that_is_made_at_run_time_solves_its_task(server, task_id):
    with make_toolset(server.url, task_id)(server.url) as environment:
        environment.reset(task_id=task_id, seed=3)
        for call in show(task_id, 3)["reference"]:
            asyncio.run(getattr(environment, call["tool"])(**call["args"]))
        assert environment.get_reward() == 1


class WithMore(toolset_of(LIST)):
    pass


def play_once(factory, answer):
    with factory() as environment:
        environment.reset(task_id="exact-count-L1", seed=3)
        asyncio.run(environment.submit(**answer))
        return type(environment).__name__, environment.get_reward()


@pytest.mark.long
def test_a_factory_can_be_pickled_for_another_process(server):
    made, answer = (
        make_toolset(server.url, "exact-count-L1"),
        show("exact-count-L1", 3)["reference"][-1]["args"],
    )
    assert [pickle.loads(pickle.dumps(kind)) for kind in (made, WithMore)] == [made, WithMore]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for kind in (ScriptTools, made):
            factory = functools.partial(kind, server.url, run="pickled")
            assert pool.submit(play_once, factory, answer).result() == (kind.__name__, 1)


def test_a_server_with_a_token_lists_tools_at_any_root(start_server):
    url = start_server("--interface", "evidence", DESKGYM_TOKEN=TOKEN).url
    assert calls_of(make_toolset(url, "line-oee-L1", token=TOKEN)) == calls_of(ScriptTools)
    assert calls_of(make_toolset(f"{url}/t/{TOKEN}", "line-oee-L1")) == calls_of(ScriptTools)


def test_an_unknown_task_is_named(server):
    with pytest.raises(ValueError, match="no tools for 'line-oee-L99'"):
        make_toolset(server.url, "line-oee-L99")


def test_each_kind_of_parameter_gets_its_hint_and_description():
    kind = toolset_of(ORDER, LIST)
    assert kind.__name__ == "PizzaShopL1Tools"
    assert get_type_hints(kind.order) == {
        "name": str,
        "size": Literal["small", "large"],
        "count": int,
        "tip": float | None,
        "is_hot": bool,
        "crust": Literal["thin", "deep"] | None,
        "toppings": list[str] | None,
        "extras": dict[str, int] | None,
        "address": dict[str, Any] | None,
        "slot": tuple[int, int] | None,
        "table": int | str | None,
        "note": Any,
        "return": str,
    }
    assert calls_of(kind).startswith("order(name, size, count?, tip?, ")
    assert "\n    count: How many. raises: the price. Default: 1.\n" in kind.order.__doc__
    assert "\n    is_hot: Is hot. Default: false.\n" in kind.order.__doc__
    assert 'Where to. JSON Schema: {"type": "object", "properties": {"care_of": {}}}' in kind.order.__doc__


def test_the_script_writes_what_is_made_at_run_time():
    written, made = written_toolset(LIST, ORDER), toolset_of(LIST, ORDER)
    assert inspect.signature(written.order) == inspect.signature(made.order)
    assert inspect.getdoc(written.order) == inspect.getdoc(made.order)
    assert written.list.__doc__.strip() == made.list.__doc__


@pytest.mark.parametrize("make", [toolset_of, written_toolset])
def test_none_is_sent_only_where_it_is_not_the_same_as_no_argument(make):
    class Recorder(make(ORDER)):
        def __init__(self):
            pass

        async def _call(self, tool, args):
            return tool, args

    sent = asyncio.run(
        Recorder().order(None, "small", count=None, tip=None, is_hot=False, crust=None, toppings=[])
    )
    assert sent == ("order", {"name": None, "size": "small", "tip": None, "is_hot": False, "toppings": []})
    for mistaken in ({"name": "plain"}, {"name": "plain", "size": "small", "colour": "red"}):
        with pytest.raises(TypeError, match=r"size|colour"):
            asyncio.run(Recorder().order(**mistaken))


@pytest.mark.parametrize("name", ["reset", "get_reward", "lost", "_peek"])
def test_a_tool_that_trl_cannot_offer_is_refused(name):
    with pytest.raises(ValueError, match=f"named '{name}'.*GenericTools"):
        toolset_of(LIST | {"name": name})


@pytest.mark.parametrize("name", ["self", "from", "first-name"])
def test_a_parameter_that_a_method_cannot_have_is_refused(name):
    with pytest.raises(ValueError, match=f"list's parameter '{name}'.*GenericTools"):
        toolset_of(LIST | {"inputSchema": {"properties": {name: {"type": "string"}}}})
