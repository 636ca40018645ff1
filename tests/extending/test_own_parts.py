"""A user's own prompt, tools, strategy and player: what is recorded, and what happens when they are wrong."""

import asyncio
import hashlib
import shutil
from pathlib import Path
from textwrap import dedent

import pytest
from mcp import Client

from tests.clients.test_mcp import as_view, stdio
from tests.support.commands import ROOT, events, run, scores, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.players import call, in_order, picture, play

ONE = {"games": ["flash"], "limits": {"actions": 1}}
SHOUT = 'def shout(frames, word: str) -> str:\n    """Say it louder."""\n    return word.upper()\n'


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")


def use(tool, *answers, status=0, **agent):
    with FakeApi(in_order(*answers, play("ACTION5"))) as api:
        limits = {"actions": 1 + sum(answer.calls[0][0] == "play" for answer in answers)}
        api.shown = run(
            games=["flash"], limits=limits, model=api.model("anthropic"), agent={"tools": tool} | agent, status=status
        )
    return api


@pytest.mark.parametrize(
    ("key", "source", "message"),
    [
        ("agent.tools", "x = 1\ndef thing(:\n", "mine.py, line 2: "),
        ("agent.tools", "x = 1\nimport not_installed\n", "mine.py, line 2: ModuleNotFoundError"),
        ("agent.tools", "raise SystemExit(0)\n", "mine.py, line 1: SystemExit"),
        ("agent.tools", "def things(frames): ...\n", "has no thing. Did you mean things?"),
        ("agent.tools", "\ndef thing(frames): ...\n", "mine.py, line 2: it needs a docstring"),
        ("agent.tools", "def thing(frames, word):\n 'A.'\n", "line 1: word needs a type"),
        ("agent.tools", "def thing(word: str):\n 'A.'\n", "line 1: its first parameter receives"),
        ("agent.tools", "def thing(frames, *words: str):\n 'A.'\n", "line 1: the model can give only named"),
        ("agent.tools", "import io\ndef thing(frames, file: io.BytesIO):\n 'A.'\n", "line 2: its parameters' types"),
        ("agent.tools", "\n\nclass thing: ...\n", "line 3: a tool is a plain function"),
        ("agent.context", "class thing: ...\n", "line 1: thing must be a subclass of vista_cli.api.ContextStrategy"),
        ("agent.context", "{api}class thing(api.ContextStrategy): ...\n", "line 2: thing needs the method before_call"),
        (
            "agent.context",
            "{api}class thing(api.ContextStrategy):\n def before_call(s, c): ...\n",
            "line 3: before_call",
        ),
        (
            "model.provider",
            "{api}class thing(api.Player):\n def __init__(s, seat): 1 / 0\n async def reply(s): ...\n",
            "line 3: Zero",
        ),
    ],
)
def test_a_fault_is_named_by_file_and_line_before_anything_is_written(key, source, message):
    Path("mine.py").write_text(source.format(api="from vista_cli import api\n"), encoding="utf-8")
    refused = run("run", "--set", f"{key}=mine.py:thing", **ONE, status=2).err
    assert key in refused and message in refused and "Traceback" not in refused
    assert not Path("results").exists()
    checked = vista("check", "--config", "run.yaml", "--set", f"{key}=mine.py:thing", status=None)
    assert checked.status and message in checked.out + checked.err


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ({"tools": ["missing.py:thing"]}, "No such file"),
        ({"tools": ["components.py"]}, "write it as FILE.py:NAME"),
        ({"tools": ["no_such_module:thing"]}, "write no_such_module.py"),
        ({"tools": ["components.py:components"] * 2}, "already has a tool named components"),
        ({"context": "windw"}, "Did you mean window?"),
        ({"prompt": "missing.md"}, "agent.prompt: "),
        ({"prompt": "broken.j2"}, "broken.j2, line 2: "),
    ],
)
def test_a_mistake_in_the_config_gets_one_message(agent, message):
    write("broken.j2", "Play.\n{{ agent.frmaes }}\n")
    assert message in run(**ONE, agent=agent, status=2).err


