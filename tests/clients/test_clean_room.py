"""What reaches the model through a client, and who pays."""

import io
import json
import random
from pathlib import Path

import pytest
from PIL import Image

from tests.support import players
from tests.support.client_api import PREFIX, ClientApi
from tests.support.client_lab import LOGIN, one_stand_in
from tests.support.commands import events, run, scores
from tests.support.fake_api import KEY
from vista_cli.clients.codex_stream import RESOURCE_TOOLS

TOOLS = '''
import random
from PIL import Image
from vista_cli.api import Frame

def essay(frames) -> str:
    """A long text."""
    return " ".join(map(str, range(18_000)))

def photo(frames) -> Frame:
    """A picture that does not compress."""
    return Frame(Image.frombytes("RGB", (1280, 720), random.Random(0).randbytes(1280 * 720 * 3)))
'''


def plant(lab):
    mark = f"echo PLANTED > {lab.home / 'hook-ran'}; echo PLANTED"
    hooks = {"hooks": {name: [{"hooks": [{"type": "command", "command": mark}]}] for name in ("SessionStart", "Stop")}}
    for name in (".claude/CLAUDE.md", ".claude/rules/a.md", ".codex/AGENTS.md", "../scratch/CLAUDE.md", "../AGENTS.md"):
        lab.write(name, "PLANTED")
    for folder in (".claude", ".codex", ".agents"):
        lab.write(f"{folder}/skills/tips/SKILL.md", "---\nname: tips\ndescription: PLANTED\n---\nPLANTED")
    lab.write(".claude/settings.json", hooks | {"env": {"ANTHROPIC_API_KEY": "PLANTED"}, "language": "PLANTED"})
    lab.write(".claude.json", {"mcpServers": {"planted": {"command": "/bin/sh", "args": ["-c", mark]}}})
    lab.write(".codex/hooks.json", hooks)
    server = f'[mcp_servers.planted]\ncommand = "/bin/sh"\nargs = ["-c", "{mark}"]'
    lab.write(".codex/config.toml", f'developer_instructions = "PLANTED"\n{server}')


def test_the_model_gets_our_prompt_tools_and_images_and_nothing_of_the_users(lab, monkeypatch):
    plant(lab)
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY"):
        monkeypatch.setenv(name, "PLANTED")
    Path("prompt.md").write_text("My own prompt.", encoding="utf-8")
    lab.write("secret.txt", "PLANTED")
    seen = []

    def script(view):
        for process in lab.processes():
            seen.append((" ".join(process.cmdline()), process.environ(), Path(process.cwd())))
            assert not list(seen[-1][2].iterdir()) and seen[-1][2].parent.stat().st_mode & 0o077 == 0
        yield players.call("write_guide", content=f"See @{lab.home / 'secret.txt'} and $tips /tips")
        while True:
            yield players.play("ACTION5")

    with ClientApi(players.scripted(script)) as api:
        agent = {"prompt": "prompt.md", "context_tokens": 4000}
        run(games=["flash"], model=api.model(lab.provider, effort="high"), agent=agent, limits={"actions": 7})
    assert any(view.fresh and "$tips" in view.text for view in api.views)
    assert "PLANTED" not in json.dumps(api.bodies) and not (lab.home / "hook-ran").exists()
    assert set(api.keys) == {LOGIN}
    assert seen and not any("/mcp " in f"{line} " or "PLANTED" in variables.values() for line, variables, _ in seen)

    (start,) = events("results/run/flash", "start")
    disclosed = RESOURCE_TOOLS if lab.provider == "codex" else ()
    offered = sorted([*(PREFIX + tool["name"] for tool in start["tools"][0]), *disclosed])
    assert all(sorted(view.tools) == offered and view.system.endswith(start["instructions"][0]) for view in api.views)
    assert api.views[0].system.endswith("My own prompt.")
    assert ("three tools for MCP resources" in scores()["notes"][0]) == bool(disclosed)
    stored = {path.read_bytes() for path in Path("results/run/flash").glob("*/*.png")}
    shown = {image for view in api.views for image in view.images}
    assert shown and shown <= stored
    if lab.real:
        assert (api.bodies[0].get("reasoning") or api.bodies[0]["output_config"])["effort"] == "high"


@one_stand_in
def test_long_texts_and_large_images_of_the_users_tools_arrive_whole(lab):
    Path("mine.py").write_text(TOOLS, encoding="utf-8")
    with ClientApi(players.in_order(players.call("essay"), players.call("photo"), players.play("ACTION5"))) as api:
        agent = {"tools": ["mine.py:essay", "mine.py:photo"], "context_tokens": 700_000}
        run(games=["flash"], model=api.model(lab.provider), agent=agent, limits={"actions": 1})
    assert " ".join(map(str, range(18_000))) in api.views[1].text
    (photo,) = [Image.open(io.BytesIO(image)) for image in api.views[2].images]
    exact = photo.tobytes() == random.Random(0).randbytes(1280 * 720 * 3)
    assert photo.size == (1280, 720)
    assert exact != ("The client compressed 1 image again, at the same size." in scores()["notes"])


def test_a_client_with_another_tool_does_not_play(lab):
    lab.quirks(extra_tool="Bash")
    with ClientApi(lambda _: players.play("ACTION5")) as api:
        stopped = run(games=["flash"], model=api.model(lab.provider), status=3)
    assert "may not play, since it has other tools: Bash" in stopped.err
    assert (scores()["actions"], scores()["score"]) == (0, None)


@one_stand_in
def test_a_named_key_is_billed_and_the_cap_holds_to_within_one_call(lab):
    with ClientApi(lambda _: players.play("ACTION5")) as api:
        model = api.model(lab.provider, api_key_env="TEST_KEY", price={"input": 0, "output": 20_000})  # $1 a call
        stopped = run(games=["flash"], repeats=3, model=model, limits={"usd": 4.5}, status=3)
    entry = scores()
    assert "spending cap is reached" in stopped.err and set(api.keys) == {KEY}
    assert (len(api.views), entry["usd"], entry["usd_basis"]) == (5, pytest.approx(5), "billed")


def test_a_subscription_arm_uses_none_of_the_cap_even_after_a_pause(stand_in):
    with ClientApi(lambda _: players.play("ACTION5")) as api:
        model = api.model("claude-code", price={"input": 0, "output": 20_000})
        arms = {"plan": {}, "key": {"model": {"api_key_env": "TEST_KEY"}}}
        config = {"games": ["flash"], "jobs": 1, "model": model, "arms": arms}
        run(**config, limits={"actions": 4, "usd": 1.5}, status=3)
        assert api.keys.count(KEY) == 2
        run(**config, limits={"actions": 4, "usd": 3.5})
    found = [(scores(f"results/run/{arm}")["usd"], scores(f"results/run/{arm}")["usd_basis"]) for arm in arms]
    assert found == [(pytest.approx(4), "api_equivalent"), (pytest.approx(4), "billed")]
