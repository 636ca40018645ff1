"""Trace files, for the replay player: our own, and the ARC toolkit's recordings."""

import re
from pathlib import Path

from vista_cli.data import Json
from vista_cli.environments.base import Task
from vista_cli.errors import UserError
from vista_cli.files import read_input
from vista_cli.plan.arc_recordings import parse_json, read_recording, recorded_game

MAX_BYTES = 64 << 20
RECORDING = ".jsonl"
VERSION = re.compile("[0-9a-f]{8}([0-9a-f]{4})?")
GUID = re.compile("[-.]?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def find_trace(folder: Path, task: Task) -> Path:
    if not folder.is_dir():
        raise UserError(f"model.traces: {folder} is not a folder.")
    path = find_own_trace(folder, task) or find_recording(folder, task)
    if path is None:
        raise UserError(
            f"model.traces: {folder} has no {task.id}.json, and no ARC recording of it. "
            f"Add one, or leave {task.id} out of `games`."
        )
    return path


def version_of(task: Task) -> str:
    return task.version.lower().partition("+")[0]


def other_version(path: Path, task: Task) -> str:
    return f"{path}: made for another version of {task.id}; the game here is {task.version}."


def find_own_trace(folder: Path, task: Task) -> Path | None:
    """The task's own file, else its game's. A name may carry the game's version, which must then be ours."""
    files = {path.stem.lower(): path for path in folder.iterdir() if path.suffix.lower() == ".json"}
    for name in (task.id.lower(), task.game.lower()):
        versions = {stem[len(name) + 1 :]: path for stem, path in files.items() if stem.startswith(f"{name}-")}
        if path := versions.get(version_of(task)) or files.get(name):
            return path
        for version, path in versions.items():
            if VERSION.fullmatch(version):
                raise UserError(other_version(path, task))
    return None


def find_recording(folder: Path, task: Task) -> Path | None:
    """By its name, else by the game inside. The toolkit keeps each scorecard's recordings in a folder."""
    paths = sorted([*folder.glob("*"), *folder.glob("*/*")])
    recordings = [path for path in paths if path.suffix.lower() == RECORDING and not path.name.startswith(".")]
    found = named_recordings(recordings, task)
    if not found:
        unnamed = [path for path in recordings if path.name.lower().endswith(f".recording{RECORDING}")]
        found = [path for path in unnamed if game_inside(path) == task.game.lower()]
    if len(found) > 1:
        raise UserError(
            f"model.traces: {folder} has {len(found)} recordings of {task.id}, such as {found[0].relative_to(folder)} "
            f"and {found[1].relative_to(folder)}. Keep one there; each of the others can be an arm with its own folder."
        )
    if found and game_inside(found[0]) not in (None, task.game.lower()):
        raise UserError(f"{found[0]}: it is a recording of {game_inside(found[0])}, and not of {task.game}.")
    return found[0] if found else None


def named_recordings(recordings: list[Path], task: Task) -> list[Path]:
    """As with a trace, a version in the name must be ours."""
    pattern = re.compile(rf"{re.escape(task.game.lower())}(?:-([^-.]+)|\.)")
    fitting, others = [], []
    for path in recordings:
        named = pattern.match(GUID.sub("", path.name.lower()))
        if named is None:
            continue
        if named[1] != version_of(task) and VERSION.fullmatch(named[1] or ""):
            others.append(path)
        else:
            fitting.append(path)
    if others and not fitting:
        raise UserError(f"{other_version(others[0], task)} To replay it all the same, name it {task.game}{RECORDING}.")
    return fitting


def game_inside(path: Path) -> str | None:
    game_id = recorded_game(path)
    return game_id.partition("-")[0].lower()[:60] if game_id else None


def read_trace(path: Path) -> list[Json]:
    if path.suffix.lower() == RECORDING:
        return read_recording(path)
    trace = parse_json(read_input(path, MAX_BYTES), str(path))
    actions = trace.get("actions") if isinstance(trace, dict) else None
    if not isinstance(actions, list):
        raise UserError(f'{path}: a trace is {{"actions": [...]}}.')
    for number, action in enumerate(actions, 1):
        if not isinstance(action, dict):
            raise UserError(f'{path}: action {number} should be the arguments of a play call: {{"action": ...}}')
    return actions
