"""A strict loopback model server for the three protocols. It refuses what the real services refuse, and bills by
their documented token and cache rules.

    with FakeApi(players.scripted(players.flash)) as api:
        run(games=["flash"], model=api.model("anthropic"))

A player is a function from a `View` of the request to an `Answer`; see `players.py`. `api.model` names the variable
TEST_KEY, which the tests set to `KEY`.
"""

import hashlib
import json
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate, takewhile

from tests.support.protocols import PROTOCOLS, Chat, Refused, require

KEY = "sk-dummy-0123456789abcdef"
PROVIDERS = ("anthropic", "openai", "openai-compatible")
FAULTS = ("429", "529", "500", "drop", "silence", "stream_error", "early_end", "broken_stream")
PING = {"type": "ping"}
LIFETIMES = {"5m": 300, "30m": 1800, "1h": 3600}
CACHE_MINIMUM = 1024


@dataclass
class View:
    tools: list
    blocks: list
    digest: str  # of everything that the model is given

    @property
    def system(self):
        return self.blocks[0].data

    @property
    def last(self):
        """The blocks since the model last spoke."""
        return list(takewhile(lambda block: block.role == "user", reversed(self.blocks)))[::-1]

    @property
    def text(self):
        return "\n".join(block.data for block in self.last if block.kind == "text")

    @property
    def images(self):
        return [block.png for block in self.last if block.kind == "image"]

    @property
    def status(self):
        texts = (block.data for block in reversed(self.blocks) if block.kind == "text" and block.role == "user")
        lines = (line for text in texts for line in reversed(text.splitlines()))
        return json.loads(next(line for line in lines if line.startswith('{"turn":')))

    @property
    def fresh(self):
        return not any(block.role == "assistant" for block in self.blocks)


