"""A config file and its `--set` overrides, resolved into one config for each arm."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from vista_cli.config.document import BLANK, MAX_BYTES, parse_yaml
from vista_cli.config.layers import arm_of, overridden
from vista_cli.config.presets import find_config, preset_keys, settle
from vista_cli.config.schema import ARM_KEYS, Config
from vista_cli.data import Json, flatten, merge
from vista_cli.environments.registry import get_benchmark
from vista_cli.errors import UserError, suggest
from vista_cli.files import read_input

DEMO: Json = {"name": "demo"}
PATHS = ("assets", "traces", "guides", "prompt", "from")
EARLIER_RUNS = ("guides", "from")
OWN_CODE = ("tools", "context", "provider")
MAX_ARMS = 100

type Arms = dict[str | None, Config]


def load_config(source: Path | Mapping[str, Any] | None, overrides: Sequence[str] = ()) -> Arms:
    """The resolved config of each arm, or of the run alone under the key None."""
    path = find_config(source) if isinstance(source, Path) else None
    data = read_file(path) if path else DEMO | tidy(as_written(source), Config, Path.cwd())
    changes: Json = {}
    for override in overrides:
        try:
            changes = merge(changes, tidy(parse_override(override), Config, Path.cwd(), nulls=True))
        except UserError as error:
            raise UserError(f"--set: {error}") from None
    try:
        return resolve_arms(data, changes)
    except UserError as error:
        origins = ([str(path)] if path else []) + (["--set"] if overrides else [])
        raise UserError(f"{' with '.join(origins) or 'the config'}: {error}") from None


def read_file(path: Path) -> Json:
    source = read_input(path, MAX_BYTES)
    try:
        return {"name": path.stem} | tidy(parse_yaml(source), Config, path.parent)
    except UserError as error:
        if "\N{NO-BREAK SPACE}".encode() in source:
            hint = "The file has no-break spaces, which YAML does not take for spaces."
            raise UserError(f"{path}: {error} ({hint})") from None
        raise UserError(f"{path}: {error}") from None


def as_written(value: Any) -> Any:
    """A config given in Python, as a file would hold it."""
    if isinstance(value, Mapping):
        return {str(key): as_written(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [as_written(item) for item in value]
    if callable(value):
        raise UserError(f"Put {value!r} in a file and name it as FILE.py:NAME, so that the run can record its hash.")
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def parse_override(override: str) -> Any:
    key, equals, text = override.partition("=")
    if not equals:
        raise UserError("write it as key=value, such as agent.frames=off")
    keys = key.strip().split(".")
    # A path may hold anything that YAML would trip on, such as ": " or " #".
    literal = keys[-1] in (*PATHS, "browser", "name") and text not in ("", "null") and text[0] not in "\"'"
    value = text if literal else parse_yaml(text, free_form="extra_body" in keys)
    if value is BLANK:
        raise UserError(f"{key} has no value")
    for name in reversed(keys):
        value = {name: value}
    return value


def tidy(data: Any, model: type[BaseModel], folder: Path, prefix: str = "", nulls: bool = False) -> Json:
    """Check the keys against `model`, drop the blank ones, and anchor paths in `folder`.

    In a file, null for a key that cannot be null leaves its default. An override must not be dropped like that.
    """
    if data is BLANK or data is None:
        return {}
    if not isinstance(data, dict):
        raise UserError(f"{prefix.rstrip('.') or 'the config'}: expected keys, each with a colon and a value")
    clean: Json = {}
    fields = fields_of(model)
    for key, value in data.items():
        if key not in fields:
            raise UserError(f"{prefix}{key[:60]}: unknown key. {key_hint(key, model)}")
        annotation = fields[key].annotation
        nullable = type(None) in get_args(annotation)
        if value is BLANK or (value is None and not nullable and not nulls):
            continue
        if key == "arms" and value is not None:
            value = tidy_arms(value, folder)
        elif key == "price" and isinstance(value, str):
            pass  # a word in place of the section
        elif (section := section_of(annotation)) and value is not None:
            value = tidy(value, section, folder, f"{prefix}{key}.", nulls)
        elif isinstance(value, str) and key in EARLIER_RUNS:
            value = earlier_run(value, folder)
        elif isinstance(value, str) and (key in PATHS or (key == "browser" and re.search(r"[/\\]", value))):
            value = os.path.abspath(folder / os.path.expanduser(value))
        elif key == "tools" and value is not None:
            value = [anchored(tool, folder) for tool in (value if isinstance(value, list) else [value])]
        elif key in OWN_CODE:
            value = anchored(value, folder)
        clean[key] = value
    return clean


def earlier_run(written: str, folder: Path) -> str:
    """The whole path, if it is one. Anything else stays relative, and is looked for under `--out`."""
    path = folder / os.path.expanduser(written)
    is_path = path.is_dir() or written.startswith((".", "~"))
    return os.path.abspath(path) if is_path else written


def anchored(reference: Any, folder: Path) -> Any:
    """`FILE.py:NAME` with the file's whole path. Anything else is left for the schema."""
    source, _, name = str(reference).strip().rpartition(":")
    if not source.endswith(".py"):
        return reference
    return f"{os.path.abspath(folder / os.path.expanduser(source))}:{name}"


