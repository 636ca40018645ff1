"""Help, lists, and the ways to name a config."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from tests.support.commands import vista, write_config
from tests.support.own_games import own_game
from vista_cli.cli import COMMANDS, app
from vista_cli.config.presets import shipped_configs


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_the_command_accepts(name):
    examples = re.findall(rf"^ +vista {name} (.*)$", vista(name, "--help").out, re.MULTILINE)
    assert examples
    command = typer.main.get_command(app).commands[name]
    for example in examples:
        assert command.make_context(name, shlex.split(example.partition(">")[0])).args == []


def test_run_takes_a_file_or_a_shipped_name_without_an_option():
    vista("run", write_config("my", games=["lamps"], limits={"actions": 1}))
    vista("run", "demo", "--set", "limits.actions=1")
    assert {path.name for path in Path("results").iterdir()} == {"my", "demo"}
    assert "one config" in vista("run", "my.yaml", "--config", "demo", status=2).err


def rows(*arguments):
    out = vista("list", *arguments).out
    assert max(map(len, out.splitlines())) <= 80
    return [line.split() for line in out.splitlines()[2:]]


def test_games_presets_configs_and_benchmarks_are_listed():
    assert [row[0] for row in rows("games")] == ["maze", "lamps", "flash"]
    assert [row[0] for row in rows("games", "arc-agi-3", "--assets", own_game()["assets"])] == ["own1"]
    assert ["agent.frames", "on", "off", "on"] in rows("presets")
    assert [row[0] for row in rows("configs")] == list(shipped_configs())
    assert ["arc-agi-3", "rhae"] in rows("benchmarks")
    assert "Did you mean practice" in vista("list", "games", "practise", status=2).err
    assert "--assets" in vista("list", "games", "--assets", "games", status=2).err
