"""API keys from a file."""

import io
from pathlib import Path

from vista_cli.errors import UserError
from vista_cli.files import read_text
from vista_cli.redaction import keep_if_random

MAX_BYTES = 1 << 20
UNNAMED_KEY_CHARS = 24  # a value this long is taken for a key whatever its name; a shorter one may name a model


def load_keys() -> None:
    """From `.env` in the working folder. Variables that are already set win."""
    from dotenv import dotenv_values, load_dotenv

    path = Path(".env")
    if not path.is_file() and not path.is_fifo():  # a password manager may serve it through a pipe
        return
    text = read_text(path, MAX_BYTES, errors="replace")
    try:
        load_dotenv(stream=io.StringIO(text))
        for value in dotenv_values(stream=io.StringIO(text)).values():
            if value and len(value) >= UNNAMED_KEY_CHARS:
                keep_if_random(value)
    except ValueError:
        raise UserError(".env: not text in one encoding. Save it again as UTF-8.") from None
