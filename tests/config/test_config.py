import json
import os
import random
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.support.commands import ROOT, frames, run, scores, vista
from vista_cli.config.load import load_config
from vista_cli.config.parts import PROVIDERS
from vista_cli.errors import UserError
from vista_cli.plan.episodes import make_plan

CLEAN = """\
games: [maze]
repeats: 2
agent:
  frames: off
  notes: on
  context_tokens: 200000
"""
SHIPPED = sorted((ROOT / "configs").glob("*.yaml"))


def load(text, *overrides, name="run.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(Path(name), overrides)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        "---\n" + CLEAN + "\n\n# the end",
        CLEAN.replace("off", "No").replace(" on", " yes"),
        CLEAN.replace("off", "false").replace(" on", " TRUE"),
        CLEAN.replace("off", '"OFF"').replace("200000", '"200000"'),
        CLEAN.replace("200000", "200_000").replace(": 2\n", ": 2.0\n"),
        CLEAN.replace("[maze]", "maze"),
        CLEAN.replace("[maze]", "\n  - maze\n  -"),
        CLEAN + "model:\nlimits:\n  usd:\narms:\nseed: null\n",
        CLEAN + "benchmark: Practice  \n",
        CLEAN.replace("  frames: off\n", "  <<: {frames: off, notes: off}\n"),
        json.dumps(yaml.safe_load(CLEAN)),
    ],
)
def test_a_config_as_people_save_it_means_the_same(saved):
    assert load(saved) == load(CLEAN)


