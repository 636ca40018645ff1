"""What the scores and the player are told about tasks and roles."""

from tests.support.browser_games import gameworld_assets, needs_browser, objective, press, role
from tests.support.commands import events, replaying, run, scores

pytestmark = needs_browser


def test_some_of_a_games_tasks_are_called_a_subset():
    assets = gameworld_assets(tasks=[objective({"game_state.x": 100_000})] * 3)
    run(benchmark="gameworld", assets=assets, games="01_02", limits={"actions": 1})
    assert "A subset: 1 of the 3 tasks of its games." in scores()["notes"]


def test_a_roles_change_summary_covers_its_own_move():
    assets = gameworld_assets(game_roles=[role("first"), role("second")])
    model = replaying(**{"01_01": [press("ArrowRight"), {"action": "wait"}]})
    run(benchmark="gameworld", assets=assets, model=model, agent={"changes": True})
    (told,) = (event["parts"][0] for event in events("results/run/01_01", "say"))
    assert '"changed":' in told and '"changed":"nothing"' not in told
