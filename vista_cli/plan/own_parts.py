"""The parts of the agent that a config takes from the user's own files."""

import uuid
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vista_cli.config.parts import is_reference
from vista_cli.config.schema import Config
from vista_cli.environments.registry import plug_in_module
from vista_cli.errors import UserError
from vista_cli.files import digest, read_text
from vista_cli.plan.user_code import UserCode, module_digests

MAX_PROMPT_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class PromptFile:
    path: Path
    text: str


@dataclass(frozen=True, kw_only=True)
class OwnParts:
    """Plain data, read once for a command."""

    prompt: PromptFile | None = None
    tools: tuple[UserCode, ...] = ()
    context: UserCode | None = None
    player: UserCode | None = None
    plug_in: dict[Path, str] = field(default_factory=dict)  # the digests of the benchmark's files, if it is one

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of each file, under its config key and its name."""
        found: dict[str, str] = {}
        if self.prompt:
            found[f"agent.prompt file {self.prompt.path.name}"] = digest(self.prompt.text.encode())
        for code in filter(None, (*self.tools, self.context, self.player)):
            for name, value in by_name(code.key, code.digests).items():
                if found.setdefault(name, value) != value:  # a file of the same name in another folder
                    found[f"{name} of {code.name}"] = value
        return found | by_name("benchmark", self.plug_in)


def by_name(key: str, digests: dict[Path, str]) -> dict[str, str]:
    """Each file goes by its path from the first one's folder, which stays the same when they are all moved."""
    named: dict[str, str] = {}
    for path, value in digests.items():
        folder = next(iter(digests)).parent
        shown = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
        name = f"{key} file {shown}"
        named[f"{name} ({len(named) + 1})" if name in named else name] = value
    return named


def read_own_parts(config: Config) -> OwnParts:
    """Loads the user's code, since only that shows all that it imports."""
    agent, arm = config.agent, uuid.uuid4().hex

    def own_code(key: str, value: str) -> UserCode | None:
        return UserCode.find(key, value, arm) if is_reference(value) else None

    return OwnParts(
        prompt=read_prompt(agent.prompt) if agent.prompt else None,
        tools=tuple(UserCode.find("agent.tools", tool, arm) for tool in agent.tools),
        context=own_code("agent.context", agent.context),
        player=own_code("model.provider", config.model.provider),
        plug_in=plug_in_digests(config.benchmark),
    )


def plug_in_digests(benchmark: str) -> dict[Path, str]:
    module = plug_in_module(benchmark)
    try:
        return module_digests(module) if module else {}
    except UserError as error:
        raise UserError(f"benchmark: {error}") from None


def read_prompt(path: Path) -> PromptFile:
    try:
        return PromptFile(path, read_text(path, MAX_PROMPT_BYTES))
    except UserError as error:
        raise UserError(f"agent.prompt: {error}") from None
