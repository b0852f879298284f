"""Loads the modules whose names and sources are its arguments, in order, and runs the zygote."""

import sys
import types

del sys.path[0]
# From 3.13 this text is kept for tracebacks, which would show it as the lines of any code from a string.
if linecache := sys.modules.get("linecache"):
    linecache.clearcache()
    getattr(linecache, "_interactive_cache", {}).clear()
modules = {name: types.ModuleType(name) for name in sys.argv[1::2]}
sys.modules.update(modules)
for module, source in zip(modules.values(), sys.argv[2::2], strict=True):
    exec(compile(source, f"<{module.__name__}>", "exec"), vars(module))
# An agent's own modules may have these names.
for name in modules:
    del sys.modules[name]
modules["zygote"].main(modules["profile"])
