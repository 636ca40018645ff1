"""What a tool is, and how a plain function becomes one."""

import inspect
import pkgutil
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, get_type_hints

from pydantic import Field, create_model
from pydantic.fields import FieldInfo

from vista_cli.data import Json
from vista_cli.environments.base import Arguments
from vista_cli.environments.frame import Frame
from vista_cli.harness.frames import Workbench
from vista_cli.results.events import Part

type ToolOutput = str | Frame | Sequence[Part | Frame]


@dataclass(frozen=True, slots=True)
class Tool:
    """Something that the player may call, and that does not change the game."""

    name: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Workbench, Json], Awaitable[ToolOutput]]  # given the arguments by the function's own names


class Unfit(Exception):
    """A function cannot be a tool. The message says why."""


def description_of(function: Callable[..., Any]) -> str:
    """The docstring, without the line breaks that only keep its source narrow."""
    paragraphs = (inspect.getdoc(function) or "").split("\n\n")
    joined = [text if "\n " in text or "\n-" in text else text.replace("\n", " ") for text in paragraphs]
    if not any(joined):
        raise Unfit("it needs a docstring, which is what the model is told about it.")
    return "\n\n".join(joined)


@cache
def arguments_of(function: Callable[..., Any]) -> type[Arguments]:
    """From the parameters after the first. Fields go by number, as a model reserves names such as `json` and `copy`."""
    parameters = list(inspect.signature(function).parameters.values())
    if not parameters or parameters[0].kind > inspect.Parameter.POSITIONAL_OR_KEYWORD:
        raise Unfit("its first parameter must receive the episode's frames.")
    hints = get_type_hints(function, include_extras=True)
    if hints.get(parameters[0].name) in (str, int, float, bool):
        raise Unfit(f"its first parameter receives the episode's frames, so {parameters[0].name} must come after it.")
    fields: dict[str, Any] = {}
    for number, parameter in enumerate(parameters[1:]):
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise Unfit(f"the model can give only named arguments, and not {parameter}.")
        if parameter.name not in hints:
            raise Unfit(f"{parameter.name} needs a type, such as `{parameter.name}: int`.")
        if isinstance(parameter.default, FieldInfo):
            raise Unfit(f"write the Field of {parameter.name} in its type, as Annotated[int, Field(...)].")
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[f"argument_{number}"] = (hints[parameter.name], Field(default, alias=parameter.name))
    return create_model("Call", __base__=Arguments, **fields)


def by_parameter(arguments: Arguments) -> Json:
    return {str(field.alias): getattr(arguments, name) for name, field in type(arguments).model_fields.items()}


@cache
def built_in_tool(path: str, reach: str) -> Tool:
    """`reach` fills the docstring's `{reach}`: which frames the settings let it see."""
    function = pkgutil.resolve_name(path)

    async def run(bench: Workbench, arguments: Json) -> ToolOutput:
        answer: ToolOutput = function(bench, **arguments)
        return answer

    return Tool(function.__name__, description_of(function).replace("{reach}", reach), arguments_of(function), run)
