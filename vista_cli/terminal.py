"""Messages for people go to standard error, as plain text whoever wrote them."""

import re
import sys

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Replace what a terminal would obey."""
    return CONTROLS.sub("\ufffd", text)


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def tell(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def brief(number: int) -> str:
    """A large count in a few characters, such as 1.2M."""
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "K")):
        if number >= size:
            return f"{number / size:.1f}{suffix}"
    return str(number)
