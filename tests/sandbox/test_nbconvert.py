"""`jupyter nbconvert` in the shell."""

import json

import pytest
from harness import bash


def notebook(*sources):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [blank | {"source": source, "id": f"cell-{index}"} for index, source in enumerate(sources)]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


@pytest.fixture
def shell(server):
    """Writes sub/a.ipynb, and runs a command."""
    with server.client() as env:
        env.reset(task_id="sci_units-L1")

        def run(command, *sources):
            if sources:
                env.step(
                    {"tool": "write_file", "args": {"path": "sub/a.ipynb", "content": notebook(*sources)}}
                )
            return env.step(bash(command)).observation

        yield run


def test_an_executed_notebook_is_valid_and_holds_each_kind_of_output(shell):
    cells = [
        "%matplotlib inline\nimport os, pandas, matplotlib.pyplot as plt\nprint(os.getcwd())",
        "pandas.DataFrame({'a': [1]})",
        "plt.plot([1, 2]);",
        "word = 'hi'\n!echo {word}\n%time x = 1",
    ]
    read = (
        "import nbformat; book = nbformat.read('sub/a.nbconvert.ipynb', 4); nbformat.validate(book)\n"
        "for cell in book.cells: (out,) = cell.outputs; "
        "print(cell.execution_count, out.output_type, sorted(out.get('data', [])) or out.text.split()[0])"
    )
    ran = shell(f'jupyter nbconvert --to notebook --execute sub/a.ipynb 2>log; python -c "{read}"', *cells)
    assert ran["output"].splitlines() == [
        "1 stream /app/sub",
        "2 execute_result ['text/html', 'text/plain']",
        "3 display_data ['image/png', 'text/plain']",
        "4 stream hi",
    ]


@pytest.mark.parametrize(
    ("flags", "written"),
    [
        ("--to notebook --inplace --ExecutePreprocessor.timeout=-1", "sub/a.ipynb"),
        ("--to notebook --output done.ipynb --ExecutePreprocessor.kernel_name=python3", "sub/done.ipynb"),
        ("--to=notebook --output /tmp/done --ExecutePreprocessor.timeout 600", "/tmp/done.ipynb"),
        ("--to notebook --output-dir out", "out/a.ipynb"),
        ("--to notebook --stdout > printed", "printed"),
    ],
)
def test_the_usual_flags_say_where_the_result_goes(shell, flags, written):
    ran = shell(f"jupyter nbconvert sub/a.ipynb --execute {flags} && grep -c 47029 {written}", "131 * 359")
    assert ran["ok"] and ran["output"].endswith("\n1\n")


def test_a_cell_that_raises_or_overruns_fails_the_run_unless_that_is_allowed(shell):
    execute = "jupyter nbconvert --to notebook --execute sub/a.ipynb"
    failed = shell(f"{execute} || ls sub", "1 / 0", "open('after', 'w')")
    assert "ZeroDivisionError" in failed["output"] and failed["output"].endswith("\na.ipynb\n")
    assert shell(f"{execute} --allow-errors && test -f sub/after")["ok"]
    slow = shell(f"{execute} --ExecutePreprocessor.timeout=1", "import time; time.sleep(30)")
    assert not slow["ok"] and "more than 1 s" in slow["output"]
    broken = shell(f"echo '{{' > sub/a.ipynb; {execute}")
    assert not broken["ok"] and "JSON" in broken["output"] and "Traceback" not in broken["output"]


def test_a_notebook_becomes_a_script_and_several_share_no_variables(shell):
    ran = shell("jupyter nbconvert --to script sub/a.ipynb 2>log && python sub/a.py", "x = 6", "print(x * 7)")
    assert ran["output"] == "42\n"
    twice = "cp sub/a.ipynb sub/b.ipynb; jupyter execute sub/*.ipynb 2>log && cat sub/seen"
    assert (
        shell(twice, "print('x' in dir(), file=open('seen', 'a'), flush=True); x = 1")["output"]
        == "False\n" * 2
    )


def test_jupyter_lists_the_stand_in_among_its_versions(shell):
    listed = shell("jupyter --version", "pass")
    assert listed["ok"] and "a stand-in" in listed["output"]
