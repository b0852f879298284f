"""The first process of a shell call starts bash, and forks a warm `python` for each one that is typed."""

from harness import bash

TASK = {"task_id": "sci_units-L1"}
# It ends once the file of that name exists, with that exit code.
WAITING = """
import os, sys, time
assert "pandas" in sys.modules
open(f"started{sys.argv[1]}", "w").close()
while not os.path.exists(sys.argv[1]): time.sleep(0.01)
sys.exit(int(sys.argv[1]))
"""


def run(server, *commands):
    with server.client() as env:
        env.reset(**TASK)
        return [env.step(bash(command)).observation for command in commands]


def test_pythons_that_end_in_another_order_each_give_their_own_exit_code(server):
    command = f"""
    for code in 3 4 5 6; do
        python -c '{WAITING}' $code & pids[code]=$!
        until [ -e started$code ]; do sleep 0.01; done
    done
    for code in 4 3 6 5; do touch $code; wait ${{pids[code]}}; echo $?; done
    """
    assert run(server, command)[0]["output"] == "4\n3\n6\n5\n"


def test_what_one_python_changes_in_the_loaded_packages_reaches_no_other(server):
    change = "python -c 'import pandas; pandas.options.display.max_rows = 1; pandas.mine = 1'"
    look = "python -c 'import pandas; print(pandas.options.display.max_rows, hasattr(pandas, \"mine\"))'"
    assert [seen["output"] for seen in run(server, f"{change} && {look}", look)] == ["60 False\n"] * 2
