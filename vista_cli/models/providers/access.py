"""Which address a provider calls, and which key goes there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from vista_cli.config.model_section import ModelConfig
from vista_cli.errors import UserError

ADDRESSES = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}


def address(config: ModelConfig) -> str:
    if config.base_url:
        return config.base_url
    official, variable = ADDRESSES[config.provider], f"{config.provider.upper()}_BASE_URL"
    # The key may be for that address or for the official one, and a wrong guess would leak it.
    if os.environ.get(variable, "").rstrip("/") not in ("", official):
        raise UserError(f"{variable} is set, but only the config chooses where a key goes: set model.base_url.")
    return official


def key_variable(config: ModelConfig) -> str | None:
    return config.api_key_env or (f"{config.provider.upper()}_API_KEY" if config.provider in ADDRESSES else None)


def api_key(config: ModelConfig) -> str | None:
    if (variable := key_variable(config)) is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise UserError(f"{variable} is not set. Put the key in that variable, or in a .env file in this folder.")
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise UserError(f"{variable} holds a space or a character that no key has.")
    return key


@contextmanager
def without_ambient_settings() -> Iterator[None]:
    """An SDK client takes keys, headers and accounts from the environment as it is made, whatever its address."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(("ANTHROPIC_", "OPENAI_"))}
    try:
        yield
    finally:
        os.environ.update(hidden)
