"""Loading a game from its folder, in a worker process.

The toolkit's own loader gives a game no `__file__`, no entry in `sys.modules` and no line numbers, so this follows
its rules for finding the class and supplies those.
"""

import ast
import inspect
import json
import re
import sys
from pathlib import Path
from types import ModuleType

from arcengine import ARCBaseGame

from vista_cli.environments.base import GameError

CHANGES_SCORE = re.compile(r"self\._score\s*\+=")


def load_game(folder: Path, seed: int) -> ARCBaseGame:
    metadata = json.loads((folder / "metadata.json").read_text(encoding="utf-8-sig"))
    name = metadata.get("class_name") or metadata["game_id"][0].upper() + metadata["game_id"][1:4]
    candidates = [folder / f"{name.lower()}.py", folder / f"{name}.py"]
    file = next(filter(Path.is_file, candidates), None)
    if file is None:
        raise GameError(f"there is no {candidates[0]}")
    source = file.read_text(encoding="utf-8-sig")
    module = sys.modules[f"arc_game_{name}"] = ModuleType(f"arc_game_{name}")
    module.__file__ = str(file)
    exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    kind = getattr(module, name, None)
    if not isinstance(kind, type) or not issubclass(kind, ARCBaseGame):
        raise GameError(f"{file} has no class {name} that is an ARCBaseGame")
    if line := line_counting_points(source, name):
        raise GameError(
            f"{file}, line {line}: the game is broken. It keeps points in `_score`, which is the engine's count of "
            "completed levels"
        )
    return kind(**({"seed": seed} if "seed" in inspect.signature(kind).parameters else {}))  # type: ignore[arg-type]


def line_counting_points(source: str, name: str) -> int | None:
    """Where the game's class adds to `_score` although it also leaves that to `next_level`."""
    if not CHANGES_SCORE.search(source):
        return None
    classes = [node for node in ast.parse(source).body if isinstance(node, ast.ClassDef) and node.name == name]
    nodes = [node for each in classes for node in ast.walk(each)]
    calls = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    if "self.next_level" not in calls or "self.set_level" in calls:
        return None
    additions = (node for node in nodes if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add))
    return next((node.lineno for node in additions if ast.unparse(node.target) == "self._score"), None)
