"""The profile of the shell: what its warm `python` has loaded. `shell.c` runs the command."""

import importlib
import sys

import warm_python

PRELOADED = (
    "csv datetime glob json pathlib runpy statistics numpy numpy.random pandas scipy.stats scipy.optimize "
    "scipy.signal scipy.ndimage encodings.utf_8_sig"
)
# The libraries load modules and fill caches when first used. Nothing here may depend on the environment.
REHEARSAL = r"""
import io, numpy, pandas
frame = pandas.read_csv(io.StringIO("name,value\na,1.5\nb,2\n"))
str(frame.head()), str(frame.describe()), frame.to_csv()
frame.groupby("name")["value"].mean(), frame.merge(frame, on="name")
values = numpy.loadtxt(io.StringIO("1 2 4"))
str(values), numpy.median(values), values.std()
"""
WARMING_REHEARSALS = 3


def warm_up() -> None:
    for name in PRELOADED.split():
        importlib.import_module(name)
    for _ in range(WARMING_REHEARSALS):
        exec(REHEARSAL, {})
    warm_python.remember_start()


def become_python(connection: int) -> int:
    """In a fork that a shim has asked for. Returns the exit code."""
    try:
        return warm_python.serve(connection)
    except Exception as error:
        print(f"python: {error}", file=sys.stderr)
        return 1
