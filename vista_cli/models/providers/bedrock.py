"""Claude on Amazon Bedrock."""

import re
from collections.abc import AsyncIterator
from typing import Any

from vista_cli.data import Json
from vista_cli.errors import UserError
from vista_cli.models.base import Request
from vista_cli.models.providers.access import refuse_ambient_address, require_extra
from vista_cli.models.providers.anthropic_messages import AnthropicMessages

VERSIONED_ID = re.compile(r"-v\d+(:\d+)?$")


class Bedrock(AnthropicMessages):
    """The SDK signs each request with AWS's own chain of credentials, unless there is a Bedrock API key."""

    key_variable = "AWS_BEARER_TOKEN_BEDROCK"
    needs_key = False
    client_reads_body = True

    def connect(self, **options: Any) -> Any:
        require_extra("bedrock", "boto3")
        from botocore.exceptions import BotoCoreError

        if not self.access.url:
            refuse_ambient_address("ANTHROPIC_BEDROCK_BASE_URL")
        try:
            return self.sdk.AsyncAnthropicBedrock(
                api_key=self.access.key, aws_region=self.config.region, base_url=self.access.url, **options
            )
        except (ValueError, BotoCoreError) as error:
            raise UserError(f"Bedrock needs a region: set model.region, such as us-east-1. ({error})") from None

    def settings(self, request: Request) -> Json:
        body = super().settings(request)
        if VERSIONED_ID.search(str(self.config.name)):  # these refuse the version that the SDK would send
            body["anthropic_version"] = "bedrock-2023-05-31"
        return body

    def events(self, stream: Any) -> AsyncIterator[Json]:
        """They come in AWS's binary frames, which the SDK reads."""
        events: AsyncIterator[Json] = aiter(stream)
        return events
