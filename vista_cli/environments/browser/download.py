"""Pinned downloads. Git checks every file against the commit's hash, and a single file has a checksum."""

import hashlib
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from vista_cli.errors import UserError
from vista_cli.terminal import tell

ADVICE = "If you have the games already, set `assets` to their folder."


@dataclass(frozen=True, slots=True)
class Repository:
    url: str
    commit: str


def check_out(repository: Repository, folder: str, target: Path) -> None:
    """Put one folder of a commit into `target`. Git reports its own progress on standard error."""
    tell(f"Downloading {folder}/ of {repository.url} at {repository.commit[:12]}")
    # Inside a hook, these would point git at the user's own repository.
    ours = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
    environment = {name: value for name, value in os.environ.items() if name not in ours} | {"GIT_TERMINAL_PROMPT": "0"}
    settings = ("core.autocrlf=false", "core.symlinks=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=60")
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        git = ["git", *(part for setting in settings for part in ("-c", setting)), "-C", scratch]
        for command in (
            ["init", "--quiet"],
            ["fetch", "--progress", "--depth=1", repository.url, repository.commit],
            [f"--work-tree={target.absolute()}", "checkout", "--quiet", repository.commit, "--", f":/{folder}"],
        ):
            try:
                subprocess.run([*git, *command], env=environment, stdout=subprocess.DEVNULL, check=True)
            except FileNotFoundError:
                raise UserError(f"Downloading these games needs git, which is not installed. {ADVICE}") from None
            except subprocess.CalledProcessError:
                raise UserError(f"Could not get {folder}/ of {repository.url}; git says why above. {ADVICE}") from None


def download(url: str, sha256: str, target: Path) -> None:
    import httpx2

    tell(f"Downloading {url}")
    try:
        content = httpx2.get(url, follow_redirects=True, timeout=60).raise_for_status().content
    except httpx2.HTTPError as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"Could not download {url}: {reason}. {ADVICE}") from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise UserError(f"{url} does not match its pinned checksum, so nothing was kept. {ADVICE}")
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(content)
