"""Which kind of fault a server's error is, from its status and its words. `models/faults.py` says what is done then.

An error whose words are not known here is quoted whole, and gets a kind under which it is tested.
"""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import httpx2

from vista_cli.data import Json
from vista_cli.models.faults import CallError
from vista_cli.results.events import Measure

NO_STREAM = 299  # stands for a successful status whose body is no reply
PASSING_STATUSES = (408, 409, 424, 425, 429, 498, 499)
SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hou": 3600}


def words(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


NO_MONEY = words(
    r"(insufficient|not enough|out of|no remaining|all available)[\w ]{0,12}(balance|credit|funds)",
    r"(balance|credits?|budget)\b[\w ]{0,20}(too low|insufficient|not enough|exhausted|depleted|exceeded)",
    r"spend(ing)?.(limit|cap)|usage limits?\b|credit.balance|budget.exceeded|payment.required",
    r"billing_(error|hard|not)|linked_\w*billing|arrear|overdue|recharge|余额不足|欠费",
)
QUOTA = words(r"insufficient.quota|exceeded.(your.)?current.quota")
BY_THE_DAY = words(r"per.?(day|month)|\b(daily|weekly|monthly)\b")
BY_THE_MINUTE = words(r"per.?(min|sec)|\b[TRQ]P[MS]\b|concurren|token-limit|allocat\w+.?quota")
THROTTLE = words(r"rate.?limit|throttl|too.many.requests|resource.(exhausted|unavailable)")
BUSY = words(r"overload|unavailable|capacity|temporar|\bbusy\b")
INTERNAL = words(r"server.?error|api_error|internal|timeout|timed out|try again|retry|connection")
NO_ACCOUNT = words(
    r"authentication_error|invalid_api_key|account_deactivated",
    r"organization_(on_hold|type|required)|cmek_|inference_geo_required|linked_organization",
)
NO_MODEL = words(r"permission_error|not_found_error|model_not_found")
OBJECTION = words(
    r"moderation|flagged|invalid_prompt|[a-z]_policy\b|policy.?violation|content.?filter|data.?inspection"
)
SIGNED_HISTORY = words(r"signature|encrypted")
INVALID = words(r"invalid.|validation|bad.?request|image_(too|parse|file)")
OVER_THE_ALLOWANCE = words(r"request too large.*token")  # one request is more than a whole minute's
TOO_LARGE: dict[Measure, re.Pattern[str]] = {
    "images": words(
        r"too many images|too much media|at most \d+ image|\d+ images?, exceed",
        r"(max\w*|limit)[\w ]* (of )?\d* ?images",
    ),
    "bytes": words(r"request_(body_)?too_large|json_values_limit|(request|payload|body)[\w ]* too (large|big)"),
    "tokens": words(
        r"is too long|_too_long|too many (input )?tokens|context.?(length|window|size|limit)",
        r"(prompt|input|model).(length|len\b|token count)",
    ),
}


@dataclass(frozen=True)
class Complaint:
    """What a server said in place of a reply."""

    status: int | None  # None inside a stream, unless the error gives the status that it would have had
    cause: str  # all of it, for the user and for matching
    wait: float
    retry_advised: bool

    def says(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(self.cause) is not None

    @property
    def throttled(self) -> bool:
        return self.status == 429 or self.says(THROTTLE)


def classify(status: int | None, body: object, headers: Mapping[str, str] | None = None) -> CallError:
    """`status` is None or 200 for an error that arrived inside a stream."""
    complaint = read_complaint(status, body, headers or {})
    return about_money(complaint) or about_size(complaint) or about_access(complaint) or by_status(complaint)


def about_money(complaint: Complaint) -> CallError | None:
    cause = f"the account's quota or credit has run out ({complaint.cause})"
    brief = complaint.says(BY_THE_MINUTE)
    # An empty account is not refilled by waiting, and is no fault of the server's.
    passing = complaint.wait or (complaint.status or 0) >= 500
    if not passing and (complaint.status == 402 or (complaint.says(NO_MONEY) and not brief)):
        return CallError("fatal", cause)
    for_the_day = complaint.throttled and complaint.says(BY_THE_DAY)
    if for_the_day or (complaint.says(QUOTA) and not brief and not passing):
        return CallError("quota", cause, retry_after=complaint.wait)
    return None


def about_size(complaint: Complaint) -> CallError | None:
    if complaint.says(OVER_THE_ALLOWANCE):
        return CallError("too_large", complaint.cause, measure="tokens")
    if complaint.throttled:
        return None
    measures = [measure for measure, pattern in TOO_LARGE.items() if complaint.says(pattern)]
    if complaint.status == 413:
        measures.append("bytes")
    if not measures:
        return None
    if complaint.status and complaint.status >= 500:
        return CallError("crowded", complaint.cause, retry_after=complaint.wait, measure=measures[0])
    return CallError("too_large", complaint.cause, measure=measures[0])


def about_access(complaint: Complaint) -> CallError | None:
    status, cause = complaint.status, complaint.cause
    if complaint.throttled and status != 401:
        return None
    if complaint.says(OBJECTION) and status in (None, NO_STREAM, 400, 403, 422, 451):
        return CallError("objection", cause)
    if complaint.wait and complaint.says(NO_MONEY):
        return None
    if status in (401, 403) or complaint.says(NO_ACCOUNT):
        return CallError("fatal", f"the key was refused ({cause})")
    if status in (404, 405) or status in range(300, 400) or complaint.says(NO_MODEL):
        return CallError("fatal", f"the model or address is not known to the server, or not open to this key ({cause})")
    return None


def by_status(complaint: Complaint) -> CallError:
    status, cause, wait = complaint.status, complaint.cause, complaint.wait
    if complaint.throttled or complaint.retry_advised or status in PASSING_STATUSES:
        return CallError("transient", cause, retry_after=wait)
    if wait and (status == 402 or complaint.says(NO_MONEY)):
        return CallError("transient", cause, retry_after=wait)
    if status is not None and status >= 500:
        unexplained = status == 500 and not complaint.says(BUSY)
        return CallError("unexplained" if unexplained else "transient", cause, retry_after=wait)
    if status in (None, NO_STREAM) and (wait or complaint.says(BUSY) or complaint.says(BY_THE_MINUTE)):
        return CallError("transient", cause, retry_after=wait)
    if status is None and not complaint.says(INVALID):
        return CallError("unexplained" if complaint.says(INTERNAL) else "no_output", cause)
    return CallError("objection" if complaint.says(SIGNED_HISTORY) else "rejected", cause)


def read_complaint(status: int | None, body: object, headers: Mapping[str, str]) -> Complaint:
    if isinstance(body, list) and len(body) == 1:
        body = body[0]
    fields: Json = dict(body) if isinstance(body, dict) else {"message": body}
    if isinstance(fields.get("error"), dict):
        fields |= fields.pop("error")
    where = f"HTTP {status}"
    if status in (None, 200):
        where, status = "in the stream", None
    elif status == NO_STREAM:
        where = "HTTP 200, with no stream"
    if status in (None, NO_STREAM):  # routers and local servers give the status that they would have sent
        codes = [str(fields.get(name)) for name in ("code", "status", "status_code")]
        status = next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), status)
    cause = f"{where}: {quoted(fields)}"
    return Complaint(status, cause, retry_after(headers) or wait_in(cause), headers.get("x-should-retry") == "true")


