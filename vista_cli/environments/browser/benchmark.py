"""What the benchmarks of browser games share."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from vista_cli.environments.base import Benchmark, Options

if TYPE_CHECKING:
    from vista_cli.environments.shared import Shared

CODE = (".html", ".js", ".mjs", ".css", ".json")
SAMPLE_BYTES = 1 << 16
WHOLE_BYTES = 1 << 19


class BrowserBenchmark(Benchmark):
    """A benchmark whose games are web pages in an `assets` folder."""

    clocked = True
    needs_assets = True

    async def prepare(self, options: Options, shared: "Shared") -> dict[str, str]:
        from vista_cli.environments.browser.chromium import shared_chromium

        browser = await (await shared_chromium(shared, options.browser)).browser()
        return {"chromium": browser.version}


def folder_version(folder: Path) -> str:
    """Changes with a game's files, without reading hundreds of megabytes.

    Code is read whole up to a size, and a larger bundle by its ends. Other files count by name and size.
    """
    total = hashlib.sha256()
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    for name in names:
        if "/." in f"/{name}":  # hidden, or in a hidden folder
            continue
        path = folder / name
        size = path.stat().st_size
        if path.suffix not in CODE:
            content = b"%d" % size
        elif size <= WHOLE_BYTES:
            content = path.read_bytes().replace(b"\r\n", b"\n")
        else:
            with path.open("rb") as file:
                content = b"%d" % size + file.read(SAMPLE_BYTES)
                file.seek(size - SAMPLE_BYTES)
                content += file.read()
        total.update(name.encode(errors="replace") + hashlib.sha256(content).digest())
    return total.hexdigest()[:8]
