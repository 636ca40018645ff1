"""The games in a folder laid out as the toolkit does it: `<id>/<version>/{<id>.py, metadata.json}`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from vista_cli.environments.arc.public import PUBLIC
from vista_cli.environments.base import Catalog, Task, select
from vista_cli.errors import UserError, explain
from vista_cli.files import digest


class Metadata(BaseModel):
    game_id: str
    baseline_actions: list[int] | None = None


@dataclass(frozen=True)
class Download:
    folder: Path
    version: str
    baselines: list[int]


def read_catalog(assets: Path, games: Sequence[str] | None) -> Catalog:
    found: dict[str, dict[str, Download]] = {}
    asked = {name.lower() for name in games or ()}
    for path in sorted(assets.rglob("metadata.json")):
        try:
            metadata = Metadata.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except ValidationError as error:
            if games is None or any(name.partition("-")[0] in path.relative_to(assets).parts for name in asked):
                raise UserError(f"{path}: {explain(error)}") from None
            continue
        game, _, version = metadata.game_id.partition("-")
        found.setdefault(game, {})[version] = Download(path.parent, version, metadata.baseline_actions or [])
    chosen = select({game: [f"{game}-{version}" for version in found[game]] for game in sorted(found)}, games)
    tasks = [make_task(assets, game, pick_version(game, found[game], asked)) for game in chosen]
    return Catalog(tasks, len(PUBLIC) if all(game in PUBLIC for game in chosen) else len(found))


def pick_version(game: str, downloads: dict[str, Download], asked: set[str]) -> Download:
    """Versions differ in levels and baselines, so "the newest" would change a score without a word."""
    named = [version for version in downloads if f"{game}-{version}".lower() in asked]
    pinned = [version for version in downloads if game in PUBLIC and version == PUBLIC[game][0]]
    versions = named or pinned or list(downloads)
    if len(versions) > 1:
        raise UserError(f"games: name one version of {game}: {', '.join(f'{game}-{v}' for v in versions)}.")
    return downloads[versions[0]]


def make_task(assets: Path, game: str, download: Download) -> Task:
    source = b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in sorted(download.folder.glob("*.py")))
    content = digest(source + repr(download.baselines).encode())[:8]
    info = {"baseline_actions": download.baselines, "folder": download.folder.relative_to(assets).as_posix()}
    return Task(id=game, game=game, version=f"{download.version}+{content}", info=info)


def official_id(task: Task) -> str:
    """The id that the toolkit and the official server know the game by."""
    version = task.version.partition("+")[0]
    return f"{task.id}-{version}" if version else task.id
