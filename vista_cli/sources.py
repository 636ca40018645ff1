"""Which Python files are the user's own, and which of those a file imports. Nothing here runs any of them."""

import ast
import importlib.util
import re
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from vista_cli.errors import UserError
from vista_cli.files import digest, read_text

MAX_BYTES = 4 << 20
OUR_PACKAGE = Path(__file__).parent
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
RUNS_FILES = re.compile(r"run_path|spec_from_file_location|SourceFileLoader|\bexec\(|subprocess")

_collectors: list[list[Path]] = []


def is_library(path: Path) -> bool:
    """Whether the file came with Python, with vista or from an installer."""
    installed = "site-packages" in path.parts or "dist-packages" in path.parts
    return installed or path.is_relative_to(STANDARD_LIBRARY) or path.is_relative_to(OUR_PACKAGE)


def read_source(path: Path) -> str:
    return read_text(path, MAX_BYTES)


def source_digest(path: Path) -> str:
    return digest(read_source(path).encode())


def parse(path: Path) -> ast.Module:
    try:
        return ast.parse(read_source(path))
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from None


def find_in(folders: Sequence[str], name: str) -> ModuleSpec | None:
    """The top-level module of that name in the user's folders, unless Python's own or an installed one comes first."""
    if name in sys.stdlib_module_names or name == OUR_PACKAGE.name:
        return None
    spec = PathFinder.find_spec(name, folders)
    if spec and spec.origin is None and (other := find_anywhere(name)) and other.origin:
        return None  # a plain folder that only shares a package's name
    return spec


def find_anywhere(name: str) -> ModuleSpec | None:
    try:
        return importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None


def with_imports(files: Iterable[Path], folders: Sequence[str] = (), packages: Collection[str] = ()) -> list[Path]:
    """The files, and all of the user's that they import, directly or not, at the top or inside a function.

    Modules are looked for in `folders`, and then where Python would. `packages` are the user's even if installed.
    """
    found = list(dict.fromkeys(files))
    seen = set(found)
    for file in found:
        for path in imported_by(file, folders, packages):
            if path not in seen:
                seen.add(path)
                found.append(path)
    return found


@contextmanager
def files_run() -> Iterator[list[Path]]:
    """Collects the user's files that Python runs meanwhile, however their names were arrived at."""
    listen_for_files()
    files: list[Path] = []
    _collectors.append(files)
    try:
        yield files
    finally:
        _collectors.pop()


@cache
def listen_for_files() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if _collectors and event == "exec" and (name := getattr(arguments[0], "co_filename", "")).endswith(".py"):
            path = Path(name).absolute()
            if not is_library(path) and path.is_file():
                _collectors[-1].append(path)

    sys.addaudithook(note)


def imported_by(file: Path, folders: Sequence[str], packages: Collection[str]) -> Iterator[Path]:
    runs_files = RUNS_FILES.search(read_source(file))
    for node in ast.walk(parse(file)):
        match node:
            case ast.Import():
                for alias in node.names:
                    yield from own_files_of(alias.name, folders, packages)
            case ast.ImportFrom(level=0):
                for alias in node.names:
                    yield from own_files_of(f"{node.module}.{alias.name}", folders, packages)
            case ast.ImportFrom() if node.level <= len(file.parents):
                package = str(file.parents[node.level - 1])
                for alias in node.names:
                    yield from files_below([package], [*filter(None, (node.module or "").split(".")), alias.name])
            case ast.Call(args=[ast.Constant(value=str(name)), *_]) if imports_by_name(node):
                yield from own_files_of(name, folders, packages)
            case ast.Constant(value=str(text)) if text.endswith(".py") and len(text) < 200 and text.isprintable():
                if runs_files and (file.parent / text).is_file():
                    yield file.parent / text


def imports_by_name(call: ast.Call) -> bool:
    return ast.unparse(call.func).rpartition(".")[2] in ("import_module", "__import__")


def own_files_of(module: str, folders: Sequence[str], packages: Collection[str]) -> Iterator[Path]:
    """The files that importing a dotted name runs, if they are the user's."""
    top, *rest = module.split(".")
    if not top or top in sys.stdlib_module_names:
        return
    beside = find_in(folders, top)
    spec = beside or find_anywhere(top)
    if spec is None:
        return
    below = list(spec.submodule_search_locations or ())
    for path in (*file_of(spec), *files_below(below, rest)):
        if beside or top in packages or not is_library(path):
            yield path


def files_below(folders: list[str], names: Sequence[str]) -> Iterator[Path]:
    for name in names:
        spec = PathFinder.find_spec(name, folders)
        if spec is None:  # not a module, but something that one defines
            return
        folders = list(spec.submodule_search_locations or ())
        yield from file_of(spec)


def file_of(spec: ModuleSpec) -> list[Path]:
    return [Path(spec.origin)] if spec.origin and spec.origin.endswith(".py") else []
