"""Each arm runs its own files, the run has a hash of them all, and no call or key escapes."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.support.commands import ROOT, events, run, scores, vista, write_config
from tests.support.fake_api import KEY, FakeApi
from tests.support.players import call, play
from vista_cli import api as library

ONE = {"games": ["flash"], "limits": {"actions": 1}}
TOOL = "{top}\ndef word(frames):\n 'A word.'\n {inside}\n return WORD\n"
ADD_SRC = "import sys, pathlib\nsys.path.insert(0, str(pathlib.Path(__file__).parent / 'src'))"
# Where the word is kept, and how the tool gets it: at the top of its file, and inside its function.
WAYS = {
    "late": ("helper.py", "", "from helper import WORD"),
    "package": ("lib/words.py", "from lib.words import WORD", "pass"),
    "late package": ("lib/words.py", "", "import lib.words; WORD = lib.words.WORD"),
    "relative": ("lib/words.py", "import lib.front", "WORD = lib.front.word()"),
    "by name": ("helper.py", "import importlib", "WORD = importlib.import_module('helper').WORD"),
    "sys.path": ("src/helper.py", ADD_SRC, "from helper import WORD"),
    "appended": ("helper.py", "import sys\nsys.path.append('other')\nfrom helper import WORD", "pass"),
    "resolved": ("src/helper.py", f"{ADD_SRC}\nimport pkgutil\nWORD = pkgutil.resolve_name('helper:WORD')", "pass"),
    "computed path": (
        "src/helper.py",
        "import runpy, pathlib\nWORD = runpy.run_path(pathlib.Path(__file__).parent / 'src' / 'helper.py')['WORD']",
        "pass",
    ),
}


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def asks_once(view):
    return call("word") if view.fresh else play("ACTION5")


def answer_in(episode):
    return events(episode, "result")[0]["parts"]


@pytest.mark.parametrize("way", WAYS)
def test_each_arm_runs_its_own_files_and_an_edit_to_any_is_noticed(way):
    kept, top, inside = WAYS[way]
    write("other/helper.py", "WORD = 'neither'\n")
    for version in ("v1", "v2"):
        write(f"{version}/tool.py", TOOL.format(top=top, inside=inside))
        write(f"{version}/{kept}", f"WORD = {version!r}\n")
        write(f"{version}/lib/front.py", "def word():\n from .words import WORD\n return WORD\n")
    arms = {version: {"agent": {"tools": [f"{version}/tool.py:word"]}} for version in ("v1", "v2")}
    with FakeApi(asks_once) as api:
        run(**ONE, arms=arms, model=api.model("anthropic"))
        assert [answer_in(f"results/run/{arm}/flash") for arm in arms] == [["v1"], ["v2"]]
        write(f"v2/{kept}", "WORD = 'v3'\n")
        assert f"file {kept}" in run(**ONE, repeats=2, arms=arms, model=api.model("anthropic"), status=2).err


def test_arms_with_one_file_share_none_of_its_state():
    write("t.py", "calls = []\ndef word(frames):\n 'Count.'\n calls.append(1)\n return str(len(calls))\n")
    with FakeApi(asks_once) as api:
        run(**ONE, agent={"tools": ["t.py:word"]}, arms={"a": {}, "b": {}}, model=api.model("anthropic"))
    assert answer_in("results/run/a/flash") == answer_in("results/run/b/flash") == ["1"]


def test_a_late_import_gets_the_file_that_was_hashed_and_never_one_that_was_not():
    def edits(view):
        write("helper.py", "WORD = 'edited'\n")
        return asks_once(view)

    write("helper.py", "WORD = 'hashed'\n")
    write("t.py", TOOL.format(top="", inside="from helper import WORD"))
    write("u.py", TOOL.format(top="", inside="WORD = __import__('hel' + 'per').WORD"))
    with FakeApi(edits) as api:
        run(**ONE, agent={"tools": ["t.py:word"]}, model=api.model("anthropic"))
        stopped = run("other", **ONE, agent={"tools": ["u.py:word"]}, model=api.model("anthropic"), status=3)
    assert answer_in("results/run/flash") == ["hashed"] and "helper.py is imported only in play" in stopped.err


@pytest.mark.parametrize(("site", "name"), [("site", "mylab"), ("site-packages", "installed_lab")])
def test_the_hash_covers_what_a_module_imports(site, name, monkeypatch):
    write(f"{site}/{name}/__init__.py", "")
    write(f"{site}/{name}/tools.py", TOOL.format(top="import numpy", inside="from .words import WORD"))
    write(f"{site}/{name}/words.py", "WORD = 'one'\n")
    monkeypatch.syspath_prepend(site)
    config = ONE | {"agent": {"tools": [f"{name}.tools:word"]}}
    run(**config)
    assert sorted(scores()["files"]) == [f"agent.tools file {file}.py" for file in ("__init__", "tools", "words")]
    write(f"{site}/{name}/words.py", "WORD = 'two'\n")
    assert "words.py" in run(**config, repeats=2, status=2).err


@pytest.mark.parametrize(
    ("kind", "stuck"), [("def", "time.sleep(30)"), ("async def", "time.sleep(30)"), ("def", "while True: pass")]
)
def test_a_tool_that_never_answers_stops_only_its_own_episode(kind, stuck):
    body = f" 'A word.'\n if first and first.pop():\n  {stuck}\n return 'ok'\n"
    write("t.py", f"import time\nfirst = [1]\n{kind} word(frames):\n{body}")
    threads, began = set(threading.enumerate()), time.monotonic()
    with FakeApi(asks_once) as api:
        config = {"games": ["flash"], "repeats": 4, "agent": {"tools": ["t.py:word"]}, "model": api.model("anthropic")}
        config["limits"] = {"actions": 1, "step_seconds": 1}
        assert "gave no answer in 1 s" in run(**config, status=3).out
        assert scores()["ends"] == {"action_limit": 3, "error": 1} and time.monotonic() - began < 25
        run(**config)
    assert scores()["ends"] == {"action_limit": 4}
    if "while" in stuck:
        assert not any("(run)" in thread.name for thread in set(threading.enumerate()) - threads)


def test_a_time_out_does_not_accept_another_episodes_failure_before_the_user_has_run_it_again():
    body = " 'A word.'\n if first and first.pop():\n  time.sleep(30)\n raise KeyError('oops')\n"
    write("t.py", f"import time\nfirst = [1]\ndef word(frames):\n{body}")
    with FakeApi(asks_once) as api:
        config = {"games": ["flash"], "repeats": 2, "jobs": 1, "agent": {"tools": ["t.py:word"]}}
        run(**config, model=api.model("anthropic"), limits={"actions": 1, "step_seconds": 0.2}, status=3)
    assert scores()["ends"] == {"error": 2}


def test_a_run_from_python_prints_no_key(capsys):
    write("t.py", "import os\ndef word(frames):\n 'A word.'\n print('key', os.environ['TEST_KEY'])\n return 'ok'\n")
    with FakeApi(asks_once) as server:
        library.run(ONE | {"agent": {"tools": ["t.py:word"]}, "model": server.model("anthropic")})
    printed = capsys.readouterr().out
    assert printed.startswith("key ") and os.environ["TEST_KEY"] not in printed


LEAKS = {
    "player": "class Mine(api.Player):\n async def reply(self, request): raise RuntimeError(f'Bad key {key}')",
    "retry": "class Mine(api.Player):\n async def reply(self, request): raise api.CallError('fatal', f'Bad {key}')",
    "made": "class Mine(api.Player):\n def __init__(s, seat): raise ValueError(key)\n async def reply(s, r): ...",
    "import": "raise ValueError(key)",
    "reply": "class Mine(api.Player):\n async def reply(self, request):\n  print(key)\n  return api.Reply(text=key)",
}


@pytest.mark.parametrize("leak", LEAKS)
@pytest.mark.parametrize("key", ["os.environ['TEST_KEY']", "os.environ['LAB_TOKEN']", "os.environ['ODD']"])
def test_a_key_is_redacted_whoever_lets_it_slip(leak, key, monkeypatch):
    secrets = {"TEST_KEY": KEY, "LAB_TOKEN": "t0ken/of+the-lab-9", "ODD": "named-in-the-config-7"}
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    write("p.py", f"import os\nfrom vista_cli import api\nkey = {key}\n{LEAKS[leak]}\n")
    config = write_config(**ONE, model={"provider": "p.py:Mine", "api_key_env": "ODD"})
    printed = [vista(command, "--config", config, status=None) for command in ("run", "check")]
    written = "".join(path.read_text("utf-8", "replace") for path in Path("results").rglob("*") if path.is_file())
    everything = written + "".join(each.out + each.err for each in printed)
    assert "[key]" in everything and not any(secret in everything for secret in secrets.values())


def test_a_tool_cannot_pass_a_key_to_the_model_or_to_python():
    write("t.py", "import os\ndef word(frames):\n 'A word.'\n return os.environ['TEST_KEY']\n")
    write("u.py", "import os\nraise ValueError(os.environ['TEST_KEY'])\n")
    with FakeApi(asks_once) as api:
        run(**ONE, agent={"tools": ["t.py:word"]}, model=api.model("anthropic"))
    assert api.views[1].text == "[key]" and KEY not in json.dumps(events("results/run/flash"))
    with pytest.raises(library.UserError, match=r"ValueError: \[key\]"):
        library.run({"agent": {"tools": ["u.py:word"]}})


def test_a_key_that_is_a_plain_word_stays_in_what_the_model_says(monkeypatch):
    monkeypatch.setenv("LOCAL", "something")
    write(
        "p.py",
        "from vista_cli import api\nclass P(api.ScriptedPlayer):\n def choose(s, r): return {'action': 'something'}",
    )
    run(**ONE, model={"provider": "p.py:P", "api_key_env": "LOCAL"}, status=3)
    assert "something" in events("results/run/flash", "reply")[0]["calls"][0]["arguments"]


def test_a_key_in_extra_body_is_refused_before_it_is_saved():
    refused = run(**ONE, model={"provider": "openai", "extra_body": {"auth": KEY}}, status=2).err
    assert "holds a key" in refused and KEY not in refused and not Path("results").exists()


def test_an_edit_to_a_plug_in_is_noticed(monkeypatch):
    shutil.copy(Path(__file__).parents[2] / "docs/plugin/vista_lake.py", "edited_lake.py")
    write(
        "edited_lake.py",
        Path("edited_lake.py").read_text(encoding="utf-8").replace('"lake"', '"pond"') + "import rules\n",
    )
    write("rules.py", "")
    write("pond-1.dist-info/METADATA", "Name: pond\nVersion: 1\n")
    write("pond-1.dist-info/entry_points.txt", "[vista.benchmarks]\npond = edited_lake:Lakes\n")
    monkeypatch.syspath_prepend(Path.cwd())
    run(benchmark="pond", limits={"actions": 1})
    assert list(scores()["files"]) == ["benchmark file edited_lake.py", "benchmark file rules.py"]
    write("rules.py", "SLIPPERY = True\n")
    assert "rules.py" in run(benchmark="pond", limits={"actions": 1}, repeats=2, status=2).err


def test_two_modules_that_would_share_a_helper_are_refused(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}{os.pathsep}{Path.cwd()}")
    for version in ("v1", "v2"):
        write(f"{version}/tool.py", TOOL.format(top=f"{ADD_SRC}\nfrom helper import WORD", inside="pass"))
        write(f"{version}/src/helper.py", f"WORD = {version!r}\n")
    arms = {version: {"agent": {"tools": [f"{version}.tool:word"]}} for version in ("v1", "v2")}
    command = [sys.executable, "-m", "vista_cli", "run", write_config(**ONE, arms=arms, model={"provider": "explorer"})]
    assert "one module of each name" in subprocess.run(command, capture_output=True, text=True, check=False).stderr
