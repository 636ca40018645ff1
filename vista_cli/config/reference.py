"""The config's JSON Schema, as an editor needs it."""

from vista_cli.config.limits import Limits
from vista_cli.config.schema import ARM_KEYS, AgentConfig, Config
from vista_cli.config.values import Liftable
from vista_cli.data import Json

LIFTABLE = [name for name, key in (AgentConfig.model_fields | Limits.model_fields).items() if Liftable in key.metadata]


def json_schema() -> Json:
    schema = Config.model_json_schema()
    for section in (schema, *schema["$defs"].values()):
        for name, key in section["properties"].items():
            section["properties"][name] = as_written(name, key)
    arm = {key: schema["properties"][key] for key in ARM_KEYS}
    schema["properties"]["arms"]["additionalProperties"] = {
        "type": ["object", "null"],
        "properties": arm,
        "additionalProperties": False,
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


def as_written(name: str, key: Json) -> Json:
    """Editors read YAML 1.2, where `on` is a word, and other tools 1.1, where it is true. We take both."""
    notes = {word: key.pop(word) for word in ("description", "default") if word in key}
    key.pop("title", None)
    if "$ref" in key:
        notes.pop("default", None)
    others: list[Json] = []
    if key.get("type") == "boolean":
        others = [{"enum": ["on", "off"]}]
    elif "off" in key.get("enum", ()):
        others = [{"type": "boolean"}]
    elif name in LIFTABLE:
        others = [{"enum": ["off", False]}]
    elif name == "headers":
        key["additionalProperties"] = {"type": ["string", "integer", "null"]}
    elif name == "games":
        key = {"type": ["array", "string", "integer", "null"], "items": {"type": ["string", "integer"]}}
    return ({"anyOf": [key, *others]} if others else key) | notes
