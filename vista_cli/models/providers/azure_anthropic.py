"""Claude on Azure, in Microsoft Foundry."""

from typing import Any
from urllib.parse import urlsplit

from vista_cli.models.providers.anthropic_messages import AnthropicMessages
from vista_cli.models.providers.entra import azure_credentials

SCOPE = "https://ai.azure.com/.default"


class AzureAnthropic(AnthropicMessages):
    """`model.base_url` is the resource's address, or the longer one that Azure's portal shows."""

    key_variable = "ANTHROPIC_FOUNDRY_API_KEY"
    needs_key = False

    def connect(self, **options: Any) -> Any:
        address = str(self.access.url).rstrip("/").removesuffix(self.path)
        if not urlsplit(address).path:
            address += "/anthropic"
        return self.sdk.AsyncAnthropicFoundry(base_url=address, **azure_credentials(self.access, SCOPE), **options)
