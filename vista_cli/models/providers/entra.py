"""Signing in to Azure with a key, or else with Microsoft Entra ID."""

import asyncio
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Any

from vista_cli.models.providers.access import Access, require_extra

ONE_SIGN_IN = Lock()  # or every episode would ask for a token of its own at the start


def azure_credentials(access: Access, scope: str) -> dict[str, Any]:
    """The argument that both SDKs' Azure clients take."""
    if access.key:
        return {"api_key": access.key}
    require_extra("azure", "azure.identity")

    def token() -> str:
        with ONE_SIGN_IN:
            return token_source(scope)()

    return {"azure_ad_token_provider": lambda: asyncio.to_thread(token)}


@cache
def token_source(scope: str) -> Callable[[], str]:
    """It keeps a token until that is about to expire."""
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    return get_bearer_token_provider(DefaultAzureCredential(), scope)
