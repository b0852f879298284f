"""What the server asks of a loaded family: to describe itself, to generate, to call a tool and to grade."""

import ast
import inspect
import json
import os
import random
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from family_instances import Misuse, as_json, packed_instance, packed_state, unpacked_state
from family_tools import Tool, WrongArgument

# A request that is too long for the socket comes in this file.
REQUEST_FILE = Path(".deskgym-request")
DOMAINS = ("software", "industrial", "science", "office", "finance", "math", "security", "media")
KITS = ("python", "shell", "none")
MAX_LEVELS = 20
DEFAULT_BUDGET, MAX_BUDGET = 30, 1000
MAX_DRAWS = 1000
# The kits' own tools, and the names that OpenEnv keeps for itself.
KIT_TOOLS = {
    "python": ("list_files", "read_file", "python"),
    "shell": ("bash", "read_file", "write_file", "str_replace"),
    "none": ("list_files", "read_file"),
}
RESERVED_TOOLS = ("submit", "end_episode", "reset", "step", "state", "close")


class Family:
    """A user's module, once it is known to keep the rules. Each public method answers a request."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module
        self.check_function("generate", ["rng", "level"])
        self.has_grade = hasattr(module, "grade")
        if self.has_grade:
            self.check_function("grade", ["submitted", "answer", "state", "files"])
        self.description: dict[str, Any] = {
            "summary": " ".join((module.__doc__ or "").strip().split("\n\n")[0].split()).removesuffix("."),
            "domain": self.choice("DOMAIN", DOMAINS, "office"),
            "kit": self.choice("KIT", KITS, "python"),
            "levels": self.count("LEVELS", MAX_LEVELS, 1),
            "budget_calls": self.count("BUDGET", MAX_BUDGET, DEFAULT_BUDGET),
            "has_grade": self.has_grade,
            "tools": [],
        }
        self.tools: dict[str, Tool] = {}
        functions = getattr(module, "TOOLS", [])
        if not isinstance(functions, list | tuple) or not all(map(inspect.isfunction, functions)):
            self.refuse("TOOLS", "TOOLS must be a list of functions")
        for function in functions:
            self.add_tool(function)

    def describe(self) -> dict[str, Any]:
        return self.description

    def generate(self, level: int, seed: str) -> dict[str, object]:
        rng = random.Random(seed)
        for _ in range(MAX_DRAWS):
            instance = self.module.generate(rng, level)
            if instance is not None:
                return packed_instance(instance, self.has_grade)
        raise Misuse(f"generate returned None {MAX_DRAWS} times in a row")

    def call_tool(self, name: str, arguments: dict[str, object], state: dict[str, Any]) -> dict[str, object]:
        tool, changed = self.tools[name], unpacked_state(state)
        try:
            result = tool.function(changed, **tool.check(arguments))
        except WrongArgument as error:
            return {"wrong_argument": str(error)}
        except ValueError as error:
            return {"refused": str(error) or "The call was refused."}
        if not isinstance(result, str):
            result = "Done." if result is None else json.dumps(result, ensure_ascii=False, default=shown)
        return {"done": {"output": result, "state": packed_state(changed)}}

    def grade(self, submitted: object, answer: object, state: dict[str, Any], folder: str) -> float:
        returned = self.module.grade(submitted, answer, unpacked_state(state), LeftFiles(Path(folder)))
        try:
            reward = as_json(returned, "the reward")
        except Misuse:
            reward = None
        if not isinstance(reward, int | float) or not 0 <= reward <= 1:
            raise Misuse(f"grade must return a number from 0 to 1, and returned {returned!r:.200}")
        return float(reward)

    def find_plan(self, plans: list[list[Any]], start: dict[str, Any], end: dict[str, Any]) -> int | None:
        """Which of `plans`, each a list of calls, is the first to take the state from `start` to `end`."""
        wanted = unpacked_state(end)
        for index, calls in enumerate(plans):
            state = start
            for call in calls:
                if call["tool"] in self.tools:
                    reply: Any = self.call_tool(call["tool"], call["args"], state)
                    state = reply["done"]["state"] if "done" in reply else state
            if unpacked_state(state) == wanted:
                return index
        return None

    def check_function(self, name: str, parameters: list[str]) -> None:
        wanted = f"{name}({', '.join(parameters)})"
        if not hasattr(self.module, name):
            self.refuse(name, f"it has no function {wanted}; if it is a helper, start its name with _")
        function = getattr(self.module, name)
        try:
            bound = inspect.signature(function).bind(*parameters)
        except TypeError:
            self.refuse(name, f"{name} must be a function that can be called as {wanted}")
        if any(own in parameters and own != given for own, given in bound.arguments.items()):
            self.refuse(name, f"its parameters are in another order than {wanted}")
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            self.refuse(name, f"{name} must be a plain function, without async or yield")

    def choice(self, name: str, choices: tuple[str, ...], default: str) -> str:
        value = getattr(self.module, name, default)
        if str(value).strip().lower() not in choices:
            self.refuse(name, f"{name} is {value!r}, and must be one of: {', '.join(choices)}")
        return str(value).strip().lower()

    def count(self, name: str, most: int, default: int) -> int:
        value = getattr(self.module, name, default)
        if type(value) is not int or not 1 <= value <= most:
            self.refuse(name, f"{name} is {value!r}, and must be a whole number from 1 to {most}")
        return value

    def add_tool(self, function: Any) -> None:
        name = function.__name__
        if name in (*self.tools, *KIT_TOOLS[self.description["kit"]], *RESERVED_TOOLS):
            self.refuse(name, f"the tool name {name} is taken")
        try:
            self.tools[name] = Tool(function)
            self.description["tools"].append(self.tools[name].spec())
        except (TypeError, NameError, KeyError) as error:
            self.refuse(name, f"{name} cannot be a tool: {error}")

    def refuse(self, name: str, cause: str) -> NoReturn:
        """Raises `cause`, with the line that defines `name`."""
        path, line = Path(str(self.module.__file__)), 1
        for node in ast.parse(path.read_bytes()).body:
            targets = getattr(node, "targets", [getattr(node, "target", node)])
            if any(getattr(target, "id", getattr(target, "name", None)) == name for target in targets):
                line = node.lineno
        raise Misuse(f"{path.name}, line {line}: {cause}")


def shown(value: Any) -> object:
    """What the agent sees of a value that JSON lacks."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else str(value)


class LeftFiles(Mapping[str, str | bytes]):
    """The plain files that the agent left, by relative path: text where they are UTF-8, and else bytes.

    A link is left out, as it could point at the family's own source. A folder that cannot be read raises,
    or the agent could hide a file by locking it in.
    """

    def __init__(self, folder: Path) -> None:
        def refuse(error: OSError) -> NoReturn:
            raise error

        found = {Path(parent, name) for parent, _, names in os.walk(folder, onerror=refuse) for name in names}
        plain = sorted(path for path in found - {REQUEST_FILE} if stat.S_ISREG(path.lstat().st_mode))
        self.paths = {str(path.relative_to(folder)): path for path in plain}

    def __getitem__(self, name: str) -> str | bytes:
        contents = self.paths[name].read_bytes()
        try:
            return contents.decode()
        except UnicodeDecodeError:
            return contents

    def __contains__(self, name: object) -> bool:
        return name in self.paths

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)
