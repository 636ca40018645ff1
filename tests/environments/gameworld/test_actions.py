import pytest

from vista_cli.environments.base import InvalidAction
from vista_cli.environments.gameworld import actions
from vista_cli.environments.gameworld.specs import Controls, GameSpec
from vista_cli.harness.arguments import schema_of
from vista_cli.harness.tools.plans import plan_of

KEYS = ["left", "ArrowRight", "ArrowUp", "ArrowDown", "W", "a", "s", "d", "space", "Enter", 1]
CONTROLS = Controls(allowed_keys=KEYS, hold_duration=0.25, key_durations={"Space": 0.5})


def inputs(controls=CONTROLS, speed=1, **arguments):
    game = GameSpec(game_rules="Play.", speed_multiplier=speed, game_roles=[{"computer_use_controls": controls}])
    action = actions.Action.model_validate(arguments)
    actions.check(action, controls, game)
    return list(actions.inputs(action, controls, game))


@pytest.mark.parametrize(
    ("arguments", "frames"),
    [
        ({"action": "wait"}, 15),
        ({"action": "wait", "duration": -1}, 0),
        ({"action": "wait", "duration": 99}, 120),
        ({"action": "wait", "speed": 2}, 30),
        ({"action": "press_key", "key": " "}, 30),
        ({"action": "press_key", "key": "a", "duration": 0}, 1),
        ({"action": "press_keys", "keys": ["a", "Space"]}, 30),
        ({"action": "type", "text": "sad", "press_enter": True}, 120),
        ({"action": "click", "x": 1, "y": 1, "duration": 2}, 15),
        ({"action": "drag", "x1": 0, "y1": 0, "x2": 9, "y2": 9, "steps": 7, "duration": 1}, 60),
    ],
)
def test_how_long_the_game_runs(arguments, frames):
    assert sum(value for kind, value in inputs(**arguments) if kind == "run") == frames


@pytest.mark.parametrize(("given", "key"), [("LEFT", "ArrowLeft"), ("W", "w"), ("return", "Enter"), (1, "1")])
def test_keys_are_spelled_as_playwright_has_them(given, key):
    assert inputs(action=" Press_Key", key=given) == [("key_down", key), ("run", 15), ("key_up", key)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"action": "jump"}, "not available"),
        ({"action": "press_key"}, "needs key"),
        ({"action": "press_key", "key": "esc"}, "'Escape' is not allowed"),
        *(({"action": "press_keys", "keys": list(keys)}, "two different") for keys in ("a", "aA", "ad", "sw", "asd")),
        ({"action": "press_keys", "keys": ["left", "right"]}, "opposites"),
        ({"action": "press_keys", "keys": ["down", "up"]}, "opposites"),
        ({"action": "press_keys", "keys": ["a", "z"]}, "'z' is not allowed"),
        ({"action": "type", "text": "aaaaaa"}, "1 to 5"),
        ({"action": "type", "text": ""}, "1 to 5"),
        ({"action": "type", "text": "az"}, "'z' is not allowed"),
        ({"action": "type", "text": "a", "press_enter": True, "controls": Controls(allowed_keys=["a"])}, "'Enter'"),
        ({"action": "click", "x": 5}, "needs y"),
        ({"action": "click", "x": 5, "y": 800}, "y is outside"),
        ({"action": "drag", "x1": -1, "y1": 0, "x2": 0, "y2": 0}, "x1 is outside"),
        ({"action": "mouse_move", "x": 1, "y": 1, "from_x": 0}, "both"),
        ({"action": "scroll"}, "delta"),
        *(({"action": name, "controls": Controls(allow_clicks=False)}, "not available") for name in actions.MOUSE),
    ],
)
def test_illegal_actions_are_refused(arguments, message):
    with pytest.raises(InvalidAction, match=message):
        inputs(**arguments)


def test_a_role_is_shown_only_what_it_may_use():
    controls = Controls(allowed_keys=["Space"], allow_clicks=False)
    kind = actions.action_type(actions.offered(controls), controls.allowed_keys)
    assert actions.available(controls) == ("wait", "press_key(key)")
    shown = {
        "action": {"type": "string", "enum": ["wait", "press_key"]},
        "key": {"type": "string", "enum": ["Space"]},
        "duration": {"type": "number"},
    }
    assert schema_of(kind) == {"type": "object", "properties": shown, "required": ["action"]}
    assert list(schema_of(plan_of(kind, long=False))["properties"]["actions"]["items"]["properties"]) == [
        *shown,
        "expect",
        "repeat",
    ]
    assert len(actions.offered(CONTROLS)) == 9
    assert "press_keys" not in actions.offered(Controls(allowed_keys=["ArrowLeft", "ArrowRight"]))
