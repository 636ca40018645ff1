"""The user's own parts, named as `FILE.py:NAME` or `module:NAME`: loading them, their digests, and their faults."""

import importlib
import inspect
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from vista_cli.errors import UserError, suggest
from vista_cli.files import digest
from vista_cli.plan.own_modules import OwnModules
from vista_cli.sources import (
    files_run,
    find_anywhere,
    find_in,
    is_library,
    own_files_of,
    parse,
    source_digest,
    with_imports,
)

_loading = threading.RLock()
_private: dict[str, OwnModules] = {}  # by the name of their package
_imported: dict[Path, str] = {}  # the digest of each file that Python itself imported, and so imports only once
_run_by: dict[str, list[Path]] = {}  # the user's files that importing each module ran
_files: set[str] = set()  # that have been loaded


@dataclass(frozen=True, slots=True)
class UserCode:
    """One part, as its files were when the run was planned. It is plain data, which another machine can load."""

    key: str  # of the config
    source: str  # a file's path, or a module's name
    name: str
    arm: str  # stands for one arm of one plan, whose parts share their modules
    digests: dict[Path, str]  # of its file, and then of the user's files that it imports

    @classmethod
    def find(cls, key: str, reference: str, arm: str) -> "UserCode":
        source, _, name = reference.rpartition(":")
        code = cls(key, source, name, arm, {})
        try:
            return replace(code, digests=code._file_digests() if code._is_file else module_digests(source))
        except UserError as error:
            raise UserError(f"{key}: {error}") from None

    @property
    def _is_file(self) -> bool:
        return self.source.endswith(".py")

    @property
    def _package(self) -> str:
        return f"vista_own_{digest(f'{self.arm} {Path(self.source).parent}'.encode())}"

    def _file_digests(self) -> dict[Path, str]:
        path = Path(self.source)
        parse(path)
        with _loading:
            modules = self._modules()
            before = set(modules.sources)
            self._import()
            files = with_imports([path, *(file for file in modules.sources if file not in before)], modules.folders)
            modules.record(files)
        _files.update(map(str, files))
        return {file: digest(modules.sources[file].encode()) for file in files}

    def _modules(self) -> OwnModules:
        if self._package not in _private:
            _private[self._package] = OwnModules(self._package, Path(self.source).parent)
        return _private[self._package]

    def _import(self) -> ModuleType:
        if not self._is_file:
            return imported(self.source)
        modules = self._modules()
        try:
            return modules.load(Path(self.source))
        except (Exception, SystemExit) as error:
            _files.update(map(str, modules.sources))
            raise UserError(blame(error) or f"{self.source}: {error!r}") from None

    def load(self) -> Any:
        with _loading:
            if self not in _loaded:
                try:
                    _loaded[self] = self._import_unchanged()
                except UserError as error:
                    raise UserError(f"{self.key}: {error}") from None
        module = _loaded[self]
        if not hasattr(module, self.name):
            public = [name for name in vars(module) if not name.startswith("_")]
            raise UserError(f"{self.key}: {self.source} has no {self.name}. {suggest(self.name, public)}")
        return getattr(module, self.name)

    def __hash__(self) -> int:
        return hash((self.source, self.arm))

    def _import_unchanged(self) -> ModuleType:
        """On a cluster's node, this is the first sight of the files."""
        if self._is_file:
            self._modules().record(list(self.digests))
            found = {path: digest(self._modules().sources[path].encode()) for path in self.digests}
        else:
            found = module_digests(self.source)
        if list(found.values()) != list(self.digests.values()):
            raise UserError(f"{self.source} is not the file that this command was started with.")
        _files.update(map(str, found))
        return self._import()

    def load_class(self, base: type, coroutine: str) -> Any:
        """A subclass of `base` that can be made, and whose method `coroutine` is one."""
        kind = self.load()
        if not isinstance(kind, type) or not issubclass(kind, base):
            raise self.fault(f"{self.name} must be a subclass of vista_cli.api.{base.__name__}.")
        if missing := sorted(getattr(kind, "__abstractmethods__", ())):
            raise self.fault(f"{self.name} needs the method {missing[0]}.")
        if not inspect.iscoroutinefunction(method := getattr(kind, coroutine)):
            raise self.fault(f"{coroutine} must be `async def`.", at=method)
        return kind

    def fault(self, problem: str, at: Any = None) -> UserError:
        """A message about the part, which names the line where it, or `at`, is defined."""
        at = at or self.load()
        code = getattr(inspect.unwrap(at), "__code__", None)
        if code:
            return UserError(f"{self.key}: {code.co_filename}, line {code.co_firstlineno}: {problem}")
        path = next(iter(self.digests))
        return UserError(f"{self.key}: {path}{line_defining(self.name, path)}: {problem}")


_loaded: dict[UserCode, ModuleType] = {}


def module_digests(name: str) -> dict[Path, str]:
    """Of an importable module's file, and then of the user's files that it imports."""
    top = name.partition(".")[0]
    if find_anywhere(top) is None:
        raise UserError(f"there is no Python module {name}. For a file, write {name}.py before the colon.")
    parents = list(own_files_of(name, (), [top]))
    _files.update(map(str, with_imports(parents, packages=[top])))
    with files_run() as run:
        file = getattr(imported(name), "__file__", None) or ""  # which may add to `sys.path`
    parents += _run_by.setdefault(name, run)
    if not file.endswith(".py"):
        raise UserError(f"{name} has no Python file.")
    packages = shipped_with(top) if is_library(Path(file)) else [top]
    digests = {path: source_digest(path) for path in with_imports([Path(file), *parents], packages=packages)}
    for path, value in digests.items():
        is_top_level = getattr(sys.modules.get(path.stem), "__file__", None) == str(path)
        if is_top_level and (meant := find_in(sys.path, path.stem)) and meant.origin not in (None, str(path)):
            raise UserError(
                f"{name} would get {path} in place of {meant.origin}, since Python keeps one module of each name. "
                "Name the part as FILE.py:NAME, which gives each arm its own."
            )
        if _imported.setdefault(path, value) != value:
            raise UserError(f"{path} has changed since it was imported. Start Python again.")
    return digests


def imported(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise UserError(blame(error) or f"{name} cannot be imported: {error!r}") from None


def shipped_with(package: str) -> list[str]:
    """The top-level modules of the distribution that installed this one."""
    from importlib.metadata import packages_distributions

    owners = packages_distributions()
    ours = set(owners.get(package, ()))
    return [package, *(name for name, distributions in owners.items() if ours.intersection(distributions))]


def line_defining(name: str, path: Path) -> str:
    with suppress(UserError):
        for node in parse(path).body:
            if getattr(node, "name", None) == name:
                return f", line {node.lineno}"
    return ""


def blame(error: BaseException) -> str | None:
    """The error with the last line of the user's code that it passed through, if it passed through any."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in _files:
            return f"{frame.filename}, line {frame.lineno}: {type(error).__name__}: {error}"
    return None
