"""The `vista` command behind the loopback guard, for tests that need a process of their own."""

import runpy
import socket
from pathlib import Path

from vista_cli.cli import main

if __name__ == "__main__":
    for name, call in runpy.run_path(str(Path(__file__).with_name("loopback.py")))["guarded"]().items():
        setattr(socket if name == "getaddrinfo" else socket.socket, name, call)
    main()
