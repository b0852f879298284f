"""Stands in for pip in the shell, where there is no network to install from."""

import importlib.metadata
import re
import sys


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def main(arguments: list[str]) -> int:
    installed = {normal(package.name): package.version for package in importlib.metadata.distributions()}
    command, *requirements = [argument for argument in arguments if argument[:1] != "-"] or [""]
    wanted = [normal(requirement) for requirement in requirements]
    if command in ("list", "freeze"):
        separator = "==" if command == "freeze" else " "
        print(*(f"{name}{separator}{version}" for name, version in sorted(installed.items())), sep="\n")
        return 0
    is_satisfied = bool(wanted) and installed.keys() >= set(wanted)
    if command == "show" and is_satisfied:
        print(*(f"Name: {name}\nVersion: {installed[name]}" for name in wanted), sep="\n---\n")
        return 0
    print(f"There is no network, so pip cannot install anything. Installed: {', '.join(sorted(installed))}.")
    # So that `pip install numpy && python solve.py` goes on.
    return 0 if command == "install" and is_satisfied else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