def test_ids_are_never_read_as_numbers_or_booleans():
    assert load("games: [01_01, 010, no, 1e3]")[None].games == ["01_01", "010", "no", "1e3"]
    assert load("", "games=01_01,01_02")[None].games == ["01_01", "01_02"]
    assert list(load("arms:\n  on:\n  off: {agent: {frames: off}}")) == ["on", "off"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agent:\n  frmaes: off", r"run.yaml: agent.frmaes: unknown key. Did you mean frames\?"),
        ("frames: off", r"Did you mean agent.frames\?"),
        ("agent.frames: off", "nest the keys"),
        ("agent: {frames: curent}", r"run.yaml: agent.frames: unknown value. Did you mean current\?"),
        ("benchmark: arc-agi3", r"Did you mean arc-agi-3\?"),
        ("arms: {a: {agent: {note: off}}}", r"arms.a.agent.note: unknown key. Did you mean notes\?"),
        ("arms: {a: {limits: {usd: 5}}}", "all arms share"),
        ("arms: {a: {seed: 5}}", "all arms share"),
        ("arms: {a: {}, A: {}}", "differ only in case"),
        ("seed: 1\nseed: 2", "line 2: the key seed is given twice"),
        ("agent:\n\tframes: off", "line 2: a tab"),
        ("agent:\n\u00a0\u00a0frames: off", "no-break spaces"),
        ("agent:\n  context_tokens: 200,000", "plain number"),
        ("limits: {usd: .nan}", "limits.usd"),
        ("limits: {usd: inf}", "limits.usd"),
        ("limits: {actions: 0}", "limits.actions"),
        ("games: []", "games"),
        ("- a\n- b", "expected keys"),
        ("a: 1\n---\nb: 2", "another document"),
        ("name: café".encode("latin-1"), "not UTF-8"),
        ("model: {provider: openai-compatible}", "needs model.name and model.base_url"),
        ("model: {name: qwen3-vl}", "model.provider is not"),
        ("model: {base_url: localhost:8000}", "full address"),
        ("agent: {guides: old, notes: off}", "needs agent.notes"),
        ("a: &a [*a]", "levels"),
        ("a: " + "[" * 100_000, "levels"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)), "aliases"),
        ("#" * 2_000_000, "limit of 1 MiB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_is_unclear_gets_a_message_that_names_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        load(text)


@pytest.mark.parametrize(
    "name", ["..", "../up", "a/b", "a\\b", "/abs", "C:", ".hidden", "nul", "_redone", "a\x1b[0m", ""]
)
def test_a_name_cannot_lead_outside_the_results(name):
    for config in ({"name": name}, {"arms": {name: {}}}):
        with pytest.raises(UserError, match="one folder"):
            load(json.dumps(config))


@pytest.mark.parametrize(
    "line",
    [
        "api_key: sk-SECRET",
        "api_key_env: sk-SECRET",
        "base_url: https://u:SECRET@h/v1",
        "base_url: http://h/?k=SECRET",
        "x: [sk-SECRET",
    ],
)
def test_a_secret_in_the_config_is_refused_and_not_repeated(line):
    with pytest.raises(UserError) as refusal:
        load(f"model:\n  {line}")
    assert "SECRET" not in str(refusal.value)


def test_an_override_is_never_dropped_or_cut():
    assert list(load("arms: {a: {}}", "arms=null")) == [None]
    assert load("", "name=run #2")[None].name == "run #2"
    assert load("model: {provider: openai, name: big}", "model.provider=explorer")[None].model.name is None
    with pytest.raises(UserError, match=r"agent\.notes"):
        load("agent: {notes: off}", "agent.notes=null")


def test_the_cap_is_lifted_only_in_so_many_words():
    caps = [load(f"limits:\n  usd: {word}")[None].limits.usd for word in ("", "0", "null", "off")]
    assert caps == [50, 0, None, None]


def test_paths_are_relative_to_where_they_were_written(monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(Path("home").absolute()))
    Path("old #1").mkdir()
    config = load(
        "assets: mes jeux é\nmodel: {provider: replay, traces: ~/t}", "agent.guides=old #1", name="my configs/a.yaml"
    )[None]
    expected = [Path(path).absolute() for path in ("my configs/mes jeux é", "home/t", "old #1")]
    assert [config.assets, config.model.traces, config.agent.guides] == expected


def test_keys_override_the_preset_and_arms_override_the_keys():
    text = "agent: {preset: lean, plans: off}\narms: {a: {}, b: {agent: {scale: 2}}, c: {agent: {preset: native}}}"
    found = [(c.agent.plans, c.agent.search, c.agent.scale, c.limits.level_cutoff) for c in load(text).values()]
    assert found == [(False, True, 4, None), (False, True, 2, None), (False, False, 1, 5)]


def test_an_arm_with_another_provider_inherits_no_key_or_address():
    text = (
        "model: {provider: openai, api_key_env: MINE, base_url: 'http://h'}\narms: {a: {model: {provider: anthropic}}}"
    )
    model = load(text)["a"].model
    assert (model.name, model.api_key_env, model.base_url) == ("claude-opus-5", None, None)


def test_arms_are_interleaved_and_too_many_episodes_are_refused():
    plan = make_plan(load("games: [FLASH, maze, maze]\nrepeats: 2\narms: {a: {}, b: {}}"), Path("out"))
    assert [spec.name for spec in plan.episodes][:5] == ["a/maze", "b/maze", "a/flash", "b/flash", "a/maze.r1"]
    with pytest.raises(UserError, match="the limit is 100,000"):
        make_plan(load("repeats: 1_000_000_000"), Path("out"))


def test_the_saved_config_resolves_to_itself():
    run(games=["lamps"], agent={"preset": "native"}, limits={"actions": 2})
    assert load_config(Path("results/run/config.yaml")) == load_config(Path("run.yaml"))


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_shipped_config_loads_fits_the_schema_and_states_its_cap(path):
    config, written = next(iter(load_config(path).values())), yaml.safe_load(path.read_bytes())
    jsonschema.validate(written, vista("schema").json)
    assert config.model.provider not in PROVIDERS or config.model.price == "free" or written["limits"]["usd"] > 0


def test_the_schema_takes_off_wherever_the_loader_does():
    lifted = {"limits": dict.fromkeys(("usd", "episode_usd", "levels", "level_cutoff"), "off")}
    lifted["agent"] = dict.fromkeys(("window_rounds", "level_handoff"), "off")
    load_config(lifted)
    jsonschema.validate(lifted, vista("schema").json)


def test_the_schema_refuses_an_unknown_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"arms": {"a": {"agent": {"frame": "on"}}}}, vista("schema").json)


def test_a_mangled_config_loads_or_gets_a_message():
    rng, loaded = random.Random(0), 0
    pieces = [
        *":-[]{}&*!|>'\"#%@,\t\n ",
        "null",
        "<<",
        "\x00",
        "é",
        "9" * 5000,
        "agent",
        "arms",
        "{a: b}",
        "[1]",
        "price",
    ]
    for _ in range(600):
        tokens = re.split(r"(\W)", re.sub("#.*", "", rng.choice(SHIPPED).read_text(encoding="utf-8")))
        for _ in range(rng.randint(1, 2)):
            tokens[rng.randrange(len(tokens))] = rng.choice(pieces)
        try:
            loaded += bool(load("".join(tokens)))
        except UserError as error:
            assert str(error).startswith("run.yaml: ") and len(str(error)) < 500
    assert 30 < loaded < 570


