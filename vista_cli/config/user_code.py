"""The user's own parts, named as `FILE.py:NAME` or `module:NAME`: their digests, loading them, and their faults."""

import ast
import importlib
import importlib.util
import inspect
import linecache
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from vista_cli.errors import UserError, suggest
from vista_cli.files import digest, read_text

MAX_BYTES = 4 << 20

_loading = threading.RLock()
_modules: dict[tuple[str, tuple[str, ...]], ModuleType] = {}  # by source and digests, so that an edit loads anew
_files: set[str] = set()  # that have been loaded


@dataclass(frozen=True, slots=True)
class UserCode:
    """One part, as its files were when the run was planned. Making one runs none of it."""

    key: str  # of the config
    source: str  # a file's path, or a module's name
    name: str
    digests: dict[Path, str]  # of its file, and then of the files beside it that it imports

    @classmethod
    def find(cls, key: str, reference: str) -> "UserCode":
        source, _, name = reference.rpartition(":")
        try:
            files = with_imports(Path(source)) if source.endswith(".py") else [module_file(source)]
            digests = {path: digest(read_text(path, MAX_BYTES).encode()) for path in files}
        except UserError as error:
            raise UserError(f"{key}: {error}") from None
        return cls(key, source, name, digests)

    def load(self) -> Any:
        with _loading:
            identity = (self.source, tuple(self.digests.values()))
            if identity not in _modules:
                _modules[identity] = self._import()
        module = _modules[identity]
        if not hasattr(module, self.name):
            public = [name for name in vars(module) if not name.startswith("_")]
            raise UserError(f"{self.key}: {self.source} has no {self.name}. {suggest(self.name, public)}")
        return getattr(module, self.name)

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

    def _import(self) -> ModuleType:
        if UserCode.find(self.key, f"{self.source}:{self.name}") != self:
            raise UserError(f"{self.key}: {self.source} is not the file that this command was started with.")
        if not self.source.endswith(".py") and any(source == self.source for source, _ in _modules):
            raise UserError(f"{self.key}: {self.source} has changed since it was imported. Start Python again.")
        _files.update(map(str, self.digests))
        try:
            return self._run_file() if self.source.endswith(".py") else importlib.import_module(self.source)
        except (Exception, SystemExit) as error:
            raise UserError(f"{self.key}: {blame(error) or f'{self.source}: {error!r}'}") from None

    def _run_file(self) -> ModuleType:
        """From its text, since Python's cache of compiled files can miss an edit made within the same second."""
        path, *neighbours = self.digests
        for neighbour in neighbours:  # another folder, or an earlier edit, may have given one of the same name
            sys.modules.pop(neighbour.stem, None)
            Path(importlib.util.cache_from_source(str(neighbour))).unlink(missing_ok=True)
        if neighbours:
            sys.path.insert(0, str(path.parent))
            importlib.invalidate_caches()
        linecache.checkcache()
        module = ModuleType(f"vista_own_{digest(repr(self.digests).encode())}")
        module.__file__, sys.modules[module.__name__] = str(path), module
        exec(compile(read_text(path, MAX_BYTES), path, "exec", dont_inherit=True), vars(module))
        return module


def module_file(name: str) -> Path:
    try:
        spec = importlib.util.find_spec(name)
    except Exception as error:
        raise UserError(f"{name} cannot be imported: {error!r}") from None
    if spec is None or not (spec.origin or "").endswith(".py"):
        raise UserError(f"there is no Python module {name}. For a file, write {name}.py before the colon.")
    return Path(str(spec.origin))


def with_imports(path: Path) -> list[Path]:
    """The file, and those beside it that it imports, directly or not."""
    files = [path]
    for file in files:
        for name in imported_names(file):
            neighbour = path.with_name(f"{name}.py")
            if neighbour not in files and neighbour.is_file():
                files.append(neighbour)
    return files


def parse(path: Path) -> ast.Module:
    try:
        return ast.parse(read_text(path, MAX_BYTES))
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from None


def imported_names(path: Path) -> Iterator[str]:
    for node in ast.walk(parse(path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


def line_defining(name: str, path: Path) -> str:
    with suppress(UserError):
        for node in parse(path).body:
            if getattr(node, "name", None) == name:
                return f", line {node.lineno}"
    return ""


def blame(error: BaseException) -> str | None:
    """The error with the last line of the user's code that it passed through, if it passed through any."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in _files:
            return f"{frame.filename}, line {frame.lineno}: {type(error).__name__}: {error}"
    return None
