import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.browser_games import decision, gamestore_assets, needs_browser, real_assets, write
from tests.support.commands import events, frames, replaying, run, scores
from vista_cli.environments.base import Outcome, Status
from vista_cli.environments.gamestore.benchmark import GameStore
from vista_cli.environments.gamestore.public import GAMES, LIBRARIES
from vista_cli.errors import UserError

RESTART = {"restart": True}
STORE = GameStore()


def seat_at(lab, script=""):
    return lab.seat("ai-gamestore", gamestore_assets(game1=script))


@needs_browser
def test_a_decision_is_five_segments_of_twelve_frames_after_a_free_second(lab):
    seat = seat_at(lab)
    assert seat.read("state.frames") == 60
    seat.play(decision("HOLD_RIGHT", "RIGHT", "NOOP right RIGHT", "RIGHT HOLD_RIGHT", "NOOP"))
    assert seat.read("[state.frames, keys.size]") == [120, 0]
    assert [frame.size for frame in seat.now.frames] == [(120, 80)] * 5
    left_edges = [next(x for x in range(120) if seat.pixel(x, 55, frame)[0] == 255) for frame in range(5)]
    assert left_edges == [12, 14, 16, 28, 28]


@needs_browser
def test_a_restart_restarts_during_play_with_new_chance(lab):
    seat = seat_at(lab)
    opening = [frame.png for frame in seat.now.frames]
    again = seat.play(decision("Z"), RESTART)
    assert seat.read("[state.score, state.frames, state.gamePhase]") == [0, 60, "PLAYING"]
    assert again.attempt_end == "reset"
    assert [frame.png for frame in again.frames] != opening


@needs_browser
def test_a_score_that_lasts_one_frame_counts_and_so_does_the_high_score(lab):
    seat = seat_at(lab, "onFrame = () => { state.score = state.frames === 67 ? 500 : 0 }")
    assert seat.play(decision()).measures == {"best": 500}
    seat.read("state.highScore = 700")
    assert seat.play(decision()).measures == {"best": 700}


@needs_browser
def test_a_death_is_told_once_and_the_host_starts_a_game_that_returns_to_its_title(lab):
    seat = seat_at(lab)
    told = [(now.state, now.attempt_end) for now in (seat.play(decision("DOWN")), seat.play(decision()))]
    assert told == [("game over", "death"), ("game over", None)]
    seat.read("state.gamePhase = 'START'")
    assert seat.play(decision("HOLD_RIGHT")).measures == {"best": 12}


@needs_browser
def test_a_webgl_canvas_is_captured_with_the_canvas_over_it_and_libraries_come_from_the_assets(lab):
    library = LIBRARIES[3]
    write(Path("assets/libs", library.name), "export const green = [0, 1, 0, 1];")
    script = f"""</script><script type=module>
        import {{ green }} from "{library.asked}";
        const over = document.querySelector("canvas"), under = over.cloneNode();
        Object.assign(over, {{ id: "", style: "position: absolute; left: 60px; top: 0" }});
        document.body.prepend(under);
        const gl = under.getContext("webgl");
        onFrame = () => {{ gl.clearColor(...green); gl.clear(gl.COLOR_BUFFER_BIT) }};"""
    seat = seat_at(lab, script)
    assert {(seat.pixel(10, 30, n), seat.pixel(100, 30, n)) for n in range(5)} == {((0, 255, 0), (32, 64, 96))}


@needs_browser
def test_a_run_scores_the_best_attempt_and_refuses_bad_calls_for_free():
    bad = [{}, {"segments": [["UP"]] * 4}, {"segments": [[]] * 6}, decision("ENTER"), decision() | RESTART]
    traces = replaying(
        game1=[*bad, decision("Z", "Z", "DOWN"), RESTART, decision("Z")],
        game6=[decision(), {"segments": [[]] * 5}, decision()],
    )
    run(benchmark="ai-gamestore", assets=gamestore_assets(game1="", game6=""), model=traces, limits={"actions": 3})
    entry = scores()
    assert [(e["raw_score"], e["actions"], e["mistakes"], e["end"]) for e in entry["episodes"]] == [
        (200, 3, 5, "action_limit"),
        (0, 3, 0, "action_limit"),
    ]
    assert entry["score"] == pytest.approx((100 * 200 / 465 * 1) ** 0.5)
    assert entry["clock"] == "virtual"
    assert len(frames("results/run/game1")) == 20
    told = [part for event in events("results/run/game1", "result") for part in event["parts"] if isinstance(part, str)]
    assert told
    assert not any("200" in part for part in told)


def test_raw_scores_are_averaged_before_they_are_normalised_and_clipped():
    (task,) = STORE.catalog(Path(gamestore_assets(game6="")), None).tasks
    assert STORE.outcome(task, []) == Outcome(1, {"raw_score": 0})
    assert STORE.outcome(task, [Status(measures={"best": 10**9})]).score == 10_000
    repeats = [STORE.outcome(task, [Status(measures={"best": best})]) for best in (0, 600)]
    assert STORE.task_score(task, repeats) == 100


def test_published_figures_are_shown_only_for_all_ten_games():
    tasks = STORE.catalog(Path(gamestore_assets(**dict.fromkeys(GAMES, ""))), None).tasks
    assert [figure.score for figure in STORE.published(tasks)] == [140.3, 100, 47.3]
    assert not STORE.published(tasks[1:])


def test_a_missing_game_or_library_is_named():
    assets = Path(gamestore_assets(game1=f"// {LIBRARIES[0].asked}"))
    with pytest.raises(UserError, match=r"games/game2/index\.html"):
        STORE.catalog(assets, ["GAME2"])
    with pytest.raises(UserError, match=r"game1 needs .*p5\.js"):
        STORE.catalog(assets, None)


def test_scoring_loads_no_heavy_library():
    code = """import sys, vista_cli.environments.gamestore.benchmark, vista_cli.environments.gameworld.benchmark
print([name for name in ("playwright", "numpy", "PIL") if name in sys.modules])"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"


@needs_browser
def test_real_game_4_with_no_input_scores_204(lab):
    seat = lab.seat("ai-gamestore", real_assets("VISTA_TEST_GAMESTORE"), "game4")
    assert seat.play(*[decision()] * 8).measures == {"best": 204}
    assert seat.now.state == "game over"


@needs_browser
@pytest.mark.parametrize("game", GAMES)
def test_real_games_answer_to_keys_and_look_the_same_with_every_frame_drawn(lab, game):
    assets, move = real_assets("VISTA_TEST_GAMESTORE"), decision("HOLD_RIGHT HOLD_D", "SPACE", "Z", "HOLD_UP", "LEFT")
    fast, full = (lab.seat("ai-gamestore", assets, game, clock=clock).play(move) for clock in ("virtual", "real"))
    idle = lab.seat("ai-gamestore", assets, game).play(decision())
    assert [frame.png for frame in fast.frames] == [frame.png for frame in full.frames]
    assert [frame.png for frame in fast.frames] != [frame.png for frame in idle.frames]
