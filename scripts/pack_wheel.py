"""Packs a built binary as the wheel `deskgym`, tagged with what it needs, and prints the wheel's path.

Usage: pack_wheel.py BINARY FOLDER. It needs `readelf`, which comes with a C compiler.
"""

import base64
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# A 64-bit, little-endian executable or library.
ELF_HEADER = re.compile(rb"\x7fELF\x02\x01\x01[\x00\x03]\x00{8}[\x02\x03]\x00")
ARCHITECTURES = {"Advanced Micro Devices X86-64": "x86_64", "AArch64": "aarch64"}
# Those that manylinux promises, as far as Rust and C need them.
SYSTEM_LIBRARIES = re.compile(r"(lib(c|m|dl|rt|pthread|util|gcc_s)|ld-linux-(x86-64|aarch64))\.so\.\d")
# The first manylinux with both architectures, and the newest libgcc that it promises.
OLDEST_GLIBC, NEWEST_LIBGCC = (2, 17), (4, 7)


def describe_programs(binary: bytes) -> str:
    """What `readelf` says of the binary, and of the sandbox's programs that it embeds."""
    description = ""
    for header in ELF_HEADER.finditer(binary):
        with tempfile.NamedTemporaryFile() as program:
            program.write(binary[header.start() :])
            program.flush()
            command = ["readelf", "--wide", "--file-header", "--dynamic", "--version-info", program.name]
            description += subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})
    return description


def glibc_for(symbol_version: str) -> tuple[int, int]:
    """The oldest glibc whose manylinux has this version of a library's symbols."""
    if symbol_version == "GLIBC_ABI_DT_RELR":
        return 2, 36
    if known := re.fullmatch(r"(GLIBC|GCC)_(\d+)\.(\d+)(\.\d+)?", symbol_version):
        version = int(known[2]), int(known[3])
        if known[1] == "GLIBC":
            return version
        if version <= NEWEST_LIBGCC:
            return OLDEST_GLIBC
    sys.exit(f"error: cannot tell which manylinux has {symbol_version}; build on Debian 12")


def platform_tag(binary: bytes) -> str:
    description = describe_programs(binary)
    machines = set(re.findall(r"Machine: +(.+)", description))
    if len(machines) != 1 or not machines <= ARCHITECTURES.keys():
        sys.exit(
            f"error: the binary and its programs must all be for x86-64 or aarch64, not {sorted(machines)}"
        )
    for library in re.findall(r"Shared library: \[(.+)]", description):
        if not SYSTEM_LIBRARIES.fullmatch(library):
            sys.exit(f"error: the binary needs {library}, which manylinux does not promise")
    needed = map(glibc_for, re.findall(r"Name: (\S+) +Flags:", description))
    major, minor = max([OLDEST_GLIBC, *needed])
    return f"manylinux_{major}_{minor}_{ARCHITECTURES[machines.pop()]}"


def metadata(package: dict[str, str]) -> str:
    return (
        "Metadata-Version: 2.4\n"
        "Name: deskgym\n"
        f"Version: {package['version']}\n"
        f"Summary: {package['description']}\n"
        f"License-Expression: {package['license']}\n"
        "License-File: LICENSE\n"
        # Agent code may have to run on the environment's Python.
        "Requires-Python: >=3.11\n"
        # It installs the shell's packages. uv's environments and Debian's Python lack it.
        "Requires-Dist: pip\n"
    )


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def pack(binary: bytes, folder: Path) -> Path:
    package = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]
    release, tag = f"deskgym-{package['version']}", f"py3-none-{platform_tag(binary)}"
    script, info = f"{release}.data/scripts/deskgym", f"{release}.dist-info"
    about_wheel = f"Wheel-Version: 1.0\nGenerator: pack_wheel.py\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files = {
        script: binary,
        f"{info}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/METADATA": metadata(package).encode(),
        f"{info}/WHEEL": about_wheel.encode(),
    }
    record = "".join(record_line(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{release}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == script else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(pack(Path(sys.argv[1]).read_bytes(), Path(sys.argv[2])))
