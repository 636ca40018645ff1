"""The `vista` command behind the loopback guard, for tests that need a process of their own."""

import runpy
import signal
import socket
from pathlib import Path

from vista_cli.cli import main

if __name__ == "__main__":
    for name, call in runpy.run_path(str(Path(__file__).with_name("loopback.py")))["guarded"]().items():
        setattr(socket if name == "getaddrinfo" else socket.socket, name, call)
    # As from a terminal, even where `nohup` or `&` has the tests themselves ignore these.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
    main()
