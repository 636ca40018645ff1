"""The program of a worker process that holds arcengine games."""

import os
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from vista_cli.data import Json
from vista_cli.environments.arc.engine import Engine
from vista_cli.environments.arc.game import EngineTurn
from vista_cli.environments.arc.loading import load_game
from vista_cli.environments.workers.serving import serve
from vista_cli.environments.workers.wire import Message
from vista_cli.sources import is_library, with_imports

LEVEL_RESETS = "ONLY_RESET_LEVELS"  # the engine's switch, which some games read too


class Host:
    """Answers for one episode. It has its own modules, import path and random generators, as if it were alone."""

    def __init__(self, empty_folder: str, shared_modules: frozenset[str]) -> None:
        self._empty_folder, self._shared_modules = empty_folder, shared_modules

    def __call__(self, request: Json) -> Message:
        if "folder" not in request:
            with self._alone():
                return as_message(self._engine.play(request["action"], request["data"], request["own_handler"]))
        folder, root = Path(request["folder"]), request["root"]
        self._python_random = random.Random(request["seed"]).getstate()
        self._numpy_random = np.random.MT19937(request["seed"])
        self._path = [str(folder), *sys.path, *([root] if root else [])]
        self._modules: dict[str, ModuleType] = {}
        self._folder = self._working_folder(Path(root)) if root else None
        if request.get("list_files"):
            return Message({"files": self._files_read(folder, request["seed"])})
        return as_message(self._open(folder, request["seed"]))

    def _working_folder(self, root: Path) -> str:
        """Links to what is in `root`, so that a file which the game saves reaches no other episode."""
        if sys.platform == "win32":  # where making a link takes a privilege
            return str(root)
        folder = tempfile.mkdtemp(dir=self._empty_folder)
        for entry in root.glob("[!.]*"):  # without `.env`, from which the toolkit would load the user's keys
            Path(folder, entry.name).symlink_to(entry)
        return folder

    def _open(self, folder: Path, seed: int) -> EngineTurn:
        with self._alone():
            os.environ.pop(LEVEL_RESETS, None)  # a play opens with a full reset
            try:
                self._engine = Engine(load_game(folder, seed))
                return self._engine.open()
            finally:
                os.environ[LEVEL_RESETS] = "true"

    @contextmanager
    def _alone(self) -> Iterator[None]:
        random.setstate(self._python_random)
        np.random.set_bit_generator(self._numpy_random)
        usual_path, sys.path = sys.path, self._path
        sys.modules.update(self._modules)
        known = len(sys.modules)
        if self._folder:
            os.chdir(self._folder)
        try:
            yield
        finally:
            if self._folder:
                os.chdir(self._empty_folder)
            if len(sys.modules) != known:
                imported = sys.modules.keys() - self._shared_modules
                self._modules |= {name: sys.modules[name] for name in imported if is_own(name)}
            for name in self._modules:
                sys.modules.pop(name, None)
            self._path, sys.path = sys.path, usual_path
            self._python_random = random.getstate()

    def _files_read(self, folder: Path, seed: int) -> list[str]:
        """The data that the game reads as it loads, and the user's modules that it imports then or later."""
        opened: list[Path] = []

        def note(event: str, arguments: tuple[Any, ...]) -> None:
            if (
                event == "open"
                and isinstance(arguments[0], str | Path)
                and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            ):
                opened.append(Path(arguments[0]).resolve())

        sys.addaudithook(note)
        self._open(folder, seed)
        data = [path for path in list(opened) if path.is_file() and path.stat().st_size and not is_library(path)]
        data = [path for path in data if not path.is_relative_to(self._empty_folder)]
        code = [Path(file) for module in self._modules.values() if (file := getattr(module, "__file__", None))]
        folders = [entry for entry in self._path if not is_library(Path(entry))]
        code = with_imports([path for path in code if path.suffix == ".py"], folders)
        return sorted({str(path) for path in (*data, *code) if path.suffix != ".pyc" and path.name != "metadata.json"})


def is_own(name: str) -> bool:
    """Whether the module is a game's, and so not to be shared with the other games here."""
    spec = getattr(sys.modules[name], "__dict__", {})
    places = [spec["__file__"]] if spec.get("__file__") else list(spec.get("__path__", ()))
    return bool(places) and all(os.path.isabs(place) and not is_library(Path(place)) for place in places)


def as_message(turn: EngineTurn) -> Message:
    """Each frame as a PNG, and then the cells of the last, which the runner would otherwise have to decode."""
    blobs = [frame.png for frame in turn.frames]
    if turn.frames and turn.frames[-1].grid:
        blobs.append(turn.frames[-1].grid.cells.tobytes())
    data = {"state": turn.state, "levels_completed": turn.levels_completed, "levels": turn.levels}
    return Message(data | {"offered": turn.offered}, blobs)


if __name__ == "__main__":
    sys.dont_write_bytecode = True  # Python's cache can miss an edit made within the same second
    serve(partial(Host, os.getcwd(), frozenset(sys.modules)))
