"""Runs at the start of each Python of the shell, so that a PNG which matplotlib saves says what it plots."""

import types

import after_import


def record_charts(backend: types.ModuleType) -> None:
    from chart_record import with_record

    backend.FigureCanvasAgg.print_png = with_record(backend.FigureCanvasAgg.print_png)


after_import.changes["matplotlib.backends.backend_agg"] = record_charts
