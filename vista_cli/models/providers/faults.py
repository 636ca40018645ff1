"""What a server's error means for the run. The three protocols fail in much the same words."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx2

from vista_cli.models.base import CallError
from vista_cli.results.events import Measure

NO_MONEY = re.compile(
    r"insufficient_quota|spend_limit|billing_(error|hard|not)|linked_\w*billing|credit balance|usage limits?\b", re.I
)
TOO_LARGE: dict[Measure, str] = {
    "images": r"too many images|too much media|at most \d+ image|(max\w*|limit)[\w ]* (of )?\d* ?images",
    "bytes": r"request_(body_)?too_large|json_values_limit|(request|payload|body)[\w ]* too large|^HTTP 413",
    "tokens": r"is too long|_too_long|too many (input )?tokens|context.?(length|window|size)",
}
NO_ACCESS = re.compile(r"authentication_error|permission_error|not_found_error|model_not_found|invalid_api_key")
ACCOUNT = re.compile(
    r"organization_(on_hold|type|required)|cmek_|inference_geo_required|linked_organization|account_deactivated"
)
CONTENT = re.compile(r"moderation|flagged|_policy", re.I)
HISTORY = re.compile(r"signature|encrypted|messages\.\d|input\[\d|\bimage", re.I)
REFUSED = re.compile(r"invalid_|image_(too|parse|file)")


def classify(status: int | None, body: object, headers: Mapping[str, str] | None = None) -> CallError:
    """`status` is None or 200 for an error that arrived inside a stream."""
    text = str(body)
    error = body.get("error", body) if isinstance(body, dict) else body
    details = error if isinstance(error, dict) else {}
    inside = status in (None, 200)
    cause = f"{'in the stream' if inside else f'HTTP {status}'}: {details.get('message') or error}"
    if inside:  # routers and local servers give the status that they would have sent
        status = code if isinstance(code := details.get("code"), int) else None
    if NO_MONEY.search(text) or status == 402:
        return CallError("fatal", f"the account's quota or credit has run out ({cause})")
    if CONTENT.search(text) and status in (None, 400, 403):
        return CallError("rejected", cause, about_history=True)
    if status in (401, 403) or ACCOUNT.search(text):
        return CallError("fatal", f"the key was refused ({cause})")
    if status in (404, 405) or NO_ACCESS.search(text) or 300 <= (status or 0) < 400:
        return CallError("fatal", f"the model or address is not known to the server, or not open to this key ({cause})")
    if status == 429 and "too large" in text:  # one request is more than a whole minute's allowance
        return CallError("too_large", cause, measure="tokens")
    limited = status == 429 or "rate_limit" in text
    measures = (name for name, pattern in TOO_LARGE.items() if re.search(pattern, f"{cause} {text}", re.I))
    measure = None if limited else next(measures, None)
    if measure and (status or 0) < 500:
        return CallError("too_large", cause, measure=measure)
    headers = headers or {}
    passing = not REFUSED.search(text) if status is None else status in (408, 409, 429, 499) or status >= 500
    if passing or headers.get("x-should-retry") == "true":
        # A busy local server can be short of context for a moment, so a size that it blames is only a suspect.
        return CallError("transient", cause, retry_after=retry_after(headers), measure=measure)
    return CallError("rejected", cause, about_history=bool(HISTORY.search(text)))


def retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0


def from_exception(error: Exception) -> CallError:
    """From an SDK's or the HTTP client's exception. Both SDKs give theirs the same attributes."""
    if isinstance(response := getattr(error, "response", None), httpx2.Response):
        return classify(response.status_code, getattr(error, "body", None) or str(error), response.headers)
    if body := getattr(error, "body", None):
        return classify(None, body)
    root = error.__cause__ or error
    unreachable = isinstance(root, httpx2.ConnectError | httpx2.ConnectTimeout)
    return CallError("transient", f"{type(root).__name__}: {root}".removesuffix(": "), unreachable=unreachable)
