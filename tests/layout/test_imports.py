"""Imports point one way: between files, and between modules in the order of `docs/architecture.md`."""

import pytest
from imports import (
    ROOT,
    all_python_imports,
    imports_against_order,
    mutual_imports,
    project_imports_against_order,
    project_mutual_imports,
    python_imports,
    read_order,
    rust_imports,
)


def test_no_two_files_import_each_other():
    found = project_mutual_imports()
    assert not found, "\n".join(found)


def test_no_module_imports_one_that_comes_before_it():
    found = project_imports_against_order()
    assert not found, "\n".join(found)


def test_the_checker_reads_the_crate_the_client_and_the_programs_of_the_sandbox():
    assert ROOT / "src/server/service.rs" in rust_imports(ROOT / "src")[ROOT / "src/cli/serve.rs"]
    assert {"rollout.py", "script.py"} <= {file.name for file in all_python_imports(ROOT)}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def crate(root, code_of_b, more_of_mod=""):
    """`top/a.rs` imports `low/b.rs`, and `top/mod.rs` re-exports its `A`."""
    files = {
        "lib.rs": "pub mod top;\npub mod low;",
        "top/mod.rs": f"pub mod a;\npub use a::{{A, A as Other}};\npub struct Top;\n{more_of_mod}",
        "top/a.rs": "use super::Top;\nuse crate::low::B;\npub struct A;",
        "low/mod.rs": "mod b;\npub use self::b::B;",
        "low/b.rs": f"{code_of_b}\npub struct B;",
    }
    write(root / "src", files)
    return root / "src"


@pytest.mark.parametrize(
    "code",
    [
        "use crate::top::a::A;",
        "use crate::top::Other;",
        "use crate::{\n    low,\n    top::{a::{A as Mine}},\n};",
        "use crate::top::a::*;",
        "use crate::top::{self};\nfn f() { top::A::new(); }",
        "fn f(a: &super::super::top::A) {}",
        "fn f() { use crate::top::A; }",
        "pub use crate::top::A;\nfn f() -> A {}",
        "fn f<'a>(quote: &'a str) { g('\"', \"//\", crate::top::A); }",
        "#[cfg(test)]\nmod tests { fn f() {} }\nuse crate::top::A;",
    ],
)
def test_an_import_is_found(tmp_path, code):
    [pair] = mutual_imports(rust_imports(crate(tmp_path, code)), tmp_path)
    assert "src/low/b.rs imports src/top/a.rs" in pair
    assert "src/top/a.rs imports src/low/b.rs (B)" in pair


@pytest.mark.parametrize(
    "code",
    [
        "pub use crate::top::A;",
        "use crate::top::Top;",
        "use other_crate::top::A;",
        "/// See [`crate::top::A`].",
        'const TEXT: &str = r#"" crate::top::A "#;',
        "#[cfg(test)]\nuse crate::top::A;",
        "#[cfg(test)]\nmod tests;",
        '#[cfg(test)]\nmod tests { fn f() { "}"; } use crate::top::A; }',
    ],
)
def test_other_mentions_are_not_imports(tmp_path, code):
    assert mutual_imports(rust_imports(crate(tmp_path, code)), tmp_path) == []


def test_a_parent_that_calls_its_child_imports_it(tmp_path):
    src = crate(tmp_path, "", more_of_mod="fn f() { a::g() }")
    assert mutual_imports(rust_imports(src), tmp_path) == [
        "src/top/a.rs imports src/top/mod.rs (Top)\n  src/top/mod.rs imports src/top/a.rs (g)"
    ]


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        ("`top` →\n`low`", []),
        ("`low`, `top`", []),
        ("`low` → `top`", ["src/top/a.rs imports src/low/b.rs (B)"]),
        ("`top`", ["the order lacks `low`"]),
    ],
)
def test_the_order_is_read_from_its_sentence(tmp_path, sentence, found):
    order = read_order(f"Imports point one way: {sentence}. Then `low` → `top`.")
    assert imports_against_order(crate(tmp_path, ""), order) == found


@pytest.mark.parametrize(
    ("code", "pairs"),
    [
        ("import a", 1),
        ("from package.a import x", 1),
        ("from . import a", 1),
        ("def f():\n    from .a import x", 1),
        ("from other.a import x", 0),
    ],
)
def test_python_imports_are_found(tmp_path, code, pairs):
    write(tmp_path, {"a.py": "import b", "b.py": code})
    assert len(mutual_imports(python_imports(tmp_path, "package"), tmp_path)) == pairs
