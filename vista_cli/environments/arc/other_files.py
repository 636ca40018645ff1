"""The modules and data that a game uses beside its own file. They are part of its version."""

import asyncio
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vista_cli.data import Json
from vista_cli.files import digest
from vista_cli.sources import find_anywhere, is_library

HOST = "vista_cli.environments.arc.host"
LOAD_SECONDS = 60
READS_FILES = re.compile(
    rb"__file__|sys\.path|import_module|\bopen\(|\.read_(text|bytes)\(|\.load(txt)?\(|getcwd|\.cwd\(|glob\("
    rb"""|\w\.(csv|tsv|txt|dat|ini|cfg|json|toml|ya?ml|xml|np[yz]|pkl|png|gif|bmp|db)["']"""
)
IMPORT = re.compile(rb"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., ]+))", re.MULTILINE)


def may_use_other_files(source: bytes) -> bool:
    """Read from its text, so that the many games that are one file need not be loaded to be listed."""
    if READS_FILES.search(source):
        return True
    lists = (package or names for package, names in IMPORT.findall(source))
    modules = {name.strip().split(" ")[0].partition(".")[0] for names in lists for name in names.decode().split(",")}
    return not all(map(is_installed, filter(None, modules)))


def is_installed(module: str) -> bool:
    if module in sys.stdlib_module_names:
        return True
    spec = find_anywhere(module)
    return spec is not None and spec.origin is not None and is_library(Path(spec.origin))


def load_request(assets: Path, info: Json, seed: int) -> Json:
    """The toolkit is run from the folder that holds `environment_files`, so that is where a game looks for files."""
    folder = (assets / info["folder"]).absolute()
    source = b"".join(path.read_bytes() for path in folder.glob("*.py"))
    root = str(assets.absolute().parent) if may_use_other_files(source) else None
    return {"folder": str(folder), "root": root, "seed": seed}


def digests_of_other_files(requests: Sequence[Json]) -> list[str]:
    """One for each game, found by loading it in a worker. A game that does not load says why when it is played."""
    from vista_cli.environments.workers.pool import Pool, PooledGame, Raised
    from vista_cli.environments.workers.worker import Crashed, TimedOut

    async def files_of(request: Json, pool: Pool) -> list[str]:
        game = PooledGame(pool, LOAD_SECONDS, quiet=True)
        try:
            return list((await game.ask(request | {"list_files": True})).data["files"])
        except (Raised, Crashed, TimedOut):
            return []
        finally:
            game.close()

    async def list_all() -> list[list[str]]:
        async with Pool(HOST) as pool:
            return [await files_of(request, pool) for request in requests]

    if not requests:
        return []
    with ThreadPoolExecutor(1) as thread:  # the caller's own thread may already run an event loop
        return [digest_of(files) for files in thread.submit(asyncio.run, list_all()).result()]


def digest_of(files: Sequence[str]) -> str:
    """Without the folders' names, so that the games can be moved."""
    paths = {each for file in files for each in numbered_like(Path(file))}
    contents = sorted(path.name + digest(path.read_bytes().replace(b"\r\n", b"\n")) for path in paths)
    return digest(" ".join(contents).encode())


def numbered_like(path: Path) -> list[Path]:
    """A game that opens with `level1.txt` reads `level2.txt` only later."""
    pattern = re.compile(r"\d+".join(map(re.escape, re.split(r"\d+", path.name))))
    return [each for each in path.parent.iterdir() if pattern.fullmatch(each.name) and each.is_file()]
