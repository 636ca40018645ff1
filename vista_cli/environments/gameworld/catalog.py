"""The tasks in a folder laid out as upstream's two repositories are. Ids come from the paths."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import yaml
from pydantic import ValidationError

from vista_cli.environments.base import Catalog, Task, select
from vista_cli.environments.browser.benchmark import folder_version
from vista_cli.environments.gameworld.protocols import PAPER, Protocol, told_by
from vista_cli.environments.gameworld.public import GENRES, NOTICE_FILE, TITLES, genre_of
from vista_cli.environments.gameworld.specs import GameSpec, Spec, TaskSpec
from vista_cli.errors import UserError, explain
from vista_cli.files import digest, read_input

MAX_BYTES = 1 << 20


def read_spec[S: Spec](path: Path, kind: type[S]) -> S:
    try:
        return kind.model_validate(yaml.safe_load(read_input(path, MAX_BYTES)))
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error)}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{path}: not YAML: {' '.join(str(error).split())[:300]}") from None


def by_name(folder: Path, pattern: str) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.glob(pattern)):
        if not path.name.startswith((".", "_")):
            found.setdefault(path.stem, []).append(path)
    return found


def the_only(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise UserError(f"{paths[1]} and {paths[0]} have the same id.")
    return paths[0]


def upstream_holds(game_files: dict[str, list[Path]]) -> Iterator[float]:
    """Of all upstream's titles in the folder, so that the choice of games cannot change the protocol."""
    for path in (path for title in TITLES for path in game_files.get(title, ())):
        with suppress(UserError):
            for controls in (role.computer_use_controls for role in read_spec(path, GameSpec).game_roles):
                yield from (controls.hold_duration, *controls.key_durations.values())


def protocol_of(assets: Path, game_files: dict[str, list[Path]], chosen: Protocol | None) -> Protocol | None:
    told = told_by(upstream_holds(game_files))
    if told and chosen and told != chosen:
        raise UserError(f"options.protocol: the key holds in {assets} are those of `{told.name}`, not `{chosen.name}`.")
    return told or chosen or (PAPER if (assets / NOTICE_FILE).is_file() else None)


def read_catalog(assets: Path, wanted: Sequence[str] | None, chosen: Protocol | None = None) -> Catalog:
    """A fault in a file blocks only the runs that want its tasks."""
    game_files = by_name(assets / "catalog" / "games", "**/*.yaml")
    of_catalog = protocol_of(assets, game_files, chosen)
    task_files = by_name(assets / "catalog" / "tasks", "*/*.yaml")
    games_of = {name: [path.parent.name for path in paths] for name, paths in task_files.items()}
    versions: dict[str, str] = {}
    tasks = []
    for name in select(games_of, wanted):
        path = the_only(task_files[name])
        game = path.parent.name
        if game not in game_files:
            raise UserError(f"{path}: its game has no file {assets / 'catalog' / 'games' / game}.yaml.")
        game_file = the_only(game_files[game])
        if game not in versions:
            versions[game] = game_version(game_file, assets / "benchmark" / game)
        spec = read_spec(path, TaskSpec)
        files = {"game_file": game_file, "task_file": path}
        protocol = of_catalog or (None if spec.evaluator_config.objective else PAPER)  # the April schema is older
        name_of_protocol = protocol.name if protocol else None
        as_paper = digest((versions[game] + spec.model_dump_json(exclude_defaults=True)).encode())[:8]
        tasks.append(
            Task(
                id=name,
                game=game,
                version=as_paper if protocol is PAPER else digest(f"{as_paper} {name_of_protocol}".encode())[:8],
                actions=spec.max_steps or (protocol.steps if protocol else None),
                info={key: file.relative_to(assets).as_posix() for key, file in files.items()}
                | {"protocol": name_of_protocol},
                former_versions=() if protocol is PAPER or chosen else (as_paper,),
            )
        )
    games = set[str]().union(*games_of.values())
    left_out = sum(names[0] in versions for names in games_of.values()) - len(tasks)
    total = len(games)
    if all(genre_of(game) in GENRES for game in games):  # upstream's games, of which the folder may hold only some
        total = max(total, sum(map(len, GENRES.values())))
    return Catalog(tasks, total, left_out)


def game_version(path: Path, folder: Path) -> str:
    spec = read_spec(path, GameSpec)
    if not (page := folder / unquote(urlsplit(spec.url).path)).exists():
        raise UserError(f"{path}: the game's page {page} is missing.")
    return spec.model_dump_json(exclude_defaults=True) + folder_version(folder)
