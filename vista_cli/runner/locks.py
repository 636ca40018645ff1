"""Who may write a run's folder: one `vista run`, or any number of `vista mcp` servers with an episode each.

The system releases a lock with its process, so a crash leaves nothing to clean up.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from vista_cli.errors import UserError
from vista_cli.files import digest
from vista_cli.runner.cluster.claims import evict_workers, is_free

SERVERS = ".servers"


def gate(run: Path) -> FileLock:
    """Held for a moment, to take any other lock or to write what belongs to the whole run."""
    run.mkdir(parents=True, exist_ok=True)
    return FileLock(run / ".gate")


@contextmanager
def locked(run: Path) -> Iterator[None]:
    """Take it inside the gate, where only a `vista run` can be holding it."""
    try:
        lock = FileLock(run / ".lock").acquire(blocking=False)
    except Timeout:
        raise busy(run) from None
    with lock:
        evict_workers(run)
        yield


def busy(run: Path) -> UserError:
    return UserError(f"Another process is writing {run}. Wait for it, or give this run another name.")


def claim_path(run: Path, episode: str) -> Path:
    return run / SERVERS / f"{digest(episode.lower().encode())}.lock"


def claim(run: Path, episode: str) -> FileLock:
    """What a server holds while it serves the episode."""
    (run / SERVERS).mkdir(exist_ok=True)
    return FileLock(claim_path(run, episode))


def held_claims(run: Path) -> set[Path]:
    return {path for path in (run / SERVERS).glob("*.lock") if not is_free(path, 0)}
