"""The model APIs, by the names that a config gives them. Each loads on use."""

from dataclasses import dataclass, field

from vista_cli.data import Json


@dataclass(frozen=True)
class BuiltInPlayer:
    """Where its class is, and what it asks of the `model` section."""

    path: str
    defaults: Json = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    script: bool = False  # it is no model, so results must not carry a model's name


PROVIDERS = {
    "anthropic": BuiltInPlayer(
        "vista_cli.models.providers.anthropic_messages:AnthropicMessages",
        defaults={"name": "claude-opus-5", "max_images": 600, "max_request_mb": 32},
    ),
    "openai": BuiltInPlayer(
        "vista_cli.models.providers.openai_responses:OpenAIResponses",
        defaults={"name": "gpt-5.6-sol", "max_images": 1500, "max_request_mb": 50},
    ),
    "openai-compatible": BuiltInPlayer(
        "vista_cli.models.providers.chat_completions:ChatCompletions",
        defaults={"max_images": 500, "max_request_mb": 32},
        needs=("name", "base_url"),
    ),
}
