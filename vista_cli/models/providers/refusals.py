"""What can be done about a request that a server refuses for its form.

A concession is another way to send the same thing. It is tried at once, kept only if the server then replies, and
logged with each reply, so that a continued episode sends its history as it did before.
"""

import re
from collections.abc import Iterable

from vista_cli.data import Json

UNWANTED = re.compile(
    r"unknown|unsupported|unrecogni[sz]ed|unexpected|extra|invalid value|not (support|permit|allow)", re.IGNORECASE
)
ADVICE = {
    r"workspace.id": "Set ANTHROPIC_WORKSPACE_ID, or give anthropic-workspace-id in model.headers.",
    r"effort|thinking\.type": "Set model.effort to a level that this model has, or leave it out.",
    r"max_(output_|completion_)?tokens": "See model.max_output_tokens.",
    r"service_tier": "See model.tier.",
}


FREE_REFUSALS = (None, "cyber", "cryptanalysis", "general_harms")  # before any output, by Anthropic's price list


def about_refusal(details: Json | None, had_output: bool) -> Json:
    """What to log with Claude's refusal. Its usage is reported whether or not it is billed."""
    category = (details or {}).get("category")
    return {"refusal": category or "unnamed"} | ({"free": True} if category in FREE_REFUSALS and not had_output else {})


def names(cause: str, field: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(field)}(?![\w-])", cause) is not None


def unwanted(cause: str, fields: Iterable[str]) -> list[str]:
    """The concession of leaving out each of these fields that the server says it does not take."""
    if not UNWANTED.search(cause):
        return []
    return [without(field) for field in fields if names(cause, field)]


def without(field: str) -> str:
    return f"no {field}"


def with_advice(cause: str) -> str:
    """The server names a field of the request, and the user needs the key of the config."""
    for pattern, advice in ADVICE.items():
        if re.search(pattern, cause):
            return f"{cause} {advice}"
    if UNWANTED.search(cause):
        return f"{cause} A null in model.extra_body removes a field from the request."
    return cause
