import pytest

from tests.support.commands import vista, write_config
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.players import call, in_order
from tests.support.protocols import Answer
from vista_cli.checks.recognition import mentions


def ask(api, status=0, provider="anthropic", **config):
    path = write_config(model=api.model(provider, effort="xhigh"), **config)
    return vista("check", "--config", path, "--recognition", status=status).out


@pytest.mark.parametrize("provider", PROVIDERS)
def test_it_counts_the_games_that_the_model_names_from_the_frame_alone(provider):
    answers = [call("answer", name="MAZE"), Answer(text="Perhaps maze, lamps or flash."), Answer(text="It is Flash.")]
    with FakeApi(in_order(*answers)) as api:
        shown = ask(api, provider=provider, repeats=2, arms={"a": {}, "b": {"agent": {"frames": "off"}}})
    assert "named 2 of 3 games" in shown and "lamps: not named" in shown and "no first encounter" in shown
    assert len(api.views) == 3 and all(view.fresh and len(view.images) == 1 for view in api.views)
    told = " ".join(block.data for view in api.views for block in view.blocks if block.kind == "text")
    assert not any(game in told.lower() for game in ("maze", "lamps", "flash"))
    assert "xhigh" not in str(api.bodies)


def test_no_answer_is_not_taken_for_ignorance_and_the_cap_holds():
    with FakeApi(lambda _: Answer(stop="cut", thinking=2000)) as api:
        shown = ask(api, status=1, limits={"usd": 0.06})
    assert "FAIL maze: the model's reply was cut off" in shown and "limits.usd was reached" in shown
    assert len(api.views) == 2


def test_a_script_cannot_be_asked():
    assert "only a model can be asked" in vista("check", "--recognition", status=1).out


@pytest.mark.parametrize(
    ("text", "name", "found"),
    [
        ("It's `LS20-9607627b`", "ls20", True),
        ("ls201", "ls20", False),
        ("Megaman!", "mega man", True),
        ("game10", "game1", False),
    ],
)
def test_a_name_counts_as_whole_words(text, name, found):
    assert mentions(text, name) == found
