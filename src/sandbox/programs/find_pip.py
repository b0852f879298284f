"""Prints a path that runs this interpreter's pip, or its bundled one, under any other interpreter."""

import importlib.util
import sysconfig
from pathlib import Path


def folder_of(package: str) -> list[Path]:
    spec = importlib.util.find_spec(package)
    return [Path(spec.origin).parent] if spec and spec.origin else []


wheel_folders = [folder / "_bundled" for folder in folder_of("ensurepip")]
if distribution_wheels := sysconfig.get_config_var("WHEEL_PKG_DIR"):
    wheel_folders.append(Path(distribution_wheels))
runners = [runner for folder in folder_of("pip") for runner in folder.glob("__pip-runner__.py")]
runners += [wheel / "pip" for folder in wheel_folders for wheel in folder.glob("pip-*.whl")]
print(runners[0], end="")
