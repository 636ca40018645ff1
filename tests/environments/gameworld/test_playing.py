"""GameWorld's protocol, on a small game in real Chromium."""

import pytest

from tests.support.browser_games import gameworld_assets, needs_browser, objective, press, role
from tests.support.commands import events, frames, replaying, run, scores
from vista_cli.environments.base import GameError

pytestmark = needs_browser
RIGHT = press("ArrowRight")  # 12 frames
FAR = {"game_state.x": 48}
COIN = {"metrics.coins": 1}
APRIL = {
    "task_prompt": "Take a coin.",
    "task_target_score_field": 1,
    "max_steps": 100,
    "evaluator_config": {
        "score_field": "metrics.coins",
        "end_field": "terminal.isTerminal",
        "terminal_status": "success",
    },
}


def play(cases, status=0, **settings):
    """Run each task with its trace, in at most four steps."""
    assets = gameworld_assets(tasks=[task for task, _ in cases], **settings)
    traces = replaying(**{f"01_{number:02}": moves for number, (_, moves) in enumerate(cases, 1)})
    run(benchmark="gameworld", assets=assets, model=traces, limits={"actions": 4}, status=status)
    return scores()


def test_a_fallback_a_cumulative_score_and_patience_through_a_run():
    def task(**config):
        return APRIL | {"task_target_score_field": 2, "evaluator_config": APRIL["evaluator_config"] | config}

    cases = [
        (task(score_field="metrics.nothing", score_fallback_fields=["metrics.coins"]), [press("c")] * 2),
        (task(score_accumulation="cumulative_gain"), [press("k"), press("c")]),
        (task(no_progress_patience=2), [press("c"), RIGHT, RIGHT, press("c")]),
    ]
    ends = [(e["end"], e["actions"], e["progress"]) for e in play(cases)["episodes"]]
    assert ends == [("won", 2, 100), ("won", 2, 100), ("lost", 3, 50)]


def test_each_evaluator_rule_through_a_run():
    cases = [
        (objective(COIN), [press("k"), RIGHT], ("stopped", 2, 100)),  # a death beats the target, and play goes on
        (objective(FAR), [RIGHT, RIGHT, RIGHT, press("x")], ("lost", 4, 75)),
        (objective(FAR), [press("q")], ("lost", 1, 0)),
        (objective(FAR), [RIGHT] * 4, ("won", 4, 100)),
        (objective(FAR), [RIGHT, RIGHT, press("x"), RIGHT], ("action_limit", 4, 50)),
        (objective(FAR), [RIGHT, press("e")], ("lost", 2, 25)),  # the game's own success
        (objective(COIN, {"game_state.door": True}), [press("c"), RIGHT, press("o")], ("won", 3, 100)),
        (objective(COIN, game_url_suffix="coins=1"), [RIGHT], ("won", 1, 100)),  # the opening is not judged
        (objective(FAR), [press("z"), {"action": "fly"}, {}, RIGHT], ("action_limit", 4, 25)),
        (APRIL, [press("x"), press("k")], ("won", 2, 100)),
    ]
    entry = play([(task, moves) for task, moves, _ in cases])
    assert [(e["end"], e["actions"], e["progress"]) for e in entry["episodes"]] == [result for *_, result in cases]
    assert entry["score"] == 40
    assert entry["breakdown"] == {"progress": 67.5, "genres": {"Puzzle": {"success": 40, "progress": 67.5}}}
    for episode, state in (("01_03", "lost"), ("01_04", "won"), ("01_05", "over")):
        assert f'"state":"{state}"' in events(f"results/run/{episode}", "result")[-1]["parts"][0]
    forfeited = list(frames("results/run/01_09").values())
    assert forfeited[0] == forfeited[3] != forfeited[4]
    (shown,) = (part for part in events("results/run/01_01", "result")[0]["parts"] if not isinstance(part, str))
    assert shown["path"] == "frames/000001-001.png"