def tidy_arms(arms: Any, folder: Path) -> Json:
    if not isinstance(arms, dict) or len(arms) > MAX_ARMS:
        raise UserError(f"arms: expected up to {MAX_ARMS} names, each with a colon and its overrides")
    clean = {name: tidy(arm, Config, folder, f"arms.{name}.") for name, arm in arms.items()}
    for name, arm in clean.items():
        shared = [key for key in arm if key not in ARM_KEYS]
        if "usd" in arm.get("limits", {}):
            shared.append("limits.usd")
        if shared:
            raise UserError(f"arms.{name}.{shared[0]}: all arms share this key, so set it outside `arms`.")
    return clean


def fields_of(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """By the keys that a file has."""
    return {field.alias or name: field for name, field in model.model_fields.items()}


def section_of(annotation: Any) -> type[BaseModel] | None:
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


def key_hint(key: str, model: type[BaseModel]) -> str:
    if "." in key:
        return "In a file, nest the keys rather than joining them with dots."
    for name, field in Config.model_fields.items():
        if (section := section_of(field.annotation)) and key in fields_of(section):
            return f"Did you mean {name}.{key}?"
    return suggest(key, fields_of(model))


def resolve_arms(file: Json, overrides: Json) -> Arms:
    given = merge(file, overrides).get("arms")
    if not given:
        return {None: resolve(overridden(file, overrides))}
    names = list(validate({"arms": given}).arms)
    if len({name.casefold() for name in names}) < len(given):
        raise UserError("arms: two names differ only in case or spacing, and would share a folder.")
    arms: Arms = {}
    for name, as_written in zip(names, given, strict=True):
        try:
            arms[name] = resolve(arm_of(file, overrides, as_written))
        except UserError as error:
            raise UserError(f"in arm {name}, {error}") from None
    return arms


def resolve(data: Json) -> Config:
    first = validate(data)
    model = data.get("model", {})
    given = [key for key, value in model.items() if value]
    if given and "provider" not in model:
        raise UserError(f"model.{given[0]} is set, but model.provider is not, so the keyless explorer would play.")
    benchmark = get_benchmark(first.benchmark)
    config = settle(validate(merge(preset_keys(first.agent.preset, benchmark), data)), benchmark)
    return config.choosing(flatten(data))


def validate(data: Json) -> Config:
    try:
        return Config.model_validate(data)
    except ValidationError as error:
        problem = error.errors(include_url=False)[0]
    key = ".".join(str(part)[:60] for part in problem["loc"] if part != "[key]")
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if problem["type"] == "literal_error":
        choices = re.findall(r"'(.*?)'", problem["ctx"]["expected"])
        message = f"unknown value. {suggest(str(problem['input']), choices)}"
    elif problem["type"] in ("int_parsing", "float_parsing"):
        message = "should be a plain number, such as 200000 or 200_000, with no comma or unit"
    raise UserError(f"{key}: {message}")