TRACE = '{\n"actions": [{"action": "ACTION6", "x": 32, "y": 30}, {"action": "RESET"}]\n}'


def replay(name, saved, file="lamps.json", status=0):
    Path(name).mkdir()
    Path(name, file).write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    return run(name, games="lamps", model={"provider": "replay", "traces": name}, status=status)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TRACE.replace("\n", "\r\n"),
        TRACE.encode("utf-16"),
        TRACE.replace("32", '"32"').replace("30", "30.0"),
        TRACE.replace("ACTION6", "action6").replace('"RESET"', '" Reset", "x": null'),
    ],
)
def test_a_trace_as_people_save_it_plays_the_same(saved):
    replay("clean", TRACE)
    replay("saved", saved, "LAMPS.JSON")
    assert frames("results/saved/lamps") == frames("results/clean/lamps")
    assert scores("results/saved")["actions"] == 2


def test_a_refused_entry_is_disclosed():
    assert "refused as invalid: 1 in lamps" in replay("bad", TRACE.replace("32", '"n/a"')).out


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (TRACE[:-2], "not JSON"),
        ("[]", "a trace is"),
        ('{"actions": ["RESET"]}', "action 1"),
        (TRACE.replace('"y"', '"x"'), "twice"),
    ],
)
def test_a_bad_trace_is_named_before_anything_is_written(saved, message):
    assert message in replay("bad", saved, status=2).err
    assert not Path("results").exists()


LAB = "model: {provider: openai-compatible, name: m, base_url: 'http://lab:1/v1', api_key_env: LAB_KEY}\n"
VENDOR = "model: {provider: anthropic, api_key_env: LAB_KEY}\n"


@pytest.mark.parametrize(
    ("text", "overrides", "key"),
    [
        (LAB + "arms: {a: {model: {base_url: 'http://lab:2/v1'}}}", [], None),
        (LAB + "arms: {a: {model: {base_url: 'http://lab:1/v2'}}}", [], "LAB_KEY"),
        (LAB + "arms: {a: {model: {base_url: 'http://b', api_key_env: B_KEY}}}", [], "B_KEY"),
        (LAB + "arms: {a: {model: {base_url: 'http://b'}}}", ["model.api_key_env=NEW_KEY"], None),
        (LAB + "arms: {a: {}}", ["arms.a.model.base_url=http://b"], None),
        (LAB + "arms: {a: {model: {api_key_env: OWN_KEY}}}", ["model.base_url=http://b"], None),
        (LAB + "arms: {a: {model: {api_key_env: OWN_KEY}}}", ["arms.a.model.base_url=http://b"], None),
        (LAB + "arms: {a: {model: {api_key_env: OWN_KEY}}}", ["model.provider=openai"], None),
        (LAB, ["model.base_url=http://b"], None),
        (LAB, ["model.provider=openai"], None),
        (LAB, ["model.api_key_env=NEW_KEY", "model.provider=openai"], "NEW_KEY"),
        (LAB, ["model.name=other"], "LAB_KEY"),
        (VENDOR, ["model.provider=openai"], None),
        (VENDOR, ["model.base_url=http://gateway"], "LAB_KEY"),
    ],
)
def test_a_key_goes_only_to_the_server_that_it_was_given_for(text, overrides, key):
    (config,) = load(text, *overrides).values()
    assert config.model.api_key_env == key


@pytest.mark.parametrize("base", [VENDOR, "model: {provider: openai}\n"])
def test_an_arm_at_another_address_gets_no_vendors_key_unasked(base):
    with pytest.raises(UserError, match=r"in arm a, .* set model\.api_key_env"):
        load(base + "arms: {a: {model: {base_url: 'http://b'}}}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_dotenv_file_is_read_however_it_was_saved(encoding, monkeypatch):
    monkeypatch.setenv("SAVED_KEY", "")
    monkeypatch.delenv("SAVED_KEY")
    Path(".env").write_bytes("# clé\r\nSAVED_KEY=abc\r\n".encode(encoding))
    run(games=["maze"], limits={"actions": 1})
    assert os.environ["SAVED_KEY"] == "abc"
