"""Who may write a run's folder: one `vista run`, or any number of `vista mcp` servers with an episode each.

The system releases a lock with its process, so a crash leaves nothing to clean up. On a file system without `flock`,
a lock is a marker file, which only the machine that made it can tell is stale. So every refusal names its file.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from vista_cli.errors import UserError
from vista_cli.files import digest, try_lock
from vista_cli.runner.cluster.claims import evict_workers, is_free
from vista_cli.terminal import tell

SERVERS = ".servers"


GATE_SECONDS = 600  # another command may be copying a large branch
NOTICE_SECONDS = 5


@contextmanager
def gate(run: Path) -> Iterator[None]:
    """Held for a moment, to take any other lock or to write what belongs to the whole run."""
    run.mkdir(parents=True, exist_ok=True)
    lock = try_lock(run / ".gate", NOTICE_SECONDS)
    if lock is None:
        tell(f"Waiting for another process to let go of {run}. {if_stale([run / '.gate'])}")
        lock = try_lock(run / ".gate", GATE_SECONDS)
    if lock is None:
        raise busy(run, [run / ".gate"])
    try:
        yield
    finally:
        lock.release()


@contextmanager
def holding(run: Path, path: Path) -> Iterator[None]:
    lock = try_lock(path)
    if lock is None:
        raise busy(run, [path])
    try:
        yield
    finally:
        lock.release()


@contextmanager
def locked(run: Path) -> Iterator[None]:
    """Take it inside the gate, where only a `vista run` can be holding it."""
    with holding(run, run / ".lock"):
        evict_workers(run)
        yield


def busy(run: Path, locks: Iterable[Path]) -> UserError:
    return UserError(f"Another process is writing {run}. Wait for it, or give this run another name. {if_stale(locks)}")


def if_stale(locks: Iterable[Path]) -> str:
    return f"If none is, as when a job was killed on another machine, delete {' and '.join(map(str, locks))}."


def claim_path(run: Path, episode: str) -> Path:
    return run / SERVERS / f"{digest(episode.lower().encode())}.lock"


def claim(run: Path, episode: str) -> AbstractContextManager[None]:
    """What a server holds while it serves the episode."""
    (run / SERVERS).mkdir(exist_ok=True)
    return holding(run, claim_path(run, episode))


def held_claims(run: Path) -> set[Path]:
    return {path for path in (run / SERVERS).glob("*.lock") if not is_free(path, 0)}
