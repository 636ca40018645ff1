"""Peak memory with 100 ARC-AGI-3 episodes at once: the 25 traces, four times each.

uv run python benchmarks/arc_memory.py ENVIRONMENT_FILES TRACES

It is the plain sum of resident memory over the runner and all its processes, so shared libraries count many times.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil
from common import VISTA, replay_of, settings


def resident(runner):
    """The bytes of each process that is still there, the runner's first."""
    sizes = []
    with suppress(psutil.NoSuchProcess):
        for process in [runner, *runner.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                sizes.append(process.memory_info().rss)
    return sizes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        command = [VISTA, "run", "--out", scratch, *replay_of(*sys.argv[1:]), *settings(repeats=4, jobs=100)]
        peak, began = [], time.perf_counter()
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as runner:
            while runner.poll() is None:
                peak = max(peak, resident(runner), key=sum)
                time.sleep(0.1)
        if runner.returncode:
            sys.exit(f"vista run exited with status {runner.returncode}")
        print(f"{sum(peak) / 1e9:.2f} GB in {len(peak)} processes, of which the runner has {peak[0] / 1e9:.2f} GB")
        print(f"{time.perf_counter() - began:.1f} s")
