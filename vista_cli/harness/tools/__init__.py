"""The tools beside `play`. Each is a plain function, as a user's own is."""

from collections.abc import Callable, Sequence
from typing import Any

from vista_cli.config.schema import AgentConfig
from vista_cli.harness.arguments import PLAY
from vista_cli.harness.tools.base import Tool, built_in_tool
from vista_cli.harness.tools.own import own_tool
from vista_cli.plan.user_code import UserCode

# As `file:function`, in the order that they are offered, each with the settings under which it is.
BUILT_IN: dict[str, Callable[[AgentConfig], Any]] = {
    "inspect:inspect": lambda agent: agent.frames != "off",
    "read_pixels:read_pixels": lambda agent: agent.read_pixels,
    "search:diff": lambda agent: agent.search and agent.diff,
    "search:track": lambda agent: agent.search and agent.track,
    "search:find": lambda agent: agent.search and agent.find,
    "search:sheet": lambda agent: agent.search,
    "history:history": lambda agent: agent.history,
    "notes:read_guide": lambda agent: agent.notes and agent.note_tools,
    "notes:write_guide": lambda agent: agent.notes and agent.note_tools,
    "notes:read_working": lambda agent: agent.notes and agent.note_tools,
    "notes:write_working": lambda agent: agent.notes and agent.note_tools,
    "notes:save_checkpoint": lambda agent: agent.notes,
}
RESERVED = (PLAY, "observe")


def offered_tools(settings: AgentConfig, own: Sequence[UserCode], seconds: float) -> dict[str, Tool]:
    """`seconds` is how long a call to one of the user's own may take."""
    reach = "any stored frame" if settings.frames == "on" else "the latest frame"
    built_in = [built_in_tool(f"{__name__}.{path}", reach) for path, offered in BUILT_IN.items() if offered(settings)]
    tools = {tool.name: tool for tool in built_in}
    for code in own:
        if code.name in tools or code.name in RESERVED:
            raise code.fault(f"the agent already has a tool named {code.name}. Rename yours, or switch that one off.")
        tools[code.name] = own_tool(code, seconds)
    return tools
