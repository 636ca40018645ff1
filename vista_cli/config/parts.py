"""The built-in players and context strategies, by the names that a config gives them. Each loads on use."""

import re
from pathlib import PureWindowsPath

from vista_cli.config.providers import PROVIDERS, BuiltInPlayer

REFERENCE = re.compile(r"(?P<source>.+\.py|[\w.]+):(?P<name>\w+)")  # to the user's own part


REFERENCE_SOLVER = "reference"
CLIENT_PLAYER = "vista_cli.clients.player:ClientPlayer"
CLIENTS = {  # the vendors' own programs, which can play on a subscription
    "claude-code": BuiltInPlayer(CLIENT_PLAYER, {"name": "claude-opus-5", "max_images": 600, "max_request_mb": 32}),
    "codex": BuiltInPlayer(CLIENT_PLAYER, {"name": "gpt-5.6-sol", "max_images": 1500, "max_request_mb": 50}),
}
PLAYERS = {
    "explorer": BuiltInPlayer("vista_cli.models.keyless.explorer:Explorer", script=True),
    "replay": BuiltInPlayer("vista_cli.models.keyless.replay:Replay", needs=("traces",), script=True),
    REFERENCE_SOLVER: BuiltInPlayer(path="", script=True),  # each benchmark names its own
    **PROVIDERS,
    **CLIENTS,
}
OUTSIDE_CLIENT = "mcp"  # as a provider: `vista mcp` serves the tools, and no player of ours is made

CONTEXTS = {
    "handoff": "vista_cli.agent.context.handoff:Handoff",
    "window": "vista_cli.agent.context.window:Window",
}


def is_reference(value: str) -> bool:
    return REFERENCE.fullmatch(value) is not None


def without_folder(path: str) -> str:
    """A file or a reference as results show it, since its folder says nothing about the play."""
    source, colon, name = path.rpartition(":") if is_reference(path) else (path, "", "")
    return PureWindowsPath(source).name + colon + name  # this kind of path knows both separators
