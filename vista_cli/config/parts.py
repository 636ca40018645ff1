"""The built-in players and context strategies, by the names that a config gives them. Each loads on use."""

import re
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from vista_cli.config.model_names import is_early_claude
from vista_cli.data import Json

EARLY_CLAUDE_IMAGES = 100
REFERENCE = re.compile(r"(?P<source>.+\.py|[\w.]+):(?P<name>\w+)")  # to the user's own part


REFERENCE_SOLVER = "reference"
CLIENT_PLAYER = "vista_cli.clients.player:ClientPlayer"


@dataclass(frozen=True)
class BuiltInPlayer:
    """Where its class is, and what it asks of the `model` section."""

    path: str
    defaults: Json = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    takes: tuple[str, ...] = ()  # of `tier`, `region` and `project`, which mean nothing to the others
    vendor: str | None = None  # whose price list it bills by; a vendor finds credentials that the config does not name
    script: bool = False  # it is no model, so results must not carry a model's name

    def defaults_for(self, name: str | None) -> Json:
        if "max_images" in self.defaults and is_early_claude(name):
            return self.defaults | {"max_images": EARLY_CLAUDE_IMAGES}
        return self.defaults


PROVIDERS = {
    "anthropic": BuiltInPlayer(
        "vista_cli.models.providers.anthropic_messages:AnthropicMessages",
        defaults={"name": "claude-opus-5", "max_images": 600, "max_request_mb": 32},
        vendor="anthropic",
    ),
    "openai": BuiltInPlayer(
        "vista_cli.models.providers.openai_responses:OpenAIResponses",
        defaults={"name": "gpt-5.6-sol", "max_images": 1500, "max_request_mb": 50},
        takes=("tier",),
        vendor="openai",
    ),
    "openai-compatible": BuiltInPlayer(
        "vista_cli.models.providers.chat_completions:ChatCompletions",
        defaults={"max_images": 500, "max_request_mb": 32},
        needs=("name", "base_url"),
        takes=("tier",),
    ),
    "bedrock": BuiltInPlayer(
        "vista_cli.models.providers.bedrock:Bedrock",
        defaults={"name": "global.anthropic.claude-opus-5", "max_images": 600, "max_request_mb": 20},
        takes=("region",),
        vendor="aws",
    ),
    "vertex": BuiltInPlayer(
        "vista_cli.models.providers.vertex:Vertex",
        defaults={"name": "claude-opus-5", "max_images": 600, "max_request_mb": 30},
        takes=("region", "project"),
        vendor="google",
    ),
    "azure": BuiltInPlayer(
        "vista_cli.models.providers.azure:AzureOpenAI",
        defaults={"name": "gpt-5.6-sol", "max_images": 50, "max_request_mb": 50},
        needs=("base_url",),
        takes=("tier",),
        vendor="azure",
    ),
    "azure-anthropic": BuiltInPlayer(
        "vista_cli.models.providers.azure:AzureAnthropic",
        defaults={"name": "claude-opus-5", "max_images": 600, "max_request_mb": 32},
        needs=("base_url",),
        vendor="azure",
    ),
}

CLIENTS = {  # the vendors' own programs, which can play on a subscription
    "claude-code": BuiltInPlayer(
        CLIENT_PLAYER, {"name": "claude-opus-5", "max_images": 600, "max_request_mb": 32}, vendor="anthropic"
    ),
    "codex": BuiltInPlayer(
        CLIENT_PLAYER, {"name": "gpt-5.6-sol", "max_images": 1500, "max_request_mb": 50}, vendor="openai"
    ),
}
PLAYERS = {
    "explorer": BuiltInPlayer("vista_cli.models.keyless.explorer:Explorer", script=True),
    "replay": BuiltInPlayer("vista_cli.models.keyless.scripted:Replay", needs=("traces",), script=True),
    REFERENCE_SOLVER: BuiltInPlayer(path="", script=True),  # each benchmark names its own
    **PROVIDERS,
    **CLIENTS,
}
OUTSIDE_CLIENT = "mcp"  # as a provider: `vista mcp` serves the tools, and no player of ours is made

CONTEXTS = {
    "handoff": "vista_cli.agent.strategies:Handoff",
    "window": "vista_cli.agent.strategies:Window",
}


def is_reference(value: str) -> bool:
    return REFERENCE.fullmatch(value) is not None


def without_folder(path: str) -> str:
    """A file or a reference as results show it, since its folder says nothing about the play."""
    source, colon, name = path.rpartition(":") if is_reference(path) else (path, "", "")
    return PureWindowsPath(source).name + colon + name  # this kind of path knows both separators
