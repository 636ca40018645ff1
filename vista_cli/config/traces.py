"""Trace files, for the replay player."""

import json
import re
from pathlib import Path
from typing import Any

from vista_cli.data import Json
from vista_cli.environments.base import Task
from vista_cli.errors import UserError
from vista_cli.files import read_input

MAX_BYTES = 64 << 20


def find_trace(folder: Path, task: Task) -> Path:
    """The task's own file, else its game's. A name may carry the game's version, which must then be ours."""
    if not folder.is_dir():
        raise UserError(f"model.traces: {folder} is not a folder.")
    files = {path.stem.lower(): path for path in folder.iterdir() if path.suffix.lower() == ".json"}
    for name in (task.id.lower(), task.game.lower()):
        versions = {stem[len(name) + 1 :]: path for stem, path in files.items() if stem.startswith(f"{name}-")}
        if path := versions.get(task.version.lower().partition("+")[0]) or files.get(name):
            return path
        if other := next((path for version, path in versions.items() if re.fullmatch("[0-9a-f]{8}", version)), None):
            raise UserError(f"{other}: made for another version of {task.id}; the game here is {task.version}.")
    raise UserError(f"model.traces: {folder} has no {task.id}.json. Add it, or leave {task.id} out of `games`.")


def read_trace(path: Path) -> list[Json]:
    def unique(pairs: list[tuple[str, Any]]) -> Json:
        if len(found := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            raise UserError(f"{path}: the key {max(found, key=keys.count)[:60]} is given twice in one object")
        return found

    try:
        trace = json.loads(read_input(path, MAX_BYTES), object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not JSON: {error}") from None
    actions = trace.get("actions") if isinstance(trace, dict) else None
    if not isinstance(actions, list):
        raise UserError(f'{path}: a trace is {{"actions": [...]}}.')
    for number, action in enumerate(actions, 1):
        if not isinstance(action, dict):
            raise UserError(f'{path}: action {number} should be the arguments of a play call: {{"action": ...}}')
    return actions
