"""Loads the modules whose names and sources are its arguments, in order, and runs the zygote."""

import sys
import types

del sys.path[0]
modules = {name: types.ModuleType(name) for name in sys.argv[1::2]}
sys.modules.update(modules)
for module, source in zip(modules.values(), sys.argv[2::2], strict=True):
    exec(compile(source, f"<{module.__name__}>", "exec"), vars(module))
# An agent's own modules may have these names.
for name in modules:
    del sys.modules[name]
modules["zygote"].main(modules["profile"])
