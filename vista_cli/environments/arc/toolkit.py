"""Loading a game through the `arc-agi` toolkit, without its side effects."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vista_cli.environments.base import GameError

if TYPE_CHECKING:
    from arcengine import ARCBaseGame


class Complaints(logging.Handler):
    """The toolkit logs a failure and returns None, so its log is the only place to learn the cause."""

    first: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.first = self.first or record.getMessage()


def load_game(folder: Path, seed: int) -> tuple["ARCBaseGame", Any]:
    """Use the local wrapper alone: `Arcade` would call the official server if the environment told it to."""
    environment = dict(os.environ)
    from arc_agi import EnvironmentInfo, local_wrapper

    for name in os.environ.keys() - environment.keys():  # the import loads `.env.example`, placeholders and all
        del os.environ[name]

    info = EnvironmentInfo.model_validate_json((folder / "metadata.json").read_text(encoding="utf-8-sig"))
    info.local_dir = str(folder)
    logger, complaints = logging.Logger("toolkit"), Complaints(logging.ERROR)
    logger.addHandler(complaints)
    # A cached class would share its module's mutable state with every other episode of the game.
    local_wrapper._game_class_cache.clear()
    wrapper = local_wrapper.LocalEnvironmentWrapper(info, logger, scorecard_id="", seed=seed)
    if wrapper._game is None or wrapper.observation_space is None:
        raise GameError(complaints.first or "the toolkit gave no reason")
    return wrapper._game, wrapper.observation_space
