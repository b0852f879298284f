"""Prints what the server must know of this interpreter to sandbox it."""

import ctypes  # noqa: F401  The zygote needs it, and some builds lack it.
import json
import os
import sys
import sysconfig

libraries = {os.path.dirname(os.__file__), os.path.join(sys.base_prefix, "lib")}
libraries.add(sysconfig.get_config_var("DESTSHARED") or os.path.dirname(os.__file__))
# Debian's is a link into /etc.
libraries.add(
    os.path.dirname(os.path.realpath(os.path.join(os.path.dirname(os.__file__), "sitecustomize.py")))
)
description = {
    "executable": os.path.realpath(sys.executable),
    "version": sys.version_info[:3],
    "implementation": sys.implementation.name,
    "libraries": sorted(libraries),
}
print(json.dumps(description))
