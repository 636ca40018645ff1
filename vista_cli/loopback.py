"""The loopback socket that the viewer and the MCP server listen on."""

import ipaddress
import os
import secrets
import socket

from vista_cli.errors import UserError

HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UserError(f"--port {port}: {os.strerror(error.errno or 0)}. Use --port 0 to take a free one.") from None
    # asyncio leaves this off for a socket that it did not make, and each answer would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def secret_path() -> str:
    """Every user of the machine can reach a loopback port, so only its address admits one."""
    return f"/{secrets.token_urlsafe(18)}"


def url_of(listener: socket.socket, path: str) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}{path}"


def is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
