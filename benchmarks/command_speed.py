"""The commands that need no downloads, on a small run and on 5,000 episodes.

uv run python benchmarks/command_speed.py
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import VISTA, children_cpu, settings, timed
from mcp import Client, StdioServerParameters


def show(label, *arguments, repeats=5):
    used = children_cpu()
    seconds = timed(*arguments, repeats=repeats)
    print(f"{label:44} {seconds:6.2f} s, CPU {(children_cpu() - used) / repeats:.2f} s", flush=True)


async def through_mcp(out):
    began = time.perf_counter()
    async with Client(StdioServerParameters(command=str(VISTA), args=["mcp", "--out", str(out)])) as client:
        await client.call_tool("observe", {})
        ready = time.perf_counter()
        for _ in range(200):
            await client.call_tool("play", {"action": "ACTION1"})
        print(f"{'mcp, to the first frame':44} {ready - began:6.2f} s")
        print(f"{'mcp, an action over stdio':44} {(time.perf_counter() - ready) / 200 * 1e3:6.2f} ms")


if __name__ == "__main__":
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import anthropic, openai, arc_agi, playwright.async_api"], check=True)
    print(f"{'importing the SDKs and the toolkit':44} {time.perf_counter() - began:6.2f} s")
    show("--help", "--help", repeats=15)
    show("check, demo", "check")
    show("prompt, demo", "prompt")
    show("list configs", "list", "configs")
    with tempfile.TemporaryDirectory() as scratch:
        show("run, demo", "run", "--out", Path(scratch, "small"), repeats=1)
        show("score, demo", "score", Path(scratch, "small"))
        memory = ["--config", "visual-memory-reference", "--out", Path(scratch, "memory"), *settings(repeats=5)]
        show("run, visual-memory-reference, 5 repeats", "run", *memory, repeats=1)
        asyncio.run(through_mcp(Path(scratch, "mcp")))
        out = Path(scratch, "large")
        run = [
            "run",
            "--out",
            out,
            *settings(games="maze,flash", repeats=1250, limits__actions=3, arms="{a: {}, b: {}}"),
        ]
        show("run, 5,000 episodes of 3 actions", *run, repeats=1)
        show("run again, with all 5,000 finished", *run, repeats=1)
        for style in ("table", "json", "csv", "latex"):
            show(f"score --format {style}, 5,000 episodes", "score", out, "--format", style, repeats=3)
        show("score --games, 5,000 episodes", "score", out, "--games", "maze", repeats=3)
        show("compare, 5,000 episodes", "compare", out / "demo/a", out / "demo/b", repeats=3)
        show("compare --shared, 5,000 episodes", "compare", out / "demo/a", out / "demo/b", "--shared", repeats=3)
