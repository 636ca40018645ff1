"""The nine primitives: the arguments of `play`, what is legal, and the inputs that each becomes."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict

from vista_cli.data import Json
from vista_cli.environments.base import Arguments, InvalidAction
from vista_cli.environments.gameworld.key_names import key_name
from vista_cli.environments.gameworld.specs import Controls, GameSpec

RATE = 60
MAX_SECONDS = 2.0
MAX_TEXT = 5
MAX_DRAG_STEPS = 100
OPPOSITES = ({"ArrowLeft", "ArrowRight"}, {"ArrowUp", "ArrowDown"}, {"a", "d"}, {"w", "s"})
# The arguments that each primitive needs, then those that it may have.
KEYBOARD = {
    "press_key": ("key", "duration"),
    "press_keys": ("keys", "duration"),
    "type": ("text", "press_enter duration"),
}
MOUSE = {
    "click": ("x y", "button"),
    "click_hold": ("x y", "button duration"),
    "mouse_move": ("x y", "from_x from_y duration"),
    "drag": ("x1 y1 x2 y2", "button steps duration"),
    "scroll": ("", "delta_x delta_y duration"),
}
PRIMITIVES = {"wait": ("", "duration")} | KEYBOARD | MOUSE

type Input = tuple[Literal["run", "key_down", "key_up", "move", "button_down", "button_up", "wheel"], Any]
Key = Annotated[str, BeforeValidator(key_name)]
Word = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class Action(Arguments):
    action: Annotated[str, Word]
    key: Key | None = None
    keys: list[Key] | None = None
    text: str | None = None
    press_enter: bool | None = None
    duration: float | None = None
    x: float | None = None
    y: float | None = None
    button: Annotated[Literal["left", "right", "middle"], Word] | None = None
    from_x: float | None = None
    from_y: float | None = None
    x1: float | None = None
    y1: float | None = None
    x2: float | None = None
    y2: float | None = None
    steps: int | None = None
    delta_x: float | None = None
    delta_y: float | None = None


def offered(controls: Controls) -> tuple[str, ...]:
    keys = controls.allowed_keys
    usable = {
        "press_key": bool(keys),
        "press_keys": any(set(pair) not in OPPOSITES for pair in combinations(keys, 2)),
        "type": any(len(key) == 1 for key in keys),
    } | dict.fromkeys(MOUSE, controls.allow_clicks)
    return tuple(name for name in PRIMITIVES if usable.get(name, True))


def available(controls: Controls) -> tuple[str, ...]:
    needs = {name: ",".join(PRIMITIVES[name][0].split()) for name in offered(controls)}
    return tuple(f"{name}({listed})" if listed else name for name, listed in needs.items())


@cache
def action_type(names: tuple[str, ...], keys: tuple[str, ...]) -> type[Action]:
    """`Action`, with a schema that shows a role only what it may use."""
    used = {"action", *(word for name in names for words in PRIMITIVES[name] for word in words.split())}

    def narrow(schema: Json) -> None:
        properties = schema["properties"]
        properties["action"] = {"type": "string", "enum": list(names)}
        properties["key"] = {"type": "string", "enum": list(keys)}
        for name in Action.model_fields.keys() - used:
            del properties[name]

    class Narrowed(Action):
        model_config = ConfigDict(json_schema_extra=narrow)

    return Narrowed


def signature(name: str) -> str:
    needed, optional = PRIMITIVES[name]
    words = [*needed.split(), *(f"{word}?" for word in optional.split())]
    return f"{name}({', '.join(words)})"


def description(controls: Controls) -> str:
    names = offered(controls)
    special = "".join(f", {key} {seconds:g}" for key, seconds in controls.key_durations.items())
    sentences = [
        f"Each step is one of these: {', '.join(map(signature, names))}.",
        f"The game runs only for `duration`: 0 to 2 seconds, by default {controls.hold_duration:g}{special}.",
    ]
    if "press_keys" in names:
        sentences.append("`keys` is two allowed keys held together, never opposites.")
    if "type" in names:
        sentences.append(f"`text` is up to 5 allowed keys, typed over {controls.typing_duration:g} seconds by default.")
    sentences.append("An invalid call, or a reply with no call, costs a step.")
    return " ".join(sentences)


def keys_of(action: Action) -> list[str]:
    if action.action == "type":
        return [*map(key_name, action.text or ""), *(["Enter"] if action.press_enter else [])]
    if action.action == "press_key":
        return [action.key or ""]
    if action.action == "press_keys":
        return action.keys or []
    return []


def check(action: Action, controls: Controls, game: GameSpec) -> None:
    name, keys = action.action, keys_of(action)
    if name not in PRIMITIVES or (name in MOUSE and not controls.allow_clicks):
        raise InvalidAction(f"{name[:40]} is not available. Available: {', '.join(offered(controls))}.")
    needed, optional = (words.split() for words in PRIMITIVES[name])
    if missing := [word for word in needed if getattr(action, word) is None]:
        raise InvalidAction(f"{name} needs {' and '.join(missing)}.")
    if name == "press_keys" and (len(keys) != 2 or keys[0] == keys[1] or set(keys) in OPPOSITES):
        raise InvalidAction("press_keys needs two different keys that are not opposites.")
    if name == "type" and (not keys or len(action.text or "") > MAX_TEXT):
        raise InvalidAction(f"type takes 1 to {MAX_TEXT} characters.")
    if refused := [key for key in keys if key not in controls.allowed_keys]:
        allowed = ", ".join(controls.allowed_keys) or "none"
        raise InvalidAction(f"The key {refused[0][:40]!r} is not allowed. Allowed: {allowed}.")
    if name == "mouse_move" and (action.from_x is None) != (action.from_y is None):
        raise InvalidAction("Give both from_x and from_y, or neither.")
    if name == "scroll" and action.delta_x is None and action.delta_y is None:
        raise InvalidAction("scroll needs delta_x or delta_y.")
    limits = dict.fromkeys(("x", "from_x", "x1", "x2"), game.width)
    limits |= dict.fromkeys(("y", "from_y", "y1", "y2"), game.height)
    for word in (*needed, *optional):
        if word in limits and not 0 <= (getattr(action, word) or 0) <= limits[word]:
            raise InvalidAction(f"{word} is outside the {game.width}x{game.height} frame.")


def frames_of(action: Action, controls: Controls, game: GameSpec) -> int:
    seconds = None if action.action == "click" else action.duration
    if seconds is None:
        usual = (controls.key_durations.get(key, controls.hold_duration) for key in keys_of(action))
        seconds = controls.typing_duration if action.action == "type" else max(usual, default=controls.hold_duration)
    return round(min(max(seconds, 0), MAX_SECONDS) * game.speed_multiplier * RATE)


def spread(frames: int, parts: int) -> list[int]:
    return [frames * (part + 1) // parts - frames * part // parts for part in range(parts)]


def inputs(action: Action, controls: Controls, game: GameSpec) -> Iterator[Input]:
    """What a legal action does, in order. `run` is a number of game frames."""
    frames, keys, button = frames_of(action, controls, game), keys_of(action), action.button or "left"
    held = max(frames, 1)  # a game that polls would not see less
    match action.action:
        case "wait":
            yield "run", frames
        case "press_key" | "press_keys":
            yield from (("key_down", key) for key in keys)
            yield "run", held
            yield from (("key_up", key) for key in reversed(keys))
        case "type":
            for key, share in zip(keys, spread(max(frames, len(keys)), len(keys)), strict=True):
                yield from (("key_down", key), ("run", share - share // 2), ("key_up", key), ("run", share // 2))
        case "click":
            yield from (("move", (action.x, action.y)), ("button_down", button), ("button_up", button), ("run", frames))
        case "click_hold":
            yield from (("move", (action.x, action.y)), ("button_down", button), ("run", held), ("button_up", button))
        case "mouse_move":
            if action.from_x is not None:
                yield "move", (action.from_x, action.from_y)
            yield from (("move", (action.x, action.y)), ("run", frames))
        case "drag":
            x1, y1, x2, y2 = (value or 0 for value in (action.x1, action.y1, action.x2, action.y2))
            steps = min(max(10 if action.steps is None else action.steps, 1), MAX_DRAG_STEPS)
            yield from (("move", (x1, y1)), ("button_down", button))
            for step, share in enumerate(spread(held, steps), 1):
                yield from (("move", (x1 + (x2 - x1) * step / steps, y1 + (y2 - y1) * step / steps)), ("run", share))
            yield "button_up", button
        case "scroll":
            yield from (("wheel", (action.delta_x or 0, action.delta_y or 0)), ("run", frames))
