"""A scratch home and a cleared environment, with Claude Code and Codex on PATH: the stand-in, or the real ones.

The real ones call out whatever they are told, so they run only where there is nothing but loopback.
"""

import base64
import json
import os
import shutil
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from tests.support.ray_cluster import loopback_only

PROGRAMS = {"claude-code": "claude", "codex": "codex"}
KEPT = ("TEST_KEY", "VISTA_CACHE", "VISTA_TEST_ARC", "PYTEST_CURRENT_TEST")
STAND_IN = Path(__file__).with_name("stand_in.py")

# For a case in which the stand-in's two dialects would run the same code.
one_stand_in = pytest.mark.parametrize("lab", ["codex-stand_in", "claude-code-real", "codex-real"], indirect=True)


def dummy_token(expires=4_000_000_000):
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "dummy"}
    parts = [{"alg": "none"}, {"exp": expires, "https://api.openai.com/auth": account}, "dummy"]
    return ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)


LOGIN = dummy_token()


@dataclass
class Lab:
    provider: str
    real: bool
    home: Path
    scratch: Path  # where the run makes its clients' folders

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")

    def log_in(self, token=LOGIN):
        claude = {"accessToken": token, "refreshToken": "dummy", "expiresAt": 4e12, "subscriptionType": "max"}
        self.write(".claude/.credentials.json", {"claudeAiOauth": claude | {"scopes": ["user:inference"]}})
        tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "dummy"}
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self.write(".codex/auth.json", {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": now})

    def quirks(self, **quirks):
        if self.real:
            pytest.skip("only the stand-in can be made to do this")
        self.write("stand-in.json", quirks)

    def processes(self):
        """The live clients of this lab's runs."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.cwd().startswith(str(self.scratch / "vista-client-")):
                    found.append(process)
        return found


@contextmanager
def client_lab(provider, real, root, patch):
    installed = os.environ.get("VISTA_TEST_CLIENTS")
    if os.name != "posix":
        pytest.skip("the clients are run on Linux and macOS")
    if real and not installed:
        pytest.skip("set VISTA_TEST_CLIENTS to a folder with `claude` and `codex` to test on the real clients")
    lab, programs = Lab(provider, real, root / "home", root / "scratch"), root / "bin"
    for folder in (lab.home, lab.scratch, programs):
        folder.mkdir()
    for name in PROGRAMS.values():
        if real:
            (programs / name).symlink_to(Path(installed, name).resolve())
        else:
            (programs / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{STAND_IN}" {name} "$@"\n', "utf-8")
            (programs / name).chmod(0o755)
    if real:
        (programs / "node").symlink_to(shutil.which("node"))
    lab.write("stand-in.json", {})
    for name in os.environ.keys() - KEPT:
        patch.delenv(name)
    for name, path in {"PATH": programs, "HOME": lab.home, "TMPDIR": lab.scratch}.items():
        patch.setenv(name, str(path))
    patch.setattr("tempfile.tempdir", str(lab.scratch))
    with ExitStack() as stack:
        if real:
            stack.enter_context(loopback_only())
        yield lab
