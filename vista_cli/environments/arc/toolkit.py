"""Loading a game through the `arc-agi` toolkit, without its side effects."""

import importlib
import importlib.util
import logging
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arcengine import ARCBaseGame


class LoadError(Exception):
    """The toolkit's own account of why a game did not load."""


class Complaints(logging.Handler):
    """The toolkit logs a failure and returns None, so its log is the only place to learn the cause."""

    first: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.first = self.first or record.getMessage()


@cache
def local_wrapper() -> ModuleType:
    """The toolkit's loader, without the package's `__init__`. That reads `.env`, and imports Flask and matplotlib,
    which would cost each worker a second and 50 MB."""
    if "arc_agi" in sys.modules:
        return importlib.import_module("arc_agi.local_wrapper")
    spec = importlib.util.find_spec("arc_agi")
    if spec is None:
        raise ModuleNotFoundError("No module named 'arc_agi'")
    sys.modules["arc_agi"] = importlib.util.module_from_spec(spec)
    try:
        return importlib.import_module("arc_agi.local_wrapper")
    finally:  # a game that imports the toolkit gets all of it
        for name in [name for name in sys.modules if name.partition(".")[0] == "arc_agi"]:
            del sys.modules[name]


def load_game(folder: Path, seed: int) -> tuple["ARCBaseGame", Any]:
    """A game that has had its free opening reset, and that reset's result."""
    toolkit = local_wrapper()
    info = toolkit.EnvironmentInfo.model_validate_json((folder / "metadata.json").read_text(encoding="utf-8-sig"))
    info.local_dir = str(folder)
    logger, complaints = logging.Logger("toolkit"), Complaints(logging.ERROR)
    logger.addHandler(complaints)
    wrapper = toolkit.LocalEnvironmentWrapper(info, logger, scorecard_id="", seed=seed)
    # A cached class would share its module's mutable state with every other episode of the game.
    toolkit._game_class_cache.clear()
    if wrapper._game is None or wrapper.observation_space is None:
        raise LoadError(complaints.first or "the toolkit gave no reason")
    return wrapper._game, wrapper.observation_space
