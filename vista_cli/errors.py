"""Bad input, and the wording of its messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

from vista_cli.redaction import redact

if TYPE_CHECKING:
    from pydantic import ValidationError


class UserError(Exception):
    """Bad input. The command prints the message and exits with status 2."""

    def __init__(self, message: object = "") -> None:
        super().__init__(redact(str(message)))


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that gives the nearest right spelling, or else the choices."""
    options = list(choices)
    if near := get_close_matches(word[:100].lower(), options, n=1):
        return f"Did you mean {near[0]}?"
    return f"Choose from: {', '.join(options[:40])}{', ...' if len(options) > 40 else ''}."


def explain(error: "ValidationError") -> str:
    """The first few problems, by key. Values are left out: one may be huge, or a secret."""
    problems = []
    for item in error.errors(include_url=False, include_input=False)[:3]:
        message = "unknown key" if item["type"] == "extra_forbidden" else item["msg"].removeprefix("Value error, ")
        key = ".".join(str(part)[:60] for part in item["loc"])
        problems.append(f"{key}: {message}" if key else message)
    return "; ".join(problems)
