"""Starting a worker's process, away from the user's keys and terminal, and ending it."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from typing import Any

from vista_cli.environments.workers import guard

# What Python and its libraries need in order to start. No other variable reaches a game.
INHERITED = (
    *("PATH", "HOME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("PYTHONHOME", "PYTHONUTF8", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
    *("SYSTEMROOT", "USERPROFILE", "TEMP", "TMP"),
)
FIXED = {
    "PYTHONHASHSEED": "0",  # a game that iterates over a set must replay
    "PYTHON_DOTENV_DISABLED": "1",
    "OPENBLAS_NUM_THREADS": "1",  # idle threads spin, which would count as the game's time
    "OMP_NUM_THREADS": "1",
}


class Process:
    """`python -m module` in an empty folder, with a socket to it and a guard that ends it if the runner dies."""

    def __init__(self, module: str) -> None:
        self.socket, theirs = socket.socketpair()
        with theirs, ExitStack() as undo:
            undo.enter_context(self.socket)
            folder = tempfile.mkdtemp(prefix="vista-game-")
            undo.callback(os.rmdir, folder)
            arguments = ["-P", "-m", module, str(theirs.fileno())]
            self._worker = start_python(arguments, cwd=folder, stdin=subprocess.DEVNULL, **handing_over(theirs))
            undo.enter_context(self._worker)
            undo.callback(self._worker.kill)
            arguments = ["-P", "-S", guard.__file__, str(self._worker.pid), folder]
            self._guard = start_python(arguments, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
            undo.pop_all()
        self.pid = self._worker.pid

    @property
    def ended(self) -> bool:
        return self._worker.poll() is not None

    def end(self) -> str:
        """Kill it if it still runs, wait, and say how it ended."""
        self._worker.kill()
        self._guard.communicate()
        status = self._worker.wait()
        with suppress(ValueError):
            return f"was ended by {signal.Signals(-status).name}"
        return f"exited with status {status}"


def start_python(arguments: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """Outside the runner's process group, so that a terminal's Ctrl-C reaches the runner alone."""
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ} | FIXED
    # A notebook or Ray may have added to the path by which the runner found its packages.
    environment["PYTHONPATH"] = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)
    python = sys.executable
    if sys.platform == "win32":
        # A virtual environment's python.exe only launches the real one, which is the one to time and to kill.
        environment["__PYVENV_LAUNCHER__"] = python
        python = getattr(sys, "_base_executable", python)
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    else:
        options["start_new_session"] = True
    return subprocess.Popen([python, *arguments], env=environment, stdout=subprocess.DEVNULL, **options)


def handing_over(connection: socket.socket) -> dict[str, Any]:
    """The options of Popen that let the child inherit this socket."""
    if sys.platform == "win32":
        connection.set_inheritable(True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [connection.fileno()]})}
    return {"pass_fds": [connection.fileno()]}
