"""A context strategy: the model sums up a full context, and the next one opens on that."""

from vista_cli import api


class Summarise(api.ContextStrategy):
    async def before_call(self, chat: api.Chat) -> None:
        if chat.full:
            summary = await chat.ask("Sum up all that you have learned about this game, and where you stand.")
            chat.restart(f"Your summary of the game so far:\n{summary}")
