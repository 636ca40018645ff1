"""API keys from a file."""

import io
import json
from pathlib import Path

from vista_cli.errors import UserError
from vista_cli.files import read_input

MAX_BYTES = 1 << 20


def load_keys() -> None:
    """From `.env` in the working folder. Variables that are already set win."""
    from dotenv import load_dotenv

    path = Path(".env")
    if not path.is_file() and not path.is_fifo():  # a password manager may serve it through a pipe
        return
    data = read_input(path, MAX_BYTES)
    text = data.decode(json.detect_encoding(data), errors="replace")  # PowerShell writes UTF-16
    try:
        load_dotenv(stream=io.StringIO(text, newline=None))
    except ValueError:
        raise UserError(".env: not text in one encoding. Save it again as UTF-8.") from None