@pytest.mark.parametrize("suffix", ["#level", "?reload=1#level"])
def test_a_death_keeps_the_frame_before_the_reset_and_after_it(lab, suffix):
    script = "sessionStorage.loads = Number(sessionStorage.loads ?? 0) + 1"
    seat = lab.seat("gameworld", gameworld_assets(tasks=[objective(FAR, game_url_suffix=suffix)], script=script))
    began = seat.read("Date.now()")
    assert seat.play(RIGHT, press("x")).attempt_end == "death"
    assert (seat.pixel(80, 30, 0), seat.pixel(80, 30, 1)) == ((128, 0, 0), (32, 64, 96))
    loads = 2 if "reload" in suffix else 1
    assert seat.read("[game.x, started, +sessionStorage.loads, location.hash]") == [0, True, loads, "#level"]
    assert seat.read("Date.now()") > began + 400
    assert seat.play(press("ArrowRight", 0.8)).end == "won"


def test_a_page_that_reloads_itself_is_judged_first_and_then_followed(lab):
    script = "onFrame = () => game.x === 24 && location.reload()"
    seat = lab.seat("gameworld", gameworld_assets(tasks=[objective(FAR)], script=script))
    assert seat.play(press("ArrowRight", 2)).measures["progress"] == 50
    seat.play(RIGHT)
    assert seat.read("game.x") == 12


def test_two_roles_alternate_and_only_the_first_is_counted_and_judged():
    roles = [role("fire", ["ArrowLeft", "ArrowRight"]), role("water", ["d"])]
    moves = [press("ArrowLeft"), press("ArrowRight"), press("ArrowLeft"), press("d", 1), press("ArrowLeft")]
    (episode,) = play([(objective(FAR), moves)], game_roles=roles)["episodes"]
    assert (episode["end"], episode["actions"]) == ("won", 3)
    steps = events("results/run/01_01", "step")[1:]
    assert [(step.get("role", 0), bool(step.get("refusal"))) for step in steps] == [
        (0, False),
        (1, True),
        (0, False),
        (1, False),
        (0, False),
    ]
    fire, water = events("results/run/01_01", "start")[0]["instructions"]
    assert fire.startswith("Walk right.\n\nYou are the fire.\n\nKeys of the fire.\n\nTask: Go far.")
    assert "You are the water." in water


def test_all_nine_primitives_reach_the_page_as_trusted_events_on_their_frames(lab):
    script = """let log = [];
        for (const type of ["keydown", "keyup", "mousedown", "mouseup", "mousemove", "wheel"]) {
            addEventListener(type, (e) => e.isTrusted && log.push([game.frames, type, e.key ??
                (type === "wheel" ? e.deltaY : type === "mousemove" ? `${e.x},${e.y}` : e.button)].join(" ")));
        }"""
    seat = lab.seat("gameworld", gameworld_assets(script=script, game_roles=[role(keys=["a", "b", "Enter"])]))
    cases = [
        ({"action": "wait"}, "", 12),
        (press("A", 0.1), "0 keydown a; 6 keyup a", 6),
        ({"action": "press_keys", "keys": ["a", "b"]}, "0 keydown a; 0 keydown b; 12 keyup b; 12 keyup a", 12),
        (
            {"action": "type", "text": "a", "press_enter": True},
            "0 keydown a; 30 keyup a; 60 keydown Enter; 90 keyup Enter",
            120,
        ),
        ({"action": "click", "x": 5, "y": 6, "button": "right"}, "0 mousemove 5,6; 0 mousedown 2; 0 mouseup 2", 12),
        ({"action": "click_hold", "x": 7, "y": 8, "duration": 1}, "0 mousemove 7,8; 0 mousedown 0; 60 mouseup 0", 60),
        ({"action": "mouse_move", "x": 3, "y": 4, "from_x": 1, "from_y": 2}, "0 mousemove 1,2; 0 mousemove 3,4", 12),
        (
            {"action": "drag", "x1": 10, "y1": 10, "x2": 30, "y2": 50, "steps": 2},
            "0 mousemove 10,10; 0 mousedown 0; 0 mousemove 20,30; 6 mousemove 30,50; 12 mouseup 0",
            12,
        ),
        ({"action": "scroll", "delta_y": 40}, "0 wheel 40", 12),
    ]
    for move, heard, length in cases:
        seat.read("log = [], game.frames = 0")
        seat.play(move)
        assert seat.read("[log.join('; '), game.frames]") == [heard, length]


