"""Small games of our own for both page contracts, laid out as `assets` folders. Each page's comment gives its rules."""

import os
from functools import cache
from pathlib import Path

import pytest
import yaml

from vista_cli.environments.browser.chromium import find
from vista_cli.environments.gameworld.public import NOTICE_FILE
from vista_cli.errors import UserError

PAGES = Path(__file__).with_name("games")
KEYS = ["ArrowLeft", "ArrowRight", "c", "o", "x", "k", "q", "e"]


@cache
def has_browser():
    from playwright.sync_api import sync_playwright

    try:
        find(None, "")
    except UserError:
        with sync_playwright() as playwright:
            return Path(playwright.chromium.executable_path).is_file()
    return True


needs_browser = pytest.mark.skipif(
    not os.environ.get("CI") and not has_browser(), reason="no Chromium; run `playwright install chromium`"
)


def real_assets(variable):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to an assets folder to test on the real games")
    return Path(os.environ[variable])


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def page(name, script=""):
    html = (PAGES / f"{name}.html").read_text(encoding="utf-8")
    return html.replace("<!-- extra -->", f"<script>{script}</script>")


def gamestore_assets(folder="assets", **games):
    """The runner game under each name (`game1` to `game10`), with that extra script. By default one plain `game1`."""
    for name, script in (games or {"game1": ""}).items():
        write(Path(folder, "games", name, "index.html"), page("runner", script))
    return str(Path(folder).absolute())


def decision(*inputs):
    """The arguments of `play` with these inputs in the first segments, and nothing in the rest."""
    return {"segments": [names.split() for names in (*inputs, *["NOOP"] * 5)[:5]]}


def role(name="player", keys=KEYS, **controls):
    prompt = {"role_section": f"You are the {name}.", "computer_use_controls_section": f"Keys of the {name}."}
    return {"name": name, "prompt": prompt, "computer_use_controls": {"allowed_keys": list(keys), **controls}}


def objective(reach, require=None, **more):
    """A task file in the objective schema."""
    return {"task_prompt": "Go far.", "evaluator_config": {"objective": {"reach": reach, "require": require}}, **more}


def gameworld_assets(folder="assets", game="01_walker", tasks=None, script="", **settings):
    """Add the walker game to a folder. `tasks` become `01_01`, `01_02`...; by default one that cannot be finished."""
    spec = {"game_rules": "Walk right.", "width": 160, "height": 120, "game_roles": [role()], **settings}
    write(Path(folder, "catalog", "games", f"{game}.yaml"), yaml.safe_dump(spec))
    for number, task in enumerate(tasks or [objective({"game_state.x": 100_000})], 1):
        write(Path(folder, "catalog", "tasks", game, f"{game[:2]}_{number:02}.yaml"), yaml.safe_dump(task))
    write(Path(folder, "benchmark", game, "index.html"), page("walker", script))
    write(Path(folder, NOTICE_FILE), "")  # as in a download, which is under the paper's protocol
    return str(Path(folder).absolute())


def press(key, duration=None):
    return {"action": "press_key", "key": key} | ({} if duration is None else {"duration": duration})
