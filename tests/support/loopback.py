"""Socket calls that refuse anything but loopback."""

import ipaddress
import socket


def check(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        local = host in (None, "", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        local = False
    if not local:
        raise ConnectionRefusedError(f"tests may reach only loopback, not {host}")


def guarded():
    def connecting(real):
        def connect(self, address):
            if isinstance(address, tuple):
                check(address[0])
            return real(self, address)

        return connect

    def getaddrinfo(host, *args, real=socket.getaddrinfo, **kwargs):
        check(host)
        return real(host, *args, **kwargs)

    return {
        "connect": connecting(socket.socket.connect),
        "connect_ex": connecting(socket.socket.connect_ex),
        "getaddrinfo": getaddrinfo,
    }
