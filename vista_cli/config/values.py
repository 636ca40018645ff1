"""The kinds of value that a config's keys take, as people write them."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
)

from vista_cli.config.parts import is_reference
from vista_cli.errors import suggest

RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|run\.json|scores\.json|config\.yaml|events\.jsonl", re.I)
SWITCH = {"true": "on", "yes": "on", "false": "off", "no": "off"}


def folder_name(name: str) -> str:
    """A name that is one folder, on every system."""
    bad = re.search(r'[<>:"/\\|?*]|^[._ ]|[. ]$', name) or not name.isprintable() or RESERVED.fullmatch(name)
    if bad or not 0 < len(name.encode()) <= 120:
        raise ValueError(
            "a name becomes one folder, so it has 1 to 120 bytes, does not start with . or _, is not reserved "
            'and holds none of <>:"/\\|?*'
        )
    return name


def word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def switch_word(value: Any) -> Any:
    text = str(value).strip().lower()
    return SWITCH.get(text, text)


def off_is_none(value: Any) -> Any:
    return None if switch_word(value) in ("off", "none", "unlimited") else value


def own_part(value: str) -> str:
    if not is_reference(value):
        raise ValueError("write it as FILE.py:NAME or module:NAME")
    return value


def built_in_or_own(names: Collection[str]) -> PlainValidator:
    def check(value: Any) -> str:
        if word(value) in list(names):
            return str(word(value))
        if not isinstance(value, str):
            raise ValueError("should be one name")
        if ":" in value or value.endswith(".py"):
            return own_part(value.strip())
        raise ValueError(f"unknown value. {suggest(value, names)}")

    # For editors, which then offer the names.
    written: Any = Literal[tuple(names)] | Annotated[str, Field(pattern=":")]
    return PlainValidator(check, json_schema_input_type=written)


Name = Annotated[str, AfterValidator(folder_name)]
Word = BeforeValidator(word)
Switch = BeforeValidator(switch_word)
Liftable = BeforeValidator(off_is_none)
Dollars = Annotated[float, Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)
