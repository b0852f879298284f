"""A program's own timeouts give it the same time in a crowd as alone."""

import os
import shlex

from harness import bash, python

from drills.client import Clients, in_parallel
from drills.stage import serving
from drills.turns import SCRIPT_TASK, SHELL_TASK, call_once

# Each program spins until its timer of SECONDS ends it, and then prints the CPU time that it got.
PRELUDE = """
import os, select, signal, subprocess, sys, threading, time
from concurrent.futures import ThreadPoolExecutor, wait
def spin():
    while True: sum(range(1000))
def report(*_):
    print(time.process_time(), flush=True)
    os._exit(0)
"""
SPINNER = f"{PRELUDE}signal.signal(signal.SIGTERM, report); spin()"
IN_BACKGROUND = f"python -c {shlex.quote(SPINNER)} & spinner=$!"
SCRIPTS = {
    "alarm": "signal.signal(signal.SIGALRM, report); signal.alarm(SECONDS); spin()",
    "date": "end = time.time() + SECONDS\nwhile time.time() < end: pass\nreport()",
    "future": "wait([ThreadPoolExecutor().submit(spin)], SECONDS); report()",
    "steady": """
last = time.perf_counter()
end = last + SECONDS
while last < end:
    before, last = last, time.perf_counter()
    assert last > before
report()""",
}
PROGRAMS = {
    "sleep": "threading.Thread(target=spin).start(); time.sleep(SECONDS); report()",
    "select": """
threading.Thread(target=spin).start()
select.select([os.pipe()[0]], [], [], SECONDS / 2)
select.poll().poll(SECONDS * 500)
report()""",
    "subprocess": f"""
child = subprocess.Popen([sys.executable, "-c", {SPINNER!r}])
try: child.wait(SECONDS)
except subprocess.TimeoutExpired: child.terminate(); child.wait()""",
}
COMMANDS = {
    "timeout": f"timeout SECONDS python -c {shlex.quote(SPINNER)}; [ $? = 124 ]",
    "read": f"{IN_BACKGROUND}; read -t SECONDS < <(sleep 30); kill $spinner; wait $spinner",
    "flock": f"{IN_BACKGROUND}; exec 9> lock; flock 9; flock -w SECONDS lock true; kill $spinner; wait",
    "sleep and kill": f"{IN_BACKGROUND}; sleep SECONDS; kill $spinner; wait",
} | {name: f"python -c {shlex.quote(PRELUDE + code)}" for name, code in PROGRAMS.items()}


async def timers(seconds=4, a_core=11, least_percent=85, most_percent=115):
    """Programs that spin until a timer of their own get that much CPU time, although they share the cores."""

    def timed(source):
        return source.replace("SECONDS", str(seconds))

    calls = [(name, SCRIPT_TASK, python(timed(PRELUDE + code))) for name, code in SCRIPTS.items()]
    calls += [(name, SHELL_TASK, bash(timed(command))) for name, command in COMMANDS.items()]
    crowd = calls * max(1, a_core * len(os.sched_getaffinity(0)) // len(calls))
    with serving() as server:
        clients = Clients(server)

        async def share_of_its_time(call):
            name, task_id, action = call
            observation, _ = await call_once(clients, task_id, action)
            assert observation["ok"], (name, observation)
            percent = round(100 * float(observation["output"]) / seconds)
            assert least_percent <= percent <= most_percent, (name, percent)
            return percent

        percents = await in_parallel(len(crowd), share_of_its_time, crowd)
    return {"calls": len(crowd), "percent of its time that a program got": [min(percents), max(percents)]}
