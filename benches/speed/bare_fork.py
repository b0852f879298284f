"""The floor of a Python call: a warm interpreter that forks for each line of JSON, and confines nothing."""

import gc
import importlib
import json
import os
import sys

for name in sys.argv[1].split():
    importlib.import_module(name)
compile("", "", "exec")
gc.disable()
gc.freeze()
for line in sys.stdin:
    if os.fork() == 0:
        exec(json.loads(line), {})
        sys.stdout.flush()
        os._exit(0)
    os.wait()
