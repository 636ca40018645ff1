"""Episodes at once, each with many images in context, against a loopback model; beside plain SDK calls.

uv run python benchmarks/many_episodes.py [CASE NUMBER...]

Each case has a process of its own, for its peak memory. The server does not parse requests, so that the client is
what is measured. With one episode and no latency, the time of a round is what the harness adds to a model call.
"""

import asyncio
import base64
import contextlib
import io
import json
import multiprocessing
import os
import socket
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

import psutil
from common import Heavy, settings, use_heavy

from tests.support.commands import events, vista
from tests.support.protocols import Answer, Anthropic

ROUNDS = 8  # measured, after the context is full
CASES = [(100, 2, 100, 5), (100, 2, 100, 60), (100, 2, 300, 5), (100, 2, 300, 60), (1, 0, 300, 5), (1, 0, 300, 60)]


def serve(listener, latency):
    usage = {"input": 1000, "read": 0, "write": 0, "ttl": "1h", "output": 10}
    stream = Anthropic().stream("model", Answer(), [("call", "play", "{}")], "signature", usage)
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in stream).encode()
    reply = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)

    def answer(connection):
        scratch = memoryview(bytearray(1 << 20))
        with connection, connection.makefile("rb") as reader:
            while reader.readline():
                headers = dict(line.lower().split(b":", 1) for line in iter(reader.readline, b"\r\n"))
                left = int(headers[b"content-length"])
                while left and (read := reader.readinto(scratch[: min(left, len(scratch))])):
                    left -= read
                time.sleep(latency)
                connection.sendall(reply)

    while True:
        threading.Thread(target=answer, args=(listener.accept()[0],), daemon=True).start()


def ours(url, episodes):
    os.environ["DUMMY_KEY"] = "dummy"
    model = settings(
        model__provider="anthropic", model__base_url=url, model__api_key_env="DUMMY_KEY", model__watch="off"
    )
    room = settings(model__max_request_mb=100, agent__context_tokens=10**6, limits__usd="null")
    with tempfile.TemporaryDirectory() as out:
        size = settings(benchmark="heavy", repeats=episodes, jobs=episodes, limits__actions=Heavy.fills + ROUNDS + 2)
        vista("run", "--out", out, *model, *room, *size)
        return [[event["t"] for event in events(folder, "reply")][-ROUNDS - 1 :] for folder in Path(out).glob("*/*/")]


def plain(url, episodes):
    import anthropic

    async def episode():
        sources = (base64.b64encode(Heavy.frames[n % 25].png).decode() for n in range(Heavy.fills * 25))
        content = [
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": s}} for s in sources
        ]
        times = []
        async with anthropic.AsyncAnthropic(api_key="dummy", base_url=url, timeout=600) as client:
            for _ in range(ROUNDS + 2):
                messages = [{"role": "user", "content": content}]
                async with client.messages.stream(model="model", max_tokens=100, messages=messages) as stream:
                    await stream.get_final_message()
                times.append(time.perf_counter())
        return times[1:]

    async def everyone():
        return await asyncio.gather(*(episode() for _ in range(episodes)))

    return asyncio.run(everyone())


def measure(client, url, episodes, images, kilobytes):
    use_heavy(images, kilobytes)
    peak, process = 0, psutil.Process()

    def watch():
        nonlocal peak
        while True:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)

    threading.Thread(target=watch, daemon=True).start()
    with contextlib.redirect_stderr(io.StringIO()):
        times = client(url, episodes)
    seconds = statistics.fmean(after - before for each in times for before, after in pairwise(each))
    return seconds, peak, time.process_time()


if __name__ == "__main__":
    for episodes, latency, images, kilobytes in [CASES[int(n)] for n in sys.argv[1:]] or CASES:
        with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
            server = multiprocessing.Process(target=serve, args=(listener, latency), daemon=True)
            server.start()
            line = f"{episodes:3} at once, {latency} s latency, {images} images of {kilobytes:2} kB:"
            for name, client in (("vista", ours), ("plain SDK", plain)):
                with ProcessPoolExecutor(1) as pool:
                    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
                    seconds, peak, cpu = pool.submit(measure, client, url, episodes, images, kilobytes).result()
                figure = f"{latency / seconds:4.0%} of ideal" if latency else f"{seconds * 1e3:5.1f} ms a call"
                line += f"  {name} {figure}, {peak / 1e9:.2f} GB, {cpu:.1f} s of CPU;"
            server.terminate()
            print(line, flush=True)
