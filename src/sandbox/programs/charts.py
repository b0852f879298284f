"""As `notebook.py`, and it writes what each of the notebook's charts shows, as plain data.

The notebook shares this process and could forge that file, but only by working out the right values.
"""

import importlib
import json
import os
from collections import defaultdict
from typing import Any

import notebook
from notebook import enter, prepare

__all__ = ["enter", "prepare", "run", "run_notebook", "warm_up"]

CHARTS_FILE = "/tmp/charts.json"
PRELOADED = "numpy pandas matplotlib.pyplot seaborn chart_axes notebook_kernel"

Json = dict[str, Any]


def warm_up() -> None:
    for name in PRELOADED.split():
        importlib.import_module(name)


def run(path: str, channel: int) -> int:
    notebook.begin(channel)
    return run_notebook(path)


def run_notebook(path: str) -> int:
    import matplotlib

    kernel, charts = notebook.start_kernel(), Charts()
    matplotlib.use(os.environ["MPLBACKEND"])
    exit_code = notebook.run_cells(path, kernel)
    with open(CHARTS_FILE, "w") as file:
        file.write(json.dumps(charts.describe_all()))
    return exit_code


class Charts:
    """Follows every set of axes, as `plt.show`, `plt.close`, `plt.clf` and `plt.cla` each discard some."""

    def __init__(self) -> None:
        from matplotlib.axes import Axes

        # In the order in which they were begun. One that was cleared is kept as it last was.
        self.charts: list[Json | None] = []
        self.live: dict[Any, int] = {}
        clear = Axes.clear

        # New axes clear themselves too.
        def describe_and_clear(axes: Any) -> None:
            if axes in self.live:
                self.describe([axes])
            clear(axes)
            self.live[axes] = len(self.charts)
            self.charts.append(None)

        Axes.clear = Axes.cla = describe_and_clear

    def describe(self, every_axes: list[Any]) -> None:
        from chart_axes import describe_figure, is_chart

        by_figure = defaultdict(list)
        for axes in filter(is_chart, every_axes):
            by_figure[axes.get_figure(root=True)].append(axes)
        for figure, panels in by_figure.items():
            for axes, chart in describe_figure(figure, panels).items():
                self.charts[self.live[axes]] = chart

    def describe_all(self) -> list[Json]:
        self.describe(list(self.live))
        return [chart for chart in self.charts if chart]
