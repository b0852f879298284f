"""Becomes a program that gets SIGTERM when the thread that started it ends, even if that was killed.

Usage: python end_with_parent.py PARENT_PID PROGRAM [ARGUMENT ...]. It is a program of its own because
`preexec_fn` can deadlock in a process that has threads.
"""

import ctypes
import os
import signal
import sys

PR_SET_PDEATHSIG = 1


def main() -> None:
    parent, *command = sys.argv[1:]
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    if ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM)) != 0:
        sys.exit("error: cannot tie the server to its parent")
    if os.getppid() != int(parent):
        sys.exit("error: the parent has already ended")
    try:
        os.execv(command[0], command)
    except OSError as error:
        sys.exit(f"error: cannot run {command[0]}: {error.strerror}")


if __name__ == "__main__":
    main()