class BackgroundServer(ThreadingHTTPServer):
    """Serves from a thread for the length of a `with` block."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class FakeApi(BackgroundServer):
    daemon_threads = True
    request_queue_size = 256

    max_images, max_bytes, max_tokens = 600, 32_000_000, 1_000_000
    caches = True
    drops_images = False
    keeps_tokens = None  # like a server that silently cuts the prompt
    seconds_a_call = 0  # simulated, for the cache's lifetime
    latency = 0
    keeps_requests = True

    def __init__(self, player, fault=lambda view: None, **settings):
        """`fault` gives None, one of FAULTS, a `Refused` to raise, or a function from the events to those to send."""
        super().__init__(("127.0.0.1", 0), Handler)
        assert all(hasattr(self, name) for name in settings)
        vars(self).update(settings, player=player, fault=fault)
        self.lock = threading.Lock()
        self.views, self.bodies, self.headers, self.refusals = [], [], [], []
        self.answered, self.bills = [], []  # the digest and the usage of each request that was answered whole
        self.cache, self.now = {}, 0

    def handle_error(self, request, address):

        if not isinstance(sys.exception(), ConnectionError):  # a client that was killed
            super().handle_error(request, address)

    def model(self, provider, **keys):
        url = f"http://127.0.0.1:{self.server_port}" + ("" if provider == "anthropic" else "/v1")
        name = {"name": "local-vlm", "price": "free"} if provider == "openai-compatible" else {}
        return {"provider": provider, "base_url": url, "api_key_env": "TEST_KEY"} | name | keys

    def admit(self, protocol, raw):
        if len(raw) > self.max_bytes:
            raise Refused("Request exceeds the maximum size", 413, "request_too_large")
        try:
            body = json.loads(raw)
            tools, blocks = protocol.read(body)
        except (ValueError, LookupError) as error:
            raise Refused(f"malformed: {error!r}") from None
        require(sum(block.kind == "image" for block in blocks) <= self.max_images, "too many images in the request")
        chain, prefixes, waiting = hashlib.sha256(json.dumps(tools).encode()), [], []
        for block in blocks:
            if block.kind == "thinking":
                require(block.data.startswith(prefixes[-1]), "invalid signature: the history has been edited")
            if block.kind == "result":
                require(waiting and waiting.pop(0) == block.id, "a tool result has no matching call")
            elif block.kind == "call":
                waiting.append(block.id)
            chain.update(f"{block.role}{block.kind}{block.id}{block.data}".encode())
            prefixes.append(chain.hexdigest()[:24])
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            answered = following is not None and following.kind in ("call", "result")
            require(block.kind != "call" or answered, "a tool call has no result")
        require(not waiting, "a tool call has no result")
        sizes = list(
            accumulate((self.tokens(protocol, block) for block in blocks), initial=len(json.dumps(tools)) // 4)
        )
        require(sizes[-1] <= self.max_tokens, f"prompt is too long: {sizes[-1]} tokens > {self.max_tokens} maximum")
        return body, View(tools, blocks, prefixes[-1]), prefixes, sizes[1:]

    def tokens(self, protocol, block):
        if block.kind == "image":
            return 0 if self.drops_images else protocol.image_tokens(*block.size)
        return int(block.data.partition(":")[2]) if block.kind == "thinking" else 3 + len(block.data) // 4

    def bill(self, protocol, blocks, prefixes, sizes):
        """A breakpoint reads the longest prefix that an earlier one wrote, within its look-back and its lifetime."""
        marks = [index for index, block in enumerate(blocks) if block.breakpoint and self.caches]
        positions = list(accumulate(not block.nested for block in blocks))
        read = written = 0
        for index in reversed(range(len(blocks))):
            reached = any(
                0 <= positions[mark] - positions[index] < protocol.lookback for mark in marks[-4:] if mark >= index
            )
            if reached and self.cache.get(prefixes[index], -1) >= self.now:
                read = sizes[index]
                break
        for mark in marks[-4:]:
            if sizes[mark] >= CACHE_MINIMUM:
                self.cache[prefixes[mark]] = self.now + LIFETIMES[blocks[mark].breakpoint]
                written = max(0, sizes[mark] - read)
        self.now += self.seconds_a_call
        total = min(sizes[-1], self.keeps_tokens or sizes[-1])
        read, written = min(read, total), 0 if isinstance(protocol, Chat) or self.keeps_tokens else written
        return {"input": total, "read": read, "write": written, "ttl": blocks[marks[-1]].breakpoint if marks else None}


def as_event(event):
    """Text goes out as it is."""
    if isinstance(event, str):
        return event
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def pinging(events, seconds=60):
    """The events, and then nothing but pings."""
    yield from events
    for _ in range(seconds * 20):
        time.sleep(0.05)
        yield PING


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        api, protocol = self.server, PROTOCOLS[self.path]
        raw = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(raw) < length:
            self.close_connection = True
            return
        try:
            with api.lock:
                api.headers = [*api.headers[-9:], dict(self.headers)]
                if (given := self.headers["Authorization"].removeprefix("Bearer ")) not in (KEY, "none"):
                    raise Refused(f"Incorrect API key provided: {given}", 401, "authentication_error")
                body, view, prefixes, sizes = api.admit(protocol, raw)
                if api.keeps_requests:
                    api.views.append(view)
                    api.bodies.append(body)
                if isinstance(fault := api.fault(view), Refused):
                    raise fault
                answer = api.player(view)
                usage = api.bill(protocol, view.blocks, prefixes, sizes)
        except Refused as refusal:
            api.refusals.append(str(refusal))
            self.send(
                refusal.status,
                json.dumps(refusal.body or protocol.error(refusal.kind, str(refusal))).encode(),
                headers=refusal.headers,
            )
            return
        calls = [
            (f"c{view.digest[:10]}{n}", tool, arguments if isinstance(arguments, str) else json.dumps(arguments))
            for n, (tool, arguments) in enumerate(answer.calls)
        ]
        usage["output"] = answer.thinking + (len(answer.text) + sum(len(tool + text) for _, tool, text in calls)) // 4
        events = list(protocol.stream(body["model"], answer, calls, f"{view.digest}:{answer.thinking}", usage))
        time.sleep(api.latency)
        if fault is None:
            api.answered.append(view.digest)
            api.bills.append(usage)
        self.respond(protocol, events, fault)

    def respond(self, protocol, events, fault):
        if fault in ("429", "529", "500"):
            self.send(
                int(fault),
                json.dumps(protocol.error("overloaded_error", "Try again")).encode(),
                headers={"retry-after-ms": "5"},
            )
            return
        if fault in ("drop", "silence"):
            with suppress(ConnectionError):
                self.rfile.read(fault == "silence")  # until the client gives up
            self.close_connection = True
            return
        if callable(fault):
            self.send_slowly(fault(events))
            return
        if fault and fault != "broken_tail":
            events = events[:-3] + [protocol.error("overloaded_error", "Overloaded")] * (fault == "stream_error")
        data = "".join(map(as_event, events))
        data += "data: [DONE]\n\n" * (isinstance(protocol, Chat) and not fault)
        self.send(200, data.encode(), "text/event-stream", missing=fault in ("broken_stream", "broken_tail"))

    def send_slowly(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        for event in events:
            self.wfile.write(as_event(event).encode())

    def send(self, status, data, kind="application/json", headers=None, missing=0):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data) + missing))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)
        self.close_connection = bool(missing)
