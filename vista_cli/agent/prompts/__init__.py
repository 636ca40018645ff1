"""The system prompt: the benchmark's briefing, and then the method's text or the user's own."""

import traceback
from functools import cache, lru_cache
from pathlib import Path

from vista_cli.config.schema import AgentConfig
from vista_cli.environments.base import Role
from vista_cli.errors import UserError
from vista_cli.plan.own_parts import PromptFile, read_prompt

METHOD = Path(__file__).with_name("method.md.j2")
TEMPLATE_SUFFIXES = (".j2", ".jinja")  # any other file is plain text, whatever braces it holds


def system_prompt(role: Role, settings: AgentConfig, own: PromptFile | None) -> str:
    return f"{role.briefing}\n\n{method_text(own or stock_prompt(), settings)}".strip()


@cache
def stock_prompt() -> PromptFile:
    return read_prompt(METHOD)


@lru_cache(maxsize=256)
def method_text(file: PromptFile, settings: AgentConfig) -> str:
    if file.path.suffix not in TEMPLATE_SUFFIXES:
        return file.text.strip()
    import jinja2

    options = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    try:
        return options.from_string(file.text).render(agent=settings).replace("\\\n", "").strip()
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
        line = getattr(error, "lineno", None) or (lines[-1] if lines else 1)
        raise UserError(f"agent.prompt: {file.path}, line {line}: {error}") from None
