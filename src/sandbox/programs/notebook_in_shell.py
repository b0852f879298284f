"""Stands in for the zygote when a notebook is graded in the shell."""

import os
from typing import Any, NoReturn


def main(profile: Any) -> NoReturn:
    os._exit(profile.run_notebook(os.environ.pop("GRADED_NOTEBOOK")))
