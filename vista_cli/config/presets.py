"""Presets, the defaults that depend on the benchmark or the provider, and the configs that come with the package."""

from pathlib import Path

from vista_cli.config.model_section import FLEX_RETRY_MINUTES
from vista_cli.config.parts import PLAYERS
from vista_cli.config.schema import Config
from vista_cli.data import Json
from vista_cli.environments.base import Benchmark
from vista_cli.errors import UserError, suggest

PRESETS: dict[str, Json] = {
    "vista": {},
    "native": {
        "frames": "off",
        "notes": False,
        "history": False,
        "reasoning": False,
        "context": "window",
        "context_tokens": 175_000,
    },
    "lean": {
        "search": True,
        # Model players have not called these tools, or have learned nothing from them.
        **dict.fromkeys(("diff", "track", "find", "history", "note_tools"), False),
        "plans": True,
        "long_plans": True,
        "changes": True,
        "animations": True,
        "describe": True,
        "brief": True,
        "context_tokens": 100_000,
        "level_handoff": 0.3,
    },
}
LEAN_GRID = {"scale": 4, "zoom_size": 512, "cell_lines": False, "overview": True}
LEAN_REAL_TIME = {"motion": True}
PACKAGE = Path(__file__).parents[1]


def preset_keys(preset: str, benchmark: Benchmark) -> dict[str, Json]:
    """The config sections that a preset stands for."""
    sections = {"agent": dict(PRESETS[preset])}
    if preset == "lean" and benchmark.scale > 1:
        sections["agent"] |= LEAN_GRID
    elif preset == "lean" and benchmark.clocked:
        sections["agent"] |= LEAN_REAL_TIME
    if preset == "native":
        for name, keys in benchmark.native.items():
            sections[name] = sections.get(name, {}) | keys
    return sections


def settle(config: Config, benchmark: Benchmark) -> Config:
    """Fill in what was left to the benchmark and provider, and switch off what other keys rule out."""
    agent, model = config.agent, config.model
    if benchmark.scale == 1:
        grid_only = {
            "agent.scale": agent.scale not in (None, 1),
            "agent.observation": agent.observation == "text",
            "agent.overview": agent.overview,
            "limits.level_cutoff": config.limits.level_cutoff is not None,
        }
        if keys := [key for key, used in grid_only.items() if used]:
            raise UserError(f"{', '.join(keys)}: only for grid games, which {benchmark.name} does not have.")
    elif agent.motion:
        raise UserError(f"agent.motion: not for grid games, which {benchmark.name} has. See agent.animations.")
    if agent.guides and not agent.notes:
        raise UserError("agent.guides: a guide is a note, so it needs agent.notes: on.")
    if agent.scratchpad and agent.notes:
        raise UserError("agent.scratchpad: it stands in for the notes, so switch one of the two off.")
    shown = agent.shown_frames or (benchmark.shown_frames_off if agent.frames == "off" else benchmark.shown_frames)
    agent = agent.model_copy(
        update={
            "shown_frames": shown,
            "scale": 1 if agent.observation == "text" else agent.scale or benchmark.scale,
            "read_pixels": agent.read_pixels and agent.frames != "off",
            "search": agent.search and agent.frames == "on",
            "overview": agent.overview and agent.observation == "image",
            "window_rounds": agent.window_rounds if agent.context != "handoff" else None,
        }
    )
    if player := PLAYERS.get(model.provider):
        unset = {key: value for key, value in player.defaults_for(model.name).items() if getattr(model, key) is None}
        model = model.model_copy(update={"name": None} if player.script else unset)
    if model.tier == "flex" and "retry_minutes" not in model.model_fields_set:
        model = model.model_copy(update={"retry_minutes": FLEX_RETRY_MINUTES})
    if model.max_images is not None and agent.observation == "image" and model.max_images < shown:
        raise UserError(f"model.max_images: each action shows up to {shown} frames; see agent.shown_frames.")
    return config.model_copy(update={"agent": agent, "model": model})


def shipped_configs() -> dict[str, Path]:
    """A wheel holds them inside the package, and a checkout beside it."""
    folder = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else PACKAGE.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(given: Path) -> Path:
    """The user's own file if there is one, and else the shipped config of that name."""
    path = given.expanduser()
    if len(path.parts) > 1 or (path.exists() and not path.is_dir()):
        return path
    shipped, name = shipped_configs(), path.name.removesuffix(".yaml")
    if not path.suffix and (own := Path(f"{name}.yaml")).is_file():
        return own
    if name not in shipped:
        raise UserError(f"{path}: No such file, and no shipped config of that name. {suggest(name, shipped)}")
    return shipped[name]
