"""GPT and Claude on Azure, signed in with a key or else with Microsoft Entra ID."""

import asyncio
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Any
from urllib.parse import urlsplit

from vista_cli.models.providers.access import Access, require_extra, without_account
from vista_cli.models.providers.anthropic_messages import AnthropicMessages
from vista_cli.models.providers.openai_responses import OpenAIResponses

ONE_SIGN_IN = Lock()  # or every episode would ask for a token of its own at the start
OPENAI_SCOPE = "https://cognitiveservices.azure.com/.default"
FOUNDRY_SCOPE = "https://ai.azure.com/.default"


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


class AzureOpenAI(OpenAIResponses):
    """`model.base_url` is the resource's address, or the longer one that Azure's portal shows."""

    key_variable = "AZURE_OPENAI_API_KEY"
    needs_key = False
    recent_unless_named = True  # a deployment may have any name, and an older model refuses what it lacks

    def connect(self, **options: Any) -> Any:
        version = self.access.query.get("api-version", "v1")
        address = str(self.access.url).rstrip("/").removesuffix(self.path).partition("/deployments/")[0]
        if not urlsplit(address).path:
            address += "/openai"
        if address.endswith("/openai") and version in ("v1", "preview"):  # dated versions have the older path
            address += "/v1"
        credentials = azure_credentials(self.access, OPENAI_SCOPE)
        return without_account(
            self.sdk.AsyncAzureOpenAI(base_url=address, api_version=version, **credentials, **options)
        )


class AzureAnthropic(AnthropicMessages):
    """`model.base_url` is the resource's address, or the longer one that Azure's portal shows."""

    key_variable = "ANTHROPIC_FOUNDRY_API_KEY"
    needs_key = False

    def connect(self, **options: Any) -> Any:
        address = str(self.access.url).rstrip("/").removesuffix(self.path)
        if not urlsplit(address).path:
            address += "/anthropic"
        return self.sdk.AsyncAnthropicFoundry(
            base_url=address, **azure_credentials(self.access, FOUNDRY_SCOPE), **options
        )
