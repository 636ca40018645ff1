"""Claude on Google Cloud's Vertex AI."""

import os
from typing import Any

from vista_cli.errors import UserError
from vista_cli.models.providers.access import refuse_ambient_address, require_extra
from vista_cli.models.providers.anthropic_messages import AnthropicMessages

REGIONAL_SURCHARGE = 1.1  # the price table has the global endpoint's rates


class Vertex(AnthropicMessages):
    """The SDK uses Google's default credentials, unless `model.api_key_env` names an access token."""

    key_variable = None
    needs_key = False
    client_reads_body = True

    @property
    def _region(self) -> str:
        return self.config.region or os.environ.get("CLOUD_ML_REGION") or "global"

    def connect(self, **options: Any) -> Any:
        if not self.access.key:
            require_extra("vertex", "google.auth")
        if not self.access.url:
            refuse_ambient_address("ANTHROPIC_VERTEX_BASE_URL")
        variables = ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")
        project = self.config.project or next(filter(None, map(os.environ.get, variables)), None)
        if not project:
            raise UserError("Vertex needs a Google Cloud project: set model.project.")
        return self.sdk.AsyncAnthropicVertex(
            region=self._region, project_id=project, access_token=self.access.key, base_url=self.access.url, **options
        )

    def surcharge(self) -> float:
        if self._region == "global" or self.config.price:
            return 1
        return REGIONAL_SURCHARGE
