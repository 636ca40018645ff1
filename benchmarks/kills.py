"""Kill runs at seeded random points, and check that each ends as an undisturbed run does.

uv run python benchmarks/kills.py [KILLS]
"""

import os
import random
import sys
import tempfile
from itertools import count

from tests.support.fake_api import KEY, PROVIDERS
from tests.support.killing import configs_to_kill, survives_kills

if __name__ == "__main__":
    wanted, landed = int(sys.argv[1]) if sys.argv[1:] else 100, 0
    os.environ["TEST_KEY"] = KEY
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        configs = list(configs_to_kill().items())
        for seed in count():
            (name, config), provider = configs[seed % len(configs)], PROVIDERS[seed % len(PROVIDERS)]
            landed += survives_kills(config, provider, random.Random(seed), kills=5)
            print(f"{name} through {provider}: the same result. {landed} kills so far", flush=True)
            if landed >= wanted:
                break
