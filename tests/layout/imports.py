"""Finds which of the project's files import which. Run it to print what `test_imports.py` would fail on."""

import ast
import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | \b[bc]?r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.[^']*|[^'\\])'""",
    re.VERBOSE | re.DOTALL,
)
TEST_ONLY = re.compile(r"#\[cfg\(test\)\]")
CHILD_MODULE = re.compile(r"\bmod (\w+);")
USE = re.compile(r"(\bpub(?:\([\w ]+\))? )?\buse\s([^;]+);")
# A name after `.` is a method, and one before a single `:` is a field or an argument.
PATH = re.compile(r"(?<![\w:])(?<!(?<!\.)\.)\w+(?:::\w+)*\b(?!:[^:])")


def without_test_code(code):
    while attribute := TEST_ONLY.search(code):
        depth = 0
        for mark in re.compile(r"[{}\[\];]").finditer(code, attribute.end()):
            if mark[0] in "{[":
                depth += 1
            elif mark[0] in "}]":
                depth -= 1
            if depth == 0 and mark[0] in "};":
                break
        code = code[: attribute.start()] + code[mark.end() :]
    return code


def names_in_use(tree):
    """Turns `a::{self, b as c}` into `("a", ["a"])` and `("c", ["a", "b"])`."""
    prefixes = [[]]
    for text, mark in re.findall(r"([^{},]*)([{},]|$)", tree):
        path, _, alias = text.partition(" as ")
        segments = prefixes[-1] + re.findall(r"\w+|\*", path)
        if mark == "{":
            prefixes.append(segments)
        elif path.strip():
            if segments[-1] == "self":
                segments.pop()
            yield alias.strip() or segments[-1], segments
        if mark == "}":
            prefixes.pop()


class RustModule:
    """One file of the crate, with the files that its `mod` lines declare."""

    def __init__(self, file, parent=None):
        self.file = file
        self.parent = parent
        self.root = parent.root if parent else self
        code = without_test_code(COMMENT_OR_LITERAL.sub(" ", file.read_text()))
        self.children = {
            name: RustModule(self.file_of_child(name), self) for name in CHILD_MODULE.findall(code)
        }
        # Each name that a `use` brings into scope, with its path.
        self.bindings = {}
        # Each path that the file names, except in a re-export.
        self.paths = []
        for is_public, tree in USE.findall(code):
            for name, path in names_in_use(tree):
                self.bindings[name] = path
                if not is_public:
                    self.paths.append(path)
        body = CHILD_MODULE.sub("", USE.sub("", code))
        self.paths += [path.split("::") for path in set(PATH.findall(body))]

    def file_of_child(self, name):
        folder = self.file.parent if self.file.stem in ("lib", "mod") else self.file.with_suffix("")
        file = folder / f"{name}.rs"
        return file if file.exists() else folder / name / "mod.rs"

    def walk(self):
        yield self
        for child in self.children.values():
            yield from child.walk()

    def file_defining(self, path):
        """Follows `path` through re-exports. None if it ends at a module, and so at no item."""
        if not path:
            return None
        first, *rest = path
        modules = {"crate": self.root, "super": self.parent, "self": self, **self.children}
        binding = self.bindings.get(first)
        # After `pub use select::select`, the name is a function at the end of a path and a module within one.
        if first in modules and (rest or not binding):
            return modules[first].file_defining(rest)
        if binding and (binding[0] != first or first in modules):
            return self.file_defining(binding + rest)
        return self.file


def rust_imports(src):
    """For each file of the crate, the names that it imports from each other file."""
    imports = defaultdict(lambda: defaultdict(set))
    for module in RustModule(src / "lib.rs").walk():
        for path in module.paths:
            file = module.file_defining(path)
            if file not in (None, module.file):
                imports[module.file][file].add(path[-1])
    return imports


def python_imports(folder, package=None):
    """The same for the files of one folder, which name each other bare, relatively or under `package`."""
    files = {file.stem: file for file in folder.glob("*.py")}
    imports = defaultdict(lambda: defaultdict(set))
    for file in files.values():
        for dotted in dotted_names_imported(file):
            segments = dotted.split(".")
            if segments[0] in (package, ""):
                imported = files.get(segments[1], files.get("__init__"))
            else:
                imported = files.get(segments[0])
            if imported not in (None, file):
                imports[file][imported].add(segments[-1])
    return imports


def dotted_names_imported(file):
    """A relative name starts with a dot."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = "." if node.level else ""
            if node.module:
                prefix += f"{node.module}."
            yield from (prefix + alias.name for alias in node.names)


def all_python_imports(root):
    imports = python_imports(root / "src/sandbox/programs")
    for folder in root.glob("python/*/"):
        imports |= python_imports(folder, folder.name)
    return imports


def describe(imports, file, imported, root):
    names = ", ".join(sorted(imports[file][imported]))
    return f"{file.relative_to(root)} imports {imported.relative_to(root)} ({names})"


def mutual_imports(imports, root):
    found = []
    for file in sorted(imports):
        for other in sorted(imports[file]):
            if file < other and file in imports.get(other, {}):
                found.append(
                    f"{describe(imports, file, other, root)}\n  {describe(imports, other, file, root)}"
                )
    return found


def read_order(architecture):
    """Each top-level module's place in the sentence of `docs/architecture.md`. Commas join equals."""
    sentence = re.search(r"Imports point one way:([^.]+)\.", architecture)[1]
    places = {}
    for place, tier in enumerate(sentence.split("→")):
        for module in re.findall(r"`(\w+)`", tier):
            places[module] = place
    return places


def imports_against_order(src, order):
    modules = RustModule(src / "lib.rs").children
    missing = [f"the order lacks `{module}`" for module in modules if module not in order]
    if missing:
        return missing
    place = {inner.file: order[name] for name, module in modules.items() for inner in module.walk()}
    place[src / "lib.rs"] = -1
    imports = rust_imports(src)
    found = []
    for file in sorted(imports):
        for imported in sorted(imports[file]):
            if place[imported] < place[file]:
                found.append(describe(imports, file, imported, src.parent))
    return found


def project_mutual_imports():
    return mutual_imports(rust_imports(ROOT / "src") | all_python_imports(ROOT), ROOT)


def project_imports_against_order():
    return imports_against_order(ROOT / "src", read_order((ROOT / "docs/architecture.md").read_text()))


if __name__ == "__main__":
    mutual = project_mutual_imports()
    backwards = project_imports_against_order()
    print(f"{len(mutual)} pairs of files import each other", *mutual, sep="\n")
    print(f"\n{len(backwards)} imports go against the order", *backwards, sep="\n")
    sys.exit(1 if mutual or backwards else 0)