def quoted(fields: Json) -> str:
    """The message, and then every other field: routers keep the real cause in one of their own."""
    rest = {name: value for name, value in fields.items() if value and (name, value) != ("type", "error")}
    parts = []
    if isinstance(rest.get("message"), str):
        parts.append(str(rest.pop("message")))
    if rest:
        parts.append(json.dumps(without_echo(rest), ensure_ascii=False, default=repr))
    return re.sub(r"base64,[\w+/=]{100,}", "base64,...", " ".join(parts))


def without_echo(value: object) -> object:
    """A validator repeats the request that it refuses, whose words are not the server's."""
    if isinstance(value, list):
        return [without_echo(item) for item in value]
    if isinstance(value, dict):
        return {name: without_echo(inner) for name, inner in value.items() if name != "input" or "loc" not in value}
    return value


def is_error(event: object) -> bool:
    return isinstance(event, dict) and bool(event.get("error") or "error" in (event.get("type"), event.get("object")))


def retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0


def wait_in(text: str) -> float:
    """The seconds in words such as "try again in 1m2.5s" or "retry after 6 seconds"."""
    amount = r"(\d+(?:\.\d+)?) ?(mil|min|sec|hou|ms|[hms](?![a-z]))[a-z]* ?"
    found = re.search(
        rf"(?:again|retry|retryDelay|wait|resets?)(?: in| after| for)?\W+((?:{amount})+)", text, re.IGNORECASE
    )
    if found is None:
        return 0
    return sum(float(number) * SECONDS[unit] for number, unit in re.findall(amount, found[1].lower()))


def from_exception(error: Exception) -> CallError:
    """From an SDK's or the HTTP client's exception. Both SDKs give theirs the same attributes."""
    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response):
        body = getattr(error, "body", None) or str(error)
        if response.status_code != 200:
            with suppress(ValueError, httpx2.ResponseNotRead):  # OpenAI's SDK keeps only the body's `error`
                body = response.json()
        return classify(response.status_code, body, response.headers)
    root = error.__cause__ or error
    unreachable = isinstance(root, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
    return CallError("unreachable" if unreachable else "transient", f"{type(root).__name__}: {root}".removesuffix(": "))
