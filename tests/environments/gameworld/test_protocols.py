"""The paper's protocol and Fine-Control are never confused."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.browser_games import gameworld_assets, needs_browser, press, role
from tests.support.commands import events, replaying, run, scores, vista
from vista_cli.environments.gameworld import catalog, public
from vista_cli.environments.gameworld.benchmark import UNRECORDED, GameWorld
from vista_cli.errors import UserError

APRIL = {"task_prompt": "Go.", "task_target_score_field": 1, "evaluator_config": {"score_field": "metrics.coins"}}


def copied(holds, tasks=None, folder="assets"):
    """A folder that was not downloaded by `vista fetch`, with a game for each hold."""
    for game, hold in holds.items():
        roles = [role(keys=["ArrowRight", "a"], hold_duration=hold)]
        assets = Path(gameworld_assets(folder, game, tasks, game_roles=roles))
    (assets / public.NOTICE_FILE).unlink()
    return assets


def first_task(assets, games=None, **options):
    return GameWorld().with_options(options).catalog(assets, games).tasks[0]


@pytest.mark.parametrize(
    ("holds", "tasks", "protocol", "steps"),
    [
        ({"01_2048": 0.2, "23_pacman": 0.1}, None, "fine-control", 400),
        ({"01_2048": 0.5, "07_chrome-dino": 0.7}, None, "paper", 100),
        ({"01_2048": 0.5, "23_pacman": 0.2}, None, None, None),
        ({"01_2048": 0.1, "07_chrome-dino": 0.7}, None, None, None),
        ({"01_my-own": 0.1}, None, None, None),
        ({"01_my-own": 0.1}, [APRIL], "paper", 100),
    ],
)
def test_the_whole_catalog_tells_the_protocol_or_nothing_does(holds, tasks, protocol, steps):
    task = first_task(copied(holds, tasks), ["01_01"])
    assert (task.info["protocol"], task.actions) == (protocol, steps)


def test_a_setting_is_asked_for_and_cannot_contradict_the_files():
    config = {"benchmark": "gameworld", "assets": str(copied({"01_2048": 0.2}))}
    assert "Set it to `paper` (100 steps) or `fine-control`" in run(**config, status=2).err
    assert "which is paper or fine-control" in run(**config, options={"protocol": "fine"}, status=2).err
    assert "options: practice has none" in run(options={"protocol": "paper"}, status=2).err
    assert first_task(Path(config["assets"]), protocol="Fine-Control").actions == 400
    with pytest.raises(UserError, match="are those of `fine-control`, not `paper`"):
        first_task(copied({"01_2048": 0.1}), protocol="paper")


@pytest.mark.parametrize(("protocol", "figures"), [("paper", 3), ("fine-control", 0), (None, 0)])
def test_published_figures_belong_to_the_papers_protocol(protocol, figures):
    task = first_task(Path(gameworld_assets()))
    tasks = [replace(task, id=name, info={"protocol": protocol}) for name in public.TASKS]
    assert len(GameWorld().published(tasks)) == figures


@needs_browser
def test_each_is_played_by_its_own_rules_named_in_the_scores_and_not_compared_with_the_other():
    config = {"benchmark": "gameworld", "assets": str(copied({"01_walker": None}))}
    model = replaying(**{"01_01": [press("ArrowRight")]})
    for protocol, frames, typing, steps in (("paper", 12, "2", 100), ("fine-control", 6, "0.5", 400)):
        run(protocol, "--set", f"options.protocol={protocol}", **config, model=model, agent={"plans": True})
        entry, log = scores(f"results/{protocol}"), f"results/{protocol}/01_01"
        assert entry["protocol"] == protocol and f"Played under the {protocol} protocol." in entry["notes"]
        assert entry["episodes"][0]["progress"] == pytest.approx(frames / 1000)
        assert f"typed over {typing} seconds" in events(log)[0]["tools"][0][0]["description"]
        assert f'"actions_left":{steps - 1}' in events(log, "result")[0]["parts"][0]
    refused = vista("compare", "results/paper", "results/fine-control", status=2)
    assert "different protocols, paper and fine-control" in refused.err
    assert "the game version of 01_01" in run("paper", **config, options={"protocol": "fine-control"}, status=2).err


@needs_browser
@pytest.mark.parametrize("hold", [0.1, 0.2])
def test_a_run_that_knew_of_no_protocol_goes_on_as_it_began(monkeypatch, hold):
    def as_it_was(*arguments, real=catalog.read_catalog):
        found = real(*arguments)
        files = [{key: value for key, value in task.info.items() if key != "protocol"} for task in found.tasks]
        tasks = [
            replace(task, version=task.former_versions[0], actions=None, info=info, former_versions=())
            for task, info in zip(found.tasks, files, strict=True)
        ]
        return replace(found, tasks=tasks)

    model = replaying(**{"01_01": [press("ArrowRight")] * 2})
    config = {"benchmark": "gameworld", "assets": str(copied({"01_2048": hold})), "agent": {"plans": True}}
    with monkeypatch.context() as patch:
        patch.setattr(catalog, "read_catalog", as_it_was)
        run(**config, model=model)
    run(**config, model=model, repeats=2)
    assert (scores()["protocol"], scores()["actions"]) == (None, 4) and UNRECORDED in scores()["notes"]
    (later,) = Path("results/run").glob("01_01?*")
    assert json.loads(events(later, "result")[0]["parts"][0])["actions_left"] == 99