def test_a_plain_prompt_stays_text_and_a_copy_of_the_stock_template_changes_nothing():
    Path("plain.md").write_bytes("Say {{ this }} {# é #}\r\n\\\r\nexactly.".encode("utf-16"))
    shutil.copy(ROOT / "vista_cli/agent/prompts/method.md.j2", "copy.md.j2")
    arms = {"stock": {}, "copy": {"agent": {"prompt": "copy.md.j2"}}, "plain": {"agent": {"prompt": "plain.md"}}}
    stock, copy, plain = vista("prompt", "--config", write_config(**ONE, arms=arms), "--json").json
    assert copy["system"] == stock["system"] and plain["system"].endswith("Say {{ this }} {# é #}\n\\\nexactly.")


def test_vista_prompt_prints_what_is_then_sent_and_writes_nothing():
    agent = {"prompt": "curious.md", "tools": ["components.py:components"], "preset": "lean"}
    config = write_config(**ONE, agent=agent, model={"provider": "anthropic"})
    (shown,), text = vista("prompt", "--config", config, "--json").json, vista("prompt", "--config", config).out
    assert not Path("results").exists()
    with FakeApi(lambda _: play("ACTION5")) as api:
        run(**ONE, agent=agent, model=api.model("openai-compatible"))
    (view,) = api.views
    assert (shown["system"], shown["tools"]) == (view.system, view.tools) and view.system in text
    assert shown["opening"] == [*view.text.splitlines(), {"image": list(picture(view.images[0]).size)}]
    assert shown["tokens"] == pytest.approx(api.bills[0]["input"], rel=0.2) and f"{shown['tokens']:,} tokens" in text


@pytest.mark.parametrize("key", ["system", "instructions", "tools", "messages", "input"])
def test_extra_body_cannot_replace_what_the_log_records(key):
    assert f"model.extra_body.{key}" in run(model={"provider": "openai", "extra_body": {key: []}}, status=2).err


@pytest.mark.parametrize("edited", ["own/prompt.md", "own/tools.py", "own/helper.py"])
def test_an_edit_is_refused_a_move_is_not_and_scoring_needs_no_file(edited):
    write("own/prompt.md", "Play.\n")
    write("own/helper.py", "open('ran', 'w').close()\n")
    write("own/tools.py", "import helper\n" + SHOUT)
    run(**ONE, agent={"prompt": "own/prompt.md", "tools": ["own/tools.py:shout"]})
    files = scores()["files"]
    assert hashlib.sha256(Path(edited).read_bytes()).hexdigest()[:20] in files.values() and len(files) == 3
    shutil.copytree("own", "moved")
    run(**ONE, repeats=2, agent={"prompt": "moved/prompt.md", "tools": ["moved/tools.py:shout"]})
    write(edited, Path(edited).read_text(encoding="utf-8") + "# more\n")
    agent = {"prompt": "own/prompt.md", "tools": ["own/tools.py:shout"]}
    assert f"file {Path(edited).name}" in run(**ONE, repeats=2, agent=agent, status=2).err
    run("edited", **ONE, agent=agent)
    for gone in ("own", "moved"):
        shutil.rmtree(gone)
    (differs,) = vista("compare", "results/run", "results/edited", "--format", "json").json["config"].keys() - {
        "repeats"
    }
    assert differs.endswith(Path(edited).name)
    vista("score", "results", "--verify")
    vista("view", "results", "--export", "site")


def test_an_edit_takes_effect_in_the_same_process():
    for word in ("one", "two"):
        write("helper.py", f"WORD = {word!r}\n")
        write("tools.py", "import helper\ndef word(frames):\n 'A word.'\n return helper.WORD\n")
        assert use("tools.py:word", call("word")).views[1].text == word
        shutil.rmtree("results")


def test_an_installed_module_works_too(monkeypatch):
    write("site/lab_tools.py", SHOUT)
    monkeypatch.syspath_prepend("site")
    assert use("lab_tools:shout", call("shout", word="go")).views[1].text == "GO"
    assert list(scores()["files"]) == ["agent.tools file lab_tools.py"]


@pytest.mark.parametrize(
    ("frames", "reached"), [("on", [True, True]), ("current", [False, True]), ("off", [False] * 2)]
)
def test_a_tool_reaches_what_the_setting_allows(frames, reached):
    write("t.py", "def get(frames, turn: int):\n 'A frame.'\n return ['Here.', frames.get(turn)]\n")
    api = use("t.py:get", play("ACTION5"), call("get", turn=0), call("get", turn=1), frames=frames)
    assert [bool(view.images) for view in api.views[2:]] == reached
    assert not reached[1] or picture(api.views[3].images[0]).tobytes() == picture(api.views[1].images[-1]).tobytes()


