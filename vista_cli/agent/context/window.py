"""The benchmarks' own strategy: old rounds are dropped."""

from vista_cli.agent.context.base import Chat, ContextStrategy
from vista_cli.agent.context.handoff import between_levels
from vista_cli.agent.room import RESERVE
from vista_cli.agent.sizes import size_of_turns
from vista_cli.config.schema import AgentConfig


class Window(ContextStrategy):
    """A full context loses its older half. With `agent.window_rounds`, it slides after every action too."""

    overflow_reason = "window"

    async def before_call(self, chat: Chat) -> None:
        keep, most = chat.rounds, chat.settings.window_rounds
        ending = chat.full or between_levels(chat)
        if ending:
            keep = rounds_that_fit(chat, keep // 2)
        if most is not None and chat.moved:
            keep = min(keep, most)
        if ending or keep < chat.rounds:
            chat.restart(keep=keep, reason="window")

    def keeps_room(self, settings: AgentConfig) -> bool:
        return False


def rounds_that_fit(chat: Chat, rounds: int) -> int:
    """Halved until they do, since one round can be larger than the rest together."""
    ours_to_the_servers = size_of_turns(chat.turns).tokens / chat.tokens
    room = chat.token_limit * (1 - RESERVE) * ours_to_the_servers
    while rounds and size_of_turns(chat.turns[-2 * rounds - 1 :]).tokens > room:
        rounds //= 2
    return rounds
