"""The games in a folder laid out as the toolkit does it: `<id>/<version>/{<id>.py, metadata.json}`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from pydantic import BaseModel, ValidationError

from vista_cli.data import Json
from vista_cli.environments.arc.other_files import digests_of_other_files, load_request
from vista_cli.environments.arc.public import CONTENT, PUBLIC
from vista_cli.environments.base import Catalog, Task, select
from vista_cli.errors import UserError, explain
from vista_cli.files import digest


class Metadata(BaseModel):
    game_id: str
    baseline_actions: list[int] | None = None


@dataclass(frozen=True)
class Download:
    folder: Path
    game: str
    version: str
    baselines: list[int]

    @property
    def name(self) -> str:
        """How `games` names this very version."""
        return f"{self.game}-{self.version}".lower()


def read_catalog(assets: Path, games: Sequence[str] | None) -> Catalog:
    asked = {name.lower() for name in games or ()}
    found: dict[str, list[Download]] = {}
    for path in sorted(assets.rglob("metadata.json")):
        try:
            metadata = Metadata.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except ValidationError as error:
            if games is None or any(name.partition("-")[0] in path.relative_to(assets).parts for name in asked):
                raise UserError(f"{path}: {explain(error)}") from None
            continue
        game, _, version = metadata.game_id.partition("-")
        found.setdefault(game.lower(), []).append(Download(path.parent, game, version, metadata.baseline_actions or []))
    chosen = select({game: [download.name for download in found[game]] for game in sorted(found)}, games)
    downloads = [pick_version(found[game], asked) for game in chosen]
    refuse_unnamed_versions(downloads, asked)
    tasks = with_other_files(assets, [make_task(assets, download) for download in downloads])
    return Catalog(tasks, len(PUBLIC) if all(game in PUBLIC for game in chosen) else len(found))


def pick_version(downloads: list[Download], asked: set[str]) -> Download:
    """Versions differ in levels and baselines, so "the newest" would change a score without a word."""
    for one, other in combinations(downloads, 2):
        if one.name == other.name:
            raise UserError(f"assets: {one.folder} and {other.folder} have the same game_id. Move one of them out.")
    named = [download for download in downloads if download.name in asked]
    pinned = [download for download in downloads if pinned_baselines(download.name)]
    choices = named or pinned or downloads
    if len(choices) > 1:
        raise UserError(f"games: name one version of {choices[0].game}: {', '.join(each.name for each in choices)}.")
    return choices[0]


def refuse_unnamed_versions(downloads: list[Download], asked: set[str]) -> None:
    others = [each for each in downloads if each.game.lower() in PUBLIC and not pinned_baselines(each.name)]
    unnamed = [each for each in others if each.name not in asked]
    if unnamed:
        pinned = ", ".join(f"{each.game}-{PUBLIC[each.game.lower()][0]}" for each in unnamed)
        raise UserError(
            f"games: the folder lacks the pinned {pinned}. Without `assets`, the pinned versions are downloaded. "
            f"To play what it has, for a score that is not comparable, name {', '.join(each.name for each in unnamed)} "
            "in `games`."
        )


def make_task(assets: Path, download: Download) -> Task:
    source = b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in sorted(download.folder.glob("*.py")))

    def version(baselines: list[int]) -> str:
        return f"{download.version}+{digest(source + repr(baselines).encode())[:8]}"

    baselines = pinned_baselines(download.name) or download.baselines
    info: Json = {"baseline_actions": baselines, "folder": download.folder.relative_to(assets).as_posix()}
    former: tuple[str, ...] = ()
    if baselines != download.baselines:
        info["folder_baseline_actions"] = download.baselines
        former = (version(download.baselines),)
    return Task(id=download.game, game=download.game, version=version(baselines), info=info, former_versions=former)


def with_other_files(assets: Path, tasks: list[Task]) -> list[Task]:
    """A game that uses other files gets a version that covers them."""
    unpinned = [task for task in tasks if task.version.partition("+")[2] != CONTENT.get(task.id.lower())]
    requests = {task.id: load_request(assets, task.info, seed=0) for task in unpinned}
    requests = {game: request for game, request in requests.items() if request["root"]}
    digests = dict(zip(requests, digests_of_other_files(list(requests.values())), strict=True))
    covered = []
    for task in tasks:
        if task.id in digests:
            name, _, content = task.version.partition("+")
            version = f"{name}+{digest((content + digests[task.id]).encode())[:8]}"
            task = replace(task, version=version, former_versions=(*task.former_versions, task.version))
        covered.append(task)
    return covered


def pinned_baselines(game_id: str) -> list[int] | None:
    """None unless this is the pinned version of a public game."""
    game, _, version = game_id.lower().partition("-")
    if game in PUBLIC and version == PUBLIC[game][0]:
        return list(PUBLIC[game][1])
    return None


def official_id(task: Task) -> str:
    """The id that the toolkit and the official server know the game by."""
    version = task.version.partition("+")[0]
    return f"{task.id}-{version}" if version else task.id
