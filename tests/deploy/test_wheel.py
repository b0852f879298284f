"""What `scripts/pack_wheel.py` makes of a binary. `scripts/check-install` tries the real wheel."""

import subprocess
import sys

import pack_wheel
import pytest

from deskgym_env import ServerStartError, serve

# `arc4random` came with glibc 2.36.
NEWER_CALL = "#include <stdlib.h>\nunsigned draw(void) { return arc4random(); }"


def compiled(path, source, *options):
    subprocess.run(["cc", "-x", "c", "-", "-o", path, *options], input=source, text=True, check=True)
    return path.read_bytes()


@pytest.fixture
def program(tmp_path):
    return compiled(tmp_path / "program", '#include <stdio.h>\nint main(void) { puts("from the wheel"); }')


def test_pip_installs_it_and_serve_finds_it_off_the_path(program, tmp_path, monkeypatch):
    wheel, prefix = pack_wheel.pack(program, tmp_path), tmp_path / "prefix"
    install = ["install", "--no-index", "--no-deps", "--prefix", prefix, wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    [info] = prefix.rglob("*.dist-info")
    monkeypatch.syspath_prepend(info.parent)
    with pytest.raises(ServerStartError, match="from the wheel"):
        serve()


def test_the_tag_covers_what_an_embedded_program_needs(program, tmp_path):
    library = compiled(tmp_path / "library", NEWER_CALL, "-shared", "-fPIC")
    assert pack_wheel.platform_tag(program).startswith("manylinux_2_34_")
    assert pack_wheel.platform_tag(program + library).startswith("manylinux_2_36_")


def test_a_library_that_manylinux_lacks_is_refused(tmp_path):
    compiled(tmp_path / "libown.so", "int own(void) { return 0; }", "-shared", "-fPIC")
    program = compiled(
        tmp_path / "program", "int own(void); int main(void) { own(); }", "-L", tmp_path, "-lown"
    )
    with pytest.raises(SystemExit, match=r"needs libown\.so"):
        pack_wheel.platform_tag(program)


def test_an_embedded_program_of_another_architecture_is_refused(program):
    x86_64, aarch64 = b"\x3e", b"\xb7"
    other = program[:18] + (aarch64 if program[18:19] == x86_64 else x86_64) + program[19:]
    with pytest.raises(SystemExit, match="must all be for"):
        pack_wheel.platform_tag(program + other)
