"""What would stop a client from playing, or make it play otherwise than the config says."""

import os
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from vista_cli.clients.base import Client
from vista_cli.clients.claude_code import ClaudeCode
from vista_cli.clients.codex import Codex
from vista_cli.config.model_section import ModelConfig
from vista_cli.config.parts import CLIENTS
from vista_cli.config.schema import Config
from vista_cli.errors import UserError
from vista_cli.loopback import is_this_machine

KINDS: dict[str, type[Client]] = {"claude-code": ClaudeCode, "codex": Codex}
# Any other key of `model` is refused, so that a new one is never ignored.
HONOURED = (
    *("provider", "name", "effort", "base_url", "api_key_env", "price"),
    *("max_images", "max_request_mb", "timeout_seconds", "retry_minutes", "watch"),
)


def make_client(model: ModelConfig) -> Client:
    return KINDS[model.provider](model)


def check_settings(config: Config) -> None:
    model, agent, client = config.model, config.agent, make_client(config.model)
    instead = f"or use model.provider: {CLIENTS[model.provider].vendor}"
    for key, field in ModelConfig.model_fields.items():
        if key not in (*HONOURED, *client.settings) and getattr(model, key) != field.default:
            raise UserError(f"model.{key}: {client.title} cannot be given this. Leave it out, {instead}.")
    if agent.context != "handoff":
        raise UserError(f"agent.context: {client.title} cannot drop a part of its context. Use `handoff`, {instead}.")
    if not agent.reasoning:
        raise UserError(f"agent.reasoning: {client.title} always sends it back. Switch it on, {instead}.")
    most = CLIENTS[model.provider].defaults["max_images"]
    if (model.max_images or 0) > most:
        raise UserError(f"model.max_images: {client.title} can be relied on for {most}. Lower it, {instead}.")
    address = urlsplit(model.base_url or "")
    if address.query:
        raise UserError(f"model.base_url: {client.title} cannot be given a query. Leave it out, {instead}.")
    if address.hostname and not is_this_machine(address.hostname) and not model.api_key_env:
        raise UserError("model.base_url: that server would be sent your subscription's login. Set model.api_key_env.")


def check_client(config: Config) -> str:
    """Gives the client's name and version."""
    client = make_client(config.model)
    if os.name != "posix":
        raise UserError(f"model.provider: {client.title} can be run on Linux and macOS. On Windows, use WSL.")
    check_settings(config)
    with tempfile.TemporaryDirectory(prefix="vista-client-") as scratch:
        version = client.check_version(Path(scratch))
        client.check_model(Path(scratch), config.agent.context_tokens)
        if not client.key:
            client.check_login(Path(scratch))
    return f"{client.title} {version}"
