"""API keys from a file."""

import io
from pathlib import Path

from vista_cli.errors import UserError
from vista_cli.files import read_text

MAX_BYTES = 1 << 20


def load_keys() -> None:
    """From `.env` in the working folder. Variables that are already set win."""
    from dotenv import load_dotenv

    path = Path(".env")
    if not path.is_file() and not path.is_fifo():  # a password manager may serve it through a pipe
        return
    text = read_text(path, MAX_BYTES, errors="replace")
    try:
        load_dotenv(stream=io.StringIO(text))
    except ValueError:
        raise UserError(".env: not text in one encoding. Save it again as UTF-8.") from None
