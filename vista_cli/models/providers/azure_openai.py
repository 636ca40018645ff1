"""GPT on Azure, through the Responses API."""

from typing import Any
from urllib.parse import urlsplit

from vista_cli.models.providers.access import without_account
from vista_cli.models.providers.entra import azure_credentials
from vista_cli.models.providers.openai_responses import OpenAIResponses

SCOPE = "https://cognitiveservices.azure.com/.default"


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
        credentials = azure_credentials(self.access, SCOPE)
        return without_account(
            self.sdk.AsyncAzureOpenAI(base_url=address, api_version=version, **credentials, **options)
        )
