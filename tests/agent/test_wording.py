"""A changed word can change a score, so what the model is told is stored here whole.

After changing it on purpose, run this file to store it again.
"""

import json
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest

from tests.support.commands import events, run
from vista_cli.agent.prompts import notices

STORED = Path(__file__).with_name("wording")
AGENTS = {
    "vista": {},
    "lean": {"preset": "lean"},
    "search": {"search": True},
    "native": {"preset": "native", "scratchpad": True},
    "frames-current": {"frames": "current"},
    "frames-off": {"frames": "off"},
}


def wording(name):
    if name == "notices":
        return json.dumps({key: text for key, text in vars(notices).items() if key.isupper()}, indent=1) + "\n"
    run(name, games=["maze"], agent=AGENTS[name], limits={"actions": 1})
    start = events(f"results/{name}/maze")[0]
    return "\n".join([*start["instructions"], "", *map(json.dumps, start["tools"][0])]) + "\n"


@pytest.mark.parametrize("name", [*AGENTS, "notices"])
def test_the_prompt_and_tools_are_the_stored_ones(name):
    assert wording(name) == (STORED / f"{name}.txt").read_text(encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in [*AGENTS, "notices"]:
            (STORED / f"{name}.txt").write_text(wording(name), encoding="utf-8")
