"""One arm's private copy of the modules in one of the user's folders.

Python keeps one module of each name, so two arms that each have a `helper.py` would both run the first. Here each
arm's modules live under a package of their own, and their `import` statements look in that package first.
"""

import builtins
import importlib
import linecache
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from vista_cli.sources import files_run, find_in, is_library, read_source


class OwnModules(MetaPathFinder, Loader):
    """Runs each file as it was when its part was loaded, even if it is imported only later."""

    def __init__(self, package: str, folder: Path) -> None:
        self.folders = [str(folder)]  # and those that its files add to `sys.path`
        self.sources: dict[Path, str] = {}
        self._package = package
        self._usual_path: list[str] | None = None  # `sys.path` as it was, while a part is loading
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(__getattr__=importlib.__getattribute__, import_module=self._import_module)
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = self.folders
        sys.meta_path.insert(0, self)

    def load(self, path: Path) -> ModuleType:
        name = f"{self._package}.{path.stem}"
        importlib.invalidate_caches()
        linecache.checkcache()
        self._usual_path, usual_modules = list(sys.path), set(sys.modules)
        try:
            if name not in sys.modules:  # by its path, since a file's name need not be a module's
                sys.modules[name] = importlib.util.module_from_spec(ModuleSpec(name, self, origin=str(path)))
                with files_run() as files:
                    self.exec_module(sys.modules[name])
                self.record(files)
            return sys.modules[name]
        finally:
            self._take_new_folders()
            sys.path[:] = [entry for entry in sys.path if entry in self._usual_path or is_library(Path(entry))]
            self._usual_path = None
            for escaped in sys.modules.keys() - usual_modules:  # imported by `runpy`, say, under their plain names
                if find_in(self.folders, escaped.partition(".")[0]):
                    del sys.modules[escaped]

    def record(self, files: Sequence[Path]) -> None:
        for path in files:
            if path not in self.sources:
                self.sources[path] = read_source(path)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(f"{self._package}."):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        path = Path(module.__spec__.origin)
        self._admit(path)
        vars(module).update(__builtins__=self._builtins, __file__=str(path))
        exec(compile(self.sources[path], path, "exec", dont_inherit=True), vars(module))

    def _admit(self, path: Path) -> None:
        if self._usual_path is not None:
            self.record([path])
        elif path not in self.sources:
            raise RuntimeError(f"{path} is imported only in play, so it has no hash. Import it at the top of the file")

    def _take_new_folders(self) -> None:
        if self._usual_path is None:
            return
        added = [entry for entry in sys.path if entry not in self._usual_path and not is_library(Path(entry))]
        inserted = list(takewhile(added.__contains__, sys.path))
        first = [str(Path(entry).resolve()) for entry in inserted]
        last = [str(Path(entry).resolve()) for entry in added if entry not in inserted]
        self.folders[:] = dict.fromkeys([*first, *self.folders, *last])

    def _is_private(self, name: str) -> bool:
        self._take_new_folders()
        return find_in(self.folders, name.partition(".")[0]) is not None

    def _import(self, name: str, scope: Any = None, local: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if level:
            return __import__(name, scope, local, fromlist, level)
        if self._is_private(name):
            module = __import__(f"{self._package}.{name}", scope, local, fromlist)
            return module if fromlist else sys.modules[f"{self._package}.{name.partition('.')[0]}"]
        module = __import__(name, scope, local, fromlist)
        self._admit_shared(sys.modules[name])
        return self._importlib if module is importlib else module

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        if name.startswith((".", self._package)):
            return importlib.import_module(name, package)
        if self._is_private(name):
            return importlib.import_module(f"{self._package}.{name}")
        module = importlib.import_module(name)
        self._admit_shared(module)
        return module

    def _admit_shared(self, module: ModuleType) -> None:
        """One of the user's from elsewhere, as by PYTHONPATH, which every arm has in common."""
        file = getattr(module, "__file__", None)
        if isinstance(file, str) and file.endswith(".py") and not is_library(Path(file)):
            self._admit(Path(file))
