"""A program that ends a worker once the runner lets go of it or dies: `guard.py PID FOLDER`.

It is a process of its own because a game that is stuck in C code stops every thread of its worker. It imports nothing
of ours, so that it is small and starts at once.
"""

import os
import signal
import sys


def ignore_signals() -> None:
    """A job scheduler signals every process, and the runner still needs this one while paid replies land."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)


def guard(pid: int, folder: str) -> None:
    ignore_signals()
    sys.stdin.buffer.read()  # ends when the runner's end of the pipe closes, however that comes about
    try:
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)  # with whatever the game has started
    except OSError:
        pass  # it has gone already
    try:
        os.rmdir(folder)
    except OSError:
        import shutil

        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    guard(int(sys.argv[1]), sys.argv[2])
