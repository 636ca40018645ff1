"""A program that ends a client and removes its folder once its own input closes, as it does when the run dies.

A client whose run was killed would otherwise go on calling its model. Only the standard library may be imported here.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress

POLLS, POLL_SECONDS = 100, 0.02


def end_group(group: int) -> None:
    """Gently at first, since the client may be saving a renewed login."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGTERM)
        for _ in range(POLLS):
            time.sleep(POLL_SECONDS)
            os.killpg(group, 0)
        os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    end_group(int(sys.argv[1]))
    shutil.rmtree(sys.argv[2], ignore_errors=True)
