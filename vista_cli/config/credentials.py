"""Headers and queries are saved with the results, so a secret in one must be named by its variable."""

import re
from urllib.parse import parse_qsl

VARIABLE = re.compile(r"\$(?:\{([A-Za-z_]\w{0,63})\}|([A-Z_][A-Z0-9_]{0,63})\b)", re.ASCII)
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]{1,100}", re.ASCII)
FRAMING_HEADERS = ("content-length", "transfer-encoding", "host")
SECRET_NAME = re.compile(r"(authorization|auth|key|token|secret|cookie|password|credentials?|signature|jwt)\b", re.I)
SECRET_PREFIX = re.compile(r"\b(bearer|basic) +\S|\b(sk|pk|gsk|hf|xai)[-_]\w|\b(AIza|AKIA|eyJ)\w", re.I)
RANDOM_WORD = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z0-9]{24,}")
IDENTIFIER_NAME = re.compile(r"(\bid|project|organization)$", re.I)
SCHEME = re.compile(r"[A-Za-z_-]{0,20}[ =:]*")  # as in "Bearer " or "session="
# A server can give a key any name, so a query is trusted only under names that are known to be harmless.
OPEN_QUERY = re.compile(r"version|beta|deployment|model|provider|region|location|project|tenant|team|workspace", re.I)


def looks_secret(name: str, value: str) -> bool:
    """Whether the part of the value that is written out may be a credential."""
    written = VARIABLE.sub("", value)
    if SECRET_NAME.search(name.replace("_", "-")):
        return written == value or not SCHEME.fullmatch(written)
    if SECRET_PREFIX.search(written):
        return True
    return bool(RANDOM_WORD.search(written)) and not IDENTIFIER_NAME.search(name)


def check_header(name: str, value: str) -> None:
    if not HEADER_NAME.fullmatch(name):
        raise ValueError("a header's name has letters, digits and hyphens, with no colon or space")
    if name.lower() in FRAMING_HEADERS:
        raise ValueError(f"{name} is worked out for each request, and cannot be set")
    if not (value.isascii() and value.isprintable()):
        raise ValueError(f"the value of {name} must be one line of ASCII")
    if looks_secret(name, value):
        raise ValueError(
            f"{name} looks like a credential, and the config is saved with the results. "
            "Put it in an environment variable, and write $MY_VARIABLE in its place"
        )


def check_query(query: str) -> None:
    for name, value in parse_qsl(query, keep_blank_values=True):
        harmless = OPEN_QUERY.search(name) and not looks_secret(name, value)
        if not harmless and not VARIABLE.fullmatch(value):
            raise ValueError(
                "the address is saved with the results, and its query may hold a secret. Put each value other than "
                "one such as api-version in an environment variable, and write $MY_VARIABLE in its place"
            )
