"""The secret in the viewer's address. It is new at each start, and only a page that was already open can follow it.

Each start draws a public nonce, and its secret is the nonce signed with a page key. The page key is the same whenever
this user shows this folder on this port. An open page holds it and never sends it, and an old address opens nothing.
"""

import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path

from vista_cli.files import cache_folder

KEY_BYTES = 32
SECRET_CHARS = 32


class Address:
    """One start's secret, and what an earlier page needs to work it out."""

    def __init__(self, root: Path, port: int) -> None:
        self.page_key = sign(user_key(), os.fsencode(f"{port} {root}"))
        self.nonce = secrets.token_hex(16)
        self.secret = f"/{sign(self.page_key.encode(), self.nonce.encode())[:SECRET_CHARS]}"


def sign(key: bytes, message: bytes) -> str:
    return hmac.new(key, message, "sha256").hexdigest()


def user_key() -> bytes:
    """Kept in the cache. If it cannot be kept there in private, this start has a key of its own."""
    path = cache_folder() / ".viewer-key"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as new:
            new.write(secrets.token_bytes(KEY_BYTES))
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                key = file.read(KEY_BYTES)
                if len(key) == KEY_BYTES and is_private(os.fstat(file.fileno())):
                    return key
    return secrets.token_bytes(KEY_BYTES)


def is_private(status: os.stat_result) -> bool:
    """Windows has no such modes, and keeps a user's cache from the others."""
    return os.name == "nt" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