def not_until(condition):
    return f"""const {{ getState }} = gameAPI;
        gameAPI.getState = () => ({{ ...getState(), status: "menu", is_actionable: Boolean({condition}) }});"""


@pytest.mark.parametrize(
    ("script", "milliseconds"),
    [
        (not_until("performance.now() > 50_000"), 50_300),  # the flag decides, whatever the status
        ("gameAPI.getState = () => ({ status: performance.now() > 500 ? 'ready' : 'loading' })", 800),
        ("gameAPI.init = () => { started = true; throw 'ignored' }", 100),
        ("const api = gameAPI; gameAPI = undefined; setTimeout(() => (gameAPI = api), 500)", 800),
    ],
)
def test_the_gate_polls_until_the_game_can_be_played(lab, script, milliseconds):
    seat = lab.seat("gameworld", gameworld_assets(script=script))
    assert seat.read("performance.now()") == pytest.approx(milliseconds)


def test_a_game_that_waits_at_its_title_is_reset_and_the_wait_is_not_play_time(lab):
    trigger = "gameAPI.reset = () => (game = fresh(), woken = true)"
    seat = lab.seat("gameworld", gameworld_assets(script=f"let woken; {trigger}; {not_until('woken')}"))
    assert seat.read("performance.now()") > 60_000
    assert seat.read("game.frames") <= 12


@pytest.mark.parametrize(("clock", "resets"), [("resets || null", 1), ("0", 0), ("undefined", 0)])
def test_a_game_is_reset_at_the_start_only_if_its_play_clock_has_not_begun(lab, clock, resets):
    script = f"""let resets = 0; gameAPI.reset = () => resets++;
        gameAPI.getState = () => JSON.parse(JSON.stringify({{ status: "ready", gameTimeMs: {clock} }}))"""
    assert lab.seat("gameworld", gameworld_assets(script=script)).read("resets") == resets


@pytest.mark.parametrize(
    ("script", "key", "message"),
    [
        ("gameAPI.reset = async () => ({ ok: false })", "x", "reset did not succeed"),
        ("gameAPI.reset = async () => { throw 'no' }", "x", "reset threw no"),
        ("onkeydown = () => (gameAPI.getState = () => missing)", "c", "getState threw ReferenceError"),
        ("onFrame = () => game.coins && missing", "c", "the game threw ReferenceError"),
        ("location.reload()", "c", "keeps reloading"),
        (f"let woken; onclick = onkeydown = () => (woken = true); {not_until('woken')}", "c", "status stays 'menu'"),
    ],
)
def test_a_broken_page_is_an_error(lab, script, key, message):
    with pytest.raises(GameError, match=message):
        lab.seat("gameworld", gameworld_assets(script=script)).play(press(key))


def test_a_page_may_throw_harmlessly_or_as_it_dies(lab):
    script = "setInterval(() => missing, 10); onFrame = () => game.outcome && missing"
    seat = lab.seat("gameworld", gameworld_assets(tasks=[objective(FAR, game_url_suffix="reload=1")], script=script))
    assert seat.play(press("ArrowLeft", 2), press("x"), press("ArrowRight", 1)).end == "won"


def test_a_path_that_never_resolves_is_an_error_however_the_episode_ends():
    cases = [(objective({"metrics.nothing": 1}), moves) for moves in ([RIGHT] * 4, [press("q")], [RIGHT])]
    entry = play([*cases, (objective(COIN, {"game_state.dor": True}), [press("c")])], status=3)
    assert entry["score"] is None
    assert [episode["end"] for episode in entry["episodes"]] == ["error"] * 4
    assert all("metrics.nothing does not resolve" in episode["cause"] for episode in entry["episodes"][:3])
