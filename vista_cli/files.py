"""Small file helpers that every layer needs."""

import errno
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from vista_cli.errors import UserError

if TYPE_CHECKING:
    from filelock import BaseFileLock

NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL, 524)  # the last is NFS's own


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


def read_input(path: Path, limit: int) -> bytes:
    """A file that the user named, refused past `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    if len(data) > limit:
        raise UserError(f"{path}: larger than the limit of {limit // 2**20} MiB")
    return data


def write_atomic(path: Path, data: bytes) -> None:
    """A reader, or a crash, meets the old content or the new and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.tmp")
    draft.write_bytes(data)
    os.replace(draft, path)


@contextmanager
def staged_folder(target: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        yield draft
        if not target.exists():  # else another process finished the same download first
            shutil.move(draft, target)


def read_text(path: Path, limit: int, errors: str = "strict") -> str:
    """A text file that the user named, with plain newlines. Windows programs save UTF-16 and byte order marks."""
    data = read_input(path, limit)
    try:
        return data.decode(json.detect_encoding(data), errors).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: not UTF-8 text ({error.reason} at byte {error.start})") from None


def try_lock(path: Path, seconds: float = 0) -> "BaseFileLock | None":
    """The lock, now held; or None if another process keeps it for that long."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(path, timeout=seconds).acquire().lock
    except Timeout:
        return None
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise
        raise UserError(
            f"{path.parent} is on a file system that gives no locks ({os.strerror(error.errno)}), so two commands "
            "could write a run at once. Mount it with locking on, or give --out a folder on another."
        ) from None


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("VISTA_CACHE") or user_cache_path("vista"))
