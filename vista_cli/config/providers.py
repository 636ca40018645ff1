"""The model APIs, by the names that a config gives them. Each loads on use."""

from dataclasses import dataclass, field

from vista_cli.config.model_names import is_early_claude
from vista_cli.data import Json

EARLY_CLAUDE_IMAGES = 100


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
        "vista_cli.models.providers.azure_openai:AzureOpenAI",
        defaults={"name": "gpt-5.6-sol", "max_images": 50, "max_request_mb": 50},
        needs=("base_url",),
        takes=("tier",),
        vendor="azure",
    ),
    "azure-anthropic": BuiltInPlayer(
        "vista_cli.models.providers.azure_anthropic:AzureAnthropic",
        defaults={"name": "claude-opus-5", "max_images": 600, "max_request_mb": 32},
        needs=("base_url",),
        vendor="azure",
    ),
}


def vendor_of(provider: str) -> str | None:
    return PROVIDERS[provider].vendor if provider in PROVIDERS else None
