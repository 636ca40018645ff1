"""The parts of the agent that a config takes from the user's own files."""

from dataclasses import dataclass
from pathlib import Path

from vista_cli.config.parts import is_reference
from vista_cli.config.schema import Config
from vista_cli.config.user_code import UserCode
from vista_cli.errors import UserError
from vista_cli.files import digest, read_text

MAX_PROMPT_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class PromptFile:
    path: Path
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class OwnParts:
    """Plain data, read once for a command."""

    prompt: PromptFile | None = None
    tools: tuple[UserCode, ...] = ()
    context: UserCode | None = None
    player: UserCode | None = None

    def digests(self) -> dict[str, str]:
        """Of each file, under its config key and its name."""
        found: dict[str, str] = {}
        if self.prompt:
            found[f"agent.prompt file {self.prompt.path.name}"] = digest(self.prompt.text.encode())
        for code in filter(None, (*self.tools, self.context, self.player)):
            for path, value in code.digests.items():
                name = f"{code.key} file {path.name}"
                if found.setdefault(name, value) != value:  # a file of the same name in another folder
                    found[f"{name} of {code.name}"] = value
        return found


def read_own_parts(config: Config) -> OwnParts:
    agent = config.agent
    return OwnParts(
        prompt=read_prompt(agent.prompt) if agent.prompt else None,
        tools=tuple(UserCode.find("agent.tools", tool) for tool in agent.tools),
        context=own_code("agent.context", agent.context),
        player=own_code("model.provider", config.model.provider),
    )


def own_code(key: str, value: str) -> UserCode | None:
    return UserCode.find(key, value) if is_reference(value) else None


def read_prompt(path: Path) -> PromptFile:
    try:
        return PromptFile(path, read_text(path, MAX_PROMPT_BYTES))
    except UserError as error:
        raise UserError(f"agent.prompt: {error}") from None
