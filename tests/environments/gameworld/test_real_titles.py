"""Real titles with upstream's bridges. `VISTA_TEST_GAMEWORLD` names their `assets` folder."""

import pytest

from tests.support.browser_games import needs_browser, press, real_assets
from tests.support.commands import vista, write_config

pytestmark = needs_browser
# An outside run of the real game, in LAMDA-NeSy/Game_exam, gave these two results.
ROUTE = (
    "Right Right Down Down Right Right Up Up Left Right Left Right Left Right" + " Left" * 6 + " Down Down Right Right"
)
SCORE = "gameAPI.getState().game_state.score"


def seat_at(lab, game, task):
    assets = real_assets("VISTA_TEST_GAMEWORLD")
    if not (assets / "benchmark" / game).is_dir():
        pytest.skip(f"the folder lacks {game}")
    return lab.seat("gameworld", assets, task, actions=400)


def play_until_a_death(seat, move, steps):
    assert any(seat.play(move).attempt_end == "death" for _ in range(steps))
    assert len(seat.now.frames) == 2 and seat.read("gameAPI.getState().is_actionable")


def test_pac_man_standing_still_ends_at_120_points_and_is_reset(lab):
    seat = seat_at(lab, "23_pacman", "23_01")
    play_until_a_death(seat, {"action": "wait", "duration": 0.2}, 399)
    assert seat.now.measures["progress"] == pytest.approx(100 * 120 / 600) and seat.read(SCORE) == 0


def test_pac_man_reaches_600_on_the_routes_24th_action(lab):
    seat = seat_at(lab, "23_pacman", "23_01")
    while seat.read("gameAPI.getState().status") == "ready":  # the route begins when the countdown ends
        seat.play({"action": "wait", "duration": 0.05})
    ends = [seat.play(press(f"Arrow{key}", 0.5)).end for key in ROUTE.split()]
    assert ends == [None] * 23 + ["won"] and seat.read(SCORE) >= 600


@pytest.mark.parametrize(
    ("game", "task", "key"), [("10_doodle-jump", "10_05", "ArrowRight"), ("06_captaincallisto", "06_01", "ArrowDown")]
)
def test_a_death_is_followed_by_a_reset(lab, game, task, key):
    play_until_a_death(seat_at(lab, game, task), press(key, 2), 20)


def test_real_tasks_pass_the_check():
    config = write_config(benchmark="gameworld", assets=str(real_assets("VISTA_TEST_GAMEWORLD")))
    assert "All checks passed." in vista("check", "--config", config).out
