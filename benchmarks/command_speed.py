"""The commands that need no downloads, on a small run and on 5,000 episodes.

uv run python benchmarks/command_speed.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import settings, timed


def show(label, *arguments, repeats=5):
    print(f"{label:44} {timed(*arguments, repeats=repeats):6.2f} s", flush=True)


if __name__ == "__main__":
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import anthropic, openai, arc_agi, playwright.async_api"], check=True)
    print(f"{'importing the SDKs and the toolkit':44} {time.perf_counter() - began:6.2f} s")
    show("--help", "--help", repeats=15)
    show("check, demo", "check")
    with tempfile.TemporaryDirectory() as scratch:
        show("run, demo", "run", "--out", Path(scratch, "small"), repeats=1)
        show("score, demo", "score", Path(scratch, "small"))
        out = Path(scratch, "large")
        run = [
            "run",
            "--out",
            out,
            *settings(games="maze,flash", repeats=1250, limits__actions=3, arms="{a: {}, b: {}}"),
        ]
        show("run, 5,000 episodes of 3 actions", *run, repeats=1)
        show("run again, with all 5,000 finished", *run, repeats=1)
        for style in ("table", "json", "csv"):
            show(f"score --format {style}, 5,000 episodes", "score", out, "--format", style, repeats=3)
        show("compare, 5,000 episodes", "compare", out / "demo/a", out / "demo/b", repeats=3)
