"""Loopback stand-ins for the clouds. Each checks its path, authentication and limits, and plays as `FakeApi`."""

import base64
import hashlib
import hmac
import io
import json
import re
import struct
import zlib
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.fake_api import KEY, FakeApi, Handler, as_event
from tests.support.protocols import Refused, require

AWS_ID, AWS_SECRET, AWS_SESSION = "AKIDDUMMY", "dummy-aws-secret", "dummy-aws-session"
TOKEN = "dummy-cloud-token"


class Front(FakeApi):
    """A server in front of one of the protocols. As it stands it only notes each request's path."""

    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        self.RequestHandlerClass, self.paths = FrontHandler, []

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}"

    def translate(self, request, raw):
        """The protocol's own path and body. Raises `Refused` as the cloud would."""
        return urlsplit(request.path).path, raw

    def frame(self, event):
        return as_event(event).encode()


class FrontHandler(Handler):
    def do_POST(self):
        api, stream = self.server, self.rfile
        raw = stream.read(int(self.headers["Content-Length"]))
        if self.path == "/token":
            self.send(200, json.dumps({"access_token": TOKEN, "expires_in": 3600}).encode())
            return
        api.paths.append(self.path)
        try:
            self.path, raw = api.translate(self, raw)
        except Refused as refusal:
            api.refusals.append(str(refusal))
            self.send(refusal.status, json.dumps({"message": str(refusal)}).encode())
            return
        self.headers.replace_header("Content-Length", str(len(raw)))
        if type(api) is not Front:
            del self.headers["Authorization"]
            self.headers["Authorization"] = f"Bearer {KEY}"
        self.rfile = io.BytesIO(raw)
        try:
            super().do_POST()
        finally:
            self.rfile = stream

    def respond(self, protocol, events, fault):
        self.send(200, b"".join(map(self.server.frame, fault(events) if fault else events)), "text/event-stream")


def authorised(condition, request):
    if not condition:
        raise Refused(f"Access denied, for a request with these headers: {dict(request.headers)}", 403)


def as_messages(model, raw, **fields):
    body = json.loads(raw)
    require("model" not in body and body.pop("anthropic_version"), "Malformed input request")
    return "/v1/messages", json.dumps(body | {"model": model} | fields).encode()


class Bedrock(Front):
    max_bytes = 20_000_000
    region = "us-east-1"

    def translate(self, request, raw):
        given = request.headers["Authorization"]
        authorised(given == f"Bearer {KEY}" or self.signed(request, raw), request)
        found = re.fullmatch(r"/model/([^/]+)/invoke-with-response-stream", request.path)
        require(found and "stream" not in json.loads(raw), "Unknown operation")
        return as_messages(unquote(found[1]), raw, stream=True)

    def signed(self, request, raw):
        """Signature Version 4, worked out afresh."""
        pattern = (
            rf"AWS4-HMAC-SHA256 Credential={AWS_ID}/(\d+/{self.region}/bedrock/aws4_request), SignedHeaders=(\S+), "
        )
        found = re.match(pattern, request.headers["Authorization"])
        if not found or request.headers["X-Amz-Security-Token"] != AWS_SESSION:
            return False
        scope, names = found.groups()
        headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
        path = request.path.replace("%", "%25").replace(":", "%3A")
        canonical = "\n".join(["POST", path, "", headers, names, hashlib.sha256(raw).hexdigest()])
        digest = hashlib.sha256(canonical.encode()).hexdigest()
        key = f"AWS4{AWS_SECRET}".encode()
        for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['X-Amz-Date']}\n{scope}\n{digest}"]:
            key = hmac.digest(key, part.encode(), "sha256")
        return request.headers["Authorization"].endswith(f"Signature={key.hex()}")

    def frame(self, event):
        """AWS's binary event stream. An event with `exception` is sent as one."""
        if "exception" in event:
            names, payload = {":message-type": "exception", ":exception-type": event["exception"]}, event
        else:
            names = {":message-type": "event", ":event-type": "chunk"}
            payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
        headers = b"".join(
            bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for name, value in names.items()
        )
        data = json.dumps(payload).encode()
        prelude = struct.pack(">II", 16 + len(headers) + len(data), len(headers))
        message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + data
        return message + struct.pack(">I", zlib.crc32(message))


class Vertex(Front):
    max_bytes = 30_000_000
    region = "global"

    def translate(self, request, raw):
        authorised(request.headers["Authorization"] in (f"Bearer {TOKEN}", f"Bearer {KEY}"), request)
        path = rf"/v1/projects/lab/locations/{self.region}/publishers/anthropic/models/([^/]+):streamRawPredict"
        found = re.fullmatch(path, request.path)
        require(found, "Unknown path")
        return as_messages(unquote(found[1]), raw)


class Azure(Front):
    max_images, max_bytes = 50, 50_000_000
    deployment = "vision-prod"

    def translate(self, request, raw):
        authorised(request.headers["api-key"] == KEY or request.headers["Authorization"] == f"Bearer {TOKEN}", request)
        require(json.loads(raw)["model"] == self.deployment, "DeploymentNotFound")
        parts = urlsplit(request.path)
        if parts.path == "/anthropic/v1/messages":
            return "/v1/messages", raw
        dated = dict(parse_qsl(parts.query)).get("api-version", "v1") not in ("v1", "preview")
        require(parts.path == ("/openai/responses" if dated else "/openai/v1/responses"), "Resource not found")
        return "/v1/responses", raw
