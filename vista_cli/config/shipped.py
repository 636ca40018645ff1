"""The configs that come with the package, which `--config` takes by name."""

from pathlib import Path

from vista_cli.errors import UserError, suggest

PACKAGE = Path(__file__).parents[1]


def shipped_configs() -> dict[str, Path]:
    """A wheel holds them inside the package, and a checkout beside it."""
    folder = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else PACKAGE.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(given: Path) -> Path:
    """The user's own file if there is one, and else the shipped config of that name."""
    path = given.expanduser()
    if len(path.parts) > 1 or (path.exists() and not path.is_dir()):
        return path
    shipped, name = shipped_configs(), path.name.removesuffix(".yaml")
    if not path.suffix and (own := Path(f"{name}.yaml")).is_file():
        return own
    if name not in shipped:
        raise UserError(f"{path}: No such file, and no shipped config of that name. {suggest(name, shipped)}")
    return shipped[name]
