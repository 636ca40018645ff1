"""Context strategies: their contract, the paper's hand-off, and the benchmarks' own window."""

import pkgutil
from abc import ABC, abstractmethod
from typing import ClassVar

from vista_cli.agent.chat import Chat
from vista_cli.agent.context_size import RESERVE, size_of_turns
from vista_cli.config.parts import CONTEXTS
from vista_cli.config.schema import AgentConfig
from vista_cli.plan.episodes import EpisodeSpec
from vista_cli.results.events import ContextReason


class ContextStrategy(ABC):
    """Decides when a context ends, and what the next one opens with.

    One is made for each episode, and again when it is continued, so it should decide from the chat alone. If it
    leaves a context past a limit, the loop starts a fresh one.
    """

    overflow_reason: ClassVar[ContextReason] = "forced"  # the reason that is logged for such a context

    @abstractmethod
    async def before_call(self, chat: Chat) -> None:
        """Called before each model call of the game."""

    def keeps_room(self, settings: AgentConfig) -> bool:
        """Whether to leave out a tool's answer that would leave no room to ask the model anything."""
        return True


class Handoff(ContextStrategy):
    """The conversation only grows, which keeps the prompt cache, until it is handed off whole."""

    async def before_call(self, chat: Chat) -> None:
        if chat.full or between_levels(chat):
            saved = await chat.ask_for_checkpoint()
            chat.restart(reason="checkpoint" if saved else "forced")

    def keeps_room(self, settings: AgentConfig) -> bool:
        return settings.notes


def between_levels(chat: Chat) -> bool:
    """`agent.level_handoff` ends a large context when a level ends, since little in it is still needed then."""
    share = chat.settings.level_handoff
    return share is not None and chat.level_completed and not chat.fresh and chat.tokens >= share * chat.token_limit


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
    """The number is halved until those rounds fit, since one round can be larger than all the rest together."""
    estimated_per_counted_token = size_of_turns(chat.turns).tokens / chat.tokens
    room = chat.token_limit * (1 - RESERVE) * estimated_per_counted_token
    while rounds and size_of_turns(chat.turns[-2 * rounds - 1 :]).tokens > room:
        rounds //= 2
    return rounds


def make_strategy(spec: EpisodeSpec) -> ContextStrategy:
    if spec.own.context:
        kind = spec.own.context.load_class(ContextStrategy, coroutine="before_call")
    else:
        kind = pkgutil.resolve_name(CONTEXTS[spec.config.agent.context])
    strategy: ContextStrategy = kind()
    return strategy
