"""Keeping keys out of everything that is written or printed."""

import json
import os
import re
from urllib.parse import quote

MARK = "[key]"
SHORTEST_SECRET = 4  # anything shorter would be found all over a message
SECRET_VARIABLE = re.compile(r"(^|_)(\w*KEY|TOKEN|SECRET|PASSWORD|PASS|CREDENTIALS?)S?(_|$)", re.IGNORECASE)
RANDOM_LOOKING = re.compile(r"(?![/~.])(?=.*[A-Za-z])(?:(?=.*\d)\S{10,}|\S{20,})")
VENDORS_KEY = re.compile(r"\b(?:(?:sk|gsk|hf|xai)[-_]|AIza|AKIA|eyJ)[\w.-]{15,}[\w]|(?<=Bearer )[\w.~+/=-]{16,}")

_secrets: list[str] = []  # the longest first, since one may hold another
_unmistakable: list[str] = []  # those that no model or game would say by chance


def keep_secret(value: str) -> None:
    global _secrets, _unmistakable
    value = value.strip()
    if len(value) < SHORTEST_SECRET or value in _secrets:
        return
    spellings = {value, quote(value, safe=""), json.dumps(value)[1:-1]}
    _secrets = sorted({*_secrets, *spellings}, key=len, reverse=True)
    _unmistakable = [secret for secret in _secrets if RANDOM_LOOKING.fullmatch(secret)]


def keep_ambient_secrets() -> None:
    """The user's own code may read any variable, so each one that is named like a key counts as one."""
    for name, value in list(os.environ.items()):
        if SECRET_VARIABLE.search(name):
            keep_if_random(value)


def keep_if_random(value: str) -> None:
    if RANDOM_LOOKING.fullmatch(value.strip()) and "://" not in value:
        keep_secret(value)


def redact(error: str) -> str:
    """An error's text without any key that is known, or that looks like a vendor's."""
    keep_ambient_secrets()
    return VENDORS_KEY.sub(MARK, without(_secrets, error))


def redact_play(text: str) -> str:
    """Text that is not an error. A local server's key may be a plain word, which must stay in what a model says."""
    return without(_unmistakable, text)


def redact_for_sharing(text: str) -> str:
    """Play, without whatever looks like a vendor's key either."""
    return VENDORS_KEY.sub(MARK, redact_play(text))


def holds_a_key(text: str) -> bool:
    keep_ambient_secrets()
    return redact_for_sharing(text) != text


def without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, MARK)
    return text