def test_a_tool_cannot_change_a_frame_and_may_have_any_parameter_names():
    write(
        "t.py",
        """
        from vista_cli import api

        async def spoil(frames, json: api.Region, copy: list[int] = (), _hidden: bool = False):
            'Draw on a frame.'
            frames.get().colours[:] = 0
            print('chatter')
            return [frames.zoom(json), str(frames.get().colours.max()), ' ']
        """,
    )
    api = use("t.py:spoil", call("spoil", json={"x": 0, "y": 0, "width": 64, "height": 32}, copy=[1]))
    assert int(api.views[1].text) > 0 and picture(api.views[1].images[0]).size == (512, 256)
    assert "chatter" not in api.shown.out


@pytest.mark.parametrize(
    ("body", "cause"), [("return 1 / 0", "line 3: ZeroDivisionError"), ("return 7", "returned int")]
)
def test_a_tool_that_fails_pauses_the_run_and_can_then_be_played_past(body, cause):
    write("t.py", f"def bad(frames):\n 'Fails.'\n {body}\n")
    with FakeApi(lambda view: call("bad") if view.fresh else play("ACTION5")) as api:
        config = {"jobs": 1, "repeats": 3, "model": api.model("anthropic"), "agent": {"tools": ["t.py:bad"]}}
        assert cause in run(**ONE, **config, status=3).err
        assert len(api.answered) == 1 and scores()["ends"] == {"pending": 2, "error": 1}
        run(**ONE, **config)
    assert len(api.answered) == 6 and any("tools failed on 3 calls" in note for note in scores()["notes"])


def test_a_strategy_may_speak_and_ask_and_cannot_outgrow_the_context():
    write(
        "s.py",
        """
        from vista_cli import api

        class Nag(api.ContextStrategy):
            async def before_call(self, chat):
                if chat.moved and chat.frames.turn == 2:
                    chat.say('You said: ' + await chat.ask('How goes it?'))
        """,
    )
    actions = [{"action": "ACTION5"}] * 20
    with FakeApi(lambda view: play("ACTION5") if "How goes" not in view.text else call("nothing")) as api:
        agent = {"context": "s.py:Nag", "context_tokens": 5000}
        run(games=["flash"], limits={"actions": 20}, model=api.model("anthropic"), agent=agent)
    assert [step["action"] for step in events("results/run/flash", "step")[1:]] == actions
    assert sum("You said:" in view.text and "carry on" in view.text for view in api.views) == 1
    assert max(bill["input"] for bill in api.bills) <= 5000 and api.refusals == []


PAYER = """
import asyncio
from vista_cli import api

class Payer(api.Player):
    async def reply(self, request):
        await asyncio.sleep(0.01)
        return api.Reply(calls=request.call('play', {'action': 'ACTION5'}).calls, %s)
"""


@pytest.mark.parametrize(
    ("reported", "model"),
    [
        ("usd=0.5", {}),
        ("usage=api.Usage(output=1000)", {"price": {"input": 0, "output": 500}, "max_output_tokens": 1000}),
    ],
)
def test_a_players_cost_is_held_to_the_cap(reported, model):
    write("p.py", PAYER % reported)
    run(games=["flash"], repeats=9, jobs=9, limits={"usd": 2}, model={"provider": "p.py:Payer"} | model, status=3)
    assert 2 <= scores()["usd"] <= 2.5


@pytest.mark.parametrize(
    ("reported", "cause"), [("usage=api.Usage(input=9)", "No price is known"), ("stop='odd'", "cannot be logged")]
)
def test_a_players_reply_that_cannot_be_priced_or_logged_stops_play(reported, cause):
    write("p.py", PAYER % reported)
    assert cause in run(games=["flash"], model={"provider": "p.py:Payer"}, status=3).out
    assert not scores()["episodes"][0]["damaged"]


def test_an_mcp_client_gets_the_prompt_and_the_tool_and_no_strategy():
    write("t.py", "print('chatter')\n" + SHOUT.replace("return", "print('more'); return"))
    config = write_config(**ONE, agent={"prompt": "curious.md", "tools": ["t.py:shout"]})

    async def visit():
        async with Client(stdio("--config", config)) as client:
            return client.instructions, as_view(await client.call_tool("shout", {"word": "go"})).text

    instructions, answer = asyncio.run(visit())
    assert "like a scientist" in instructions and answer == "GO"
    assert "keeps its own context" in vista("mcp", "--set", "agent.context=summarise.py:Summarise", status=2).err
