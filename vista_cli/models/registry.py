"""The player that a config names."""

import pkgutil

from vista_cli.config.plan import EpisodeSpec
from vista_cli.config.schema import ModelConfig
from vista_cli.errors import UserError
from vista_cli.files import digest
from vista_cli.models.base import Model

PROVIDERS = {
    "anthropic": "vista_cli.models.anthropic_messages:AnthropicMessages",
    "openai": "vista_cli.models.openai_responses:OpenAIResponses",
    "openai-compatible": "vista_cli.models.chat_completions:ChatCompletions",
}


def make_provider(config: ModelConfig, session: str) -> Model:
    provider: Model = pkgutil.resolve_name(PROVIDERS[config.provider])(config, session)
    return provider


def make_model(spec: EpisodeSpec) -> Model:
    from vista_cli.models.explorer import Explorer
    from vista_cli.models.replay import Replay

    config = spec.config
    if config.model.provider == "explorer":
        return Explorer(f"{config.seed}/{spec.task.id}/{spec.options.repeat}")
    if config.model.provider == "replay":
        return Replay(spec.trace or (), config.agent.scale or 1)
    return make_provider(config.model, digest(f"{config.name}/{spec.name}".encode()))


def check_model(config: ModelConfig, cap: float | None) -> None:
    """Refuse, before anything is written, a model that cannot be called or kept under the cap."""
    if config.provider == "mcp":
        raise UserError("model.provider: an outside client plays this run, so serve it with `vista mcp`.")
    if config.provider not in PROVIDERS:
        return
    from vista_cli.models.access import address, api_key
    from vista_cli.models.prices import pricing_for

    address(config)
    api_key(config)
    if cap is not None and pricing_for(config) is None:
        raise UserError(
            f"No price is known for {config.name}, so limits.usd cannot be kept. Give model.price (input and output, "
            "in dollars per million tokens), set it to `free` for a server of your own, or lift the cap with "
            "limits.usd: null."
        )
