"""The paper's strategy: the model saves its notes, and a fresh context opens on them."""

from vista_cli.agent.context.base import Chat, ContextStrategy
from vista_cli.config.schema import AgentConfig


class Handoff(ContextStrategy):
    """The conversation only grows, which keeps the prompt cache, until it is handed off whole."""

    async def before_call(self, chat: Chat) -> None:
        if chat.full or between_levels(chat):
            saved = await chat.ask_for_checkpoint()
            chat.restart(reason="checkpoint" if saved else "forced")

    def keeps_room(self, settings: AgentConfig) -> bool:
        return settings.notes


def between_levels(chat: Chat) -> bool:
    """There is least to lose then, so `agent.level_handoff` ends a large context early."""
    share = chat.settings.level_handoff
    return share is not None and chat.level_completed and not chat.fresh and chat.tokens >= share * chat.token_limit
