"""Who may write a run's folder: one `vista run` and its Ray workers, or `vista mcp` servers with an episode each.

The system releases a lock with its process, so a crash leaves nothing to clean up. On a file system without `flock`,
a lock is a marker file, which only the machine that made it can tell is stale. So every refusal names its file.

A Ray worker can outlive the command that sent it. It locks its episode and then checks its command's pass. A new
command removes the old pass and then waits for the locks. Whichever way they interleave, one of the two sees the other.
"""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from vista_cli.errors import UserError
from vista_cli.files import digest, try_lock
from vista_cli.terminal import tell

SERVERS = ".servers"


BRIEF_LOCK_SECONDS = 600  # another command may be copying a large branch
NOTICE_SECONDS = 5
CLUSTER = ".cluster"
EVICT_SECONDS = 60


@contextmanager
def brief_lock(run: Path) -> Iterator[None]:
    """Held for a moment, to take any other lock or to write what belongs to the whole run."""
    run.mkdir(parents=True, exist_ok=True)
    lock = try_lock(run / ".gate", NOTICE_SECONDS)
    if lock is None:
        tell(f"Waiting for another process to let go of {run}. {if_stale([run / '.gate'])}")
        lock = try_lock(run / ".gate", BRIEF_LOCK_SECONDS)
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
    """Take it inside `brief_lock`, where only a `vista run` can be holding it."""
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


def episode_lock(permit: Path, episode: str) -> FileLock:
    return FileLock(permit.parent / f"{digest(episode.encode())}.lock")


@contextmanager
def issued_pass(run: Path) -> Iterator[Path]:
    """A file that only this command has, beside a lock that it holds. Nodes prove the folder shared by the two."""
    permit = run / CLUSTER / f"{secrets.token_hex(8)}.pass"
    permit.parent.mkdir(exist_ok=True)
    permit.touch()
    try:
        with FileLock(permit.with_suffix(".held")):
            yield permit
    finally:
        for path in permit.parent.glob(f"{permit.stem}.*"):
            path.unlink(missing_ok=True)


def is_valid(permit: Path) -> bool:
    try:
        permit.read_bytes()  # a network folder checks an open with its server, but may answer `exists` from a cache
    except OSError:
        return False
    return True


def receipt(permit: Path, node: str) -> Path:
    return permit.with_suffix(f".{node}")


def prove_shared(permit: Path, node: str) -> None:
    """On a node: leave a receipt, if this is the folder that the command writes and locks hold across machines."""
    run = permit.parents[1]
    if not is_valid(permit):
        raise UserError(f"it does not see {run}. Every node needs the results folder, shared, at the same path.")
    try:
        receipt(permit, node).touch()
        FileLock(permit.with_suffix(".held")).acquire(blocking=False).lock.release()
    except Timeout:
        return
    except OSError as error:
        raise UserError(f"it cannot write to {run} ({error.strerror}).") from None
    raise UserError(f"its file locks in {run} do not reach other nodes. Mount the folder with locking on.")


def evict_workers(run: Path) -> None:
    """With the run's lock held: return once no worker of an earlier command can write here."""
    for path in (run / CLUSTER).glob("*.pass"):
        for own in path.parent.glob(f"{path.stem}.*"):
            own.unlink(missing_ok=True)
    for path in (run / CLUSTER).glob("*.lock"):
        if not is_free(path, 0):
            tell("Waiting for a Ray worker of an earlier command to stop.")
            if not is_free(path, EVICT_SECONDS):
                raise UserError(
                    f"A Ray worker of an earlier command is still writing {run}. Stop it, or its node. "
                    f"If none is running, delete {path}."
                )


def is_free(lock: Path, seconds: float) -> bool:
    held = try_lock(lock, seconds)
    if held:
        held.release()
    return held is not None
