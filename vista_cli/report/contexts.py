"""Each context of an episode, rebuilt from its log as the loop built it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from vista_cli.agent.context_size import ContextSize, Size
from vista_cli.agent.conversation import Conversation
from vista_cli.agent.phase import PhaseTracker
from vista_cli.data import Json
from vista_cli.models.base import ModelTurn, Turn
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.results.events import Branch, Context, Event, Reply, Result, Start
from vista_cli.results.log import read_events

NO_LIMIT = Size(math.inf, math.inf, math.inf)


@dataclass(frozen=True, slots=True, kw_only=True)
class PastContext:
    role: int
    system: str
    tools: list[Json]
    turns: list[Turn]  # to the last reply, since what came after that was never sent
    own: list[Turn]  # the replies that were made in it, and not carried into it or inherited from another run


def contexts_of(episode: EpisodeResult, reasoning: bool) -> Iterator[PastContext]:
    """In the order in which they ended. One with no reply of its own is left out."""
    events = read_events(episode.folder)
    if not isinstance(start := next(events, None), Start):
        return
    roles = range(len(start.instructions))
    conversations = [
        Conversation(role, PhaseTracker(role), ContextSize(Size(), NO_LIMIT, 1), reasoning) for role in roles
    ]
    own: list[list[Turn]] = [[] for _ in roles]

    def ended(role: int) -> Iterator[PastContext]:
        if own[role]:
            turns = conversations[role].turns
            sent = turns if isinstance(turns[-1], ModelTurn) else turns[:-1]
            tools = outside_tools(start.tools[role]) if episode.outside else start.tools[role]
            yield PastContext(role=role, system=start.instructions[role], tools=tools, turns=sent, own=own[role])
        own[role] = []

    inherited = episode.totals.inherited
    for event in with_outside_replies(events) if episode.outside else events:
        if isinstance(event, Context):
            yield from ended(event.role)
        for conversation in conversations:
            conversation.tracker.apply(event)
            conversation.apply(event)
        if isinstance(event, Reply) and not inherited:
            own[event.role].append(conversations[event.role].turns[-1])
        elif isinstance(event, Branch) and event.inherited == inherited:
            inherited = None
    for role in roles:
        yield from ended(role)


def with_outside_replies(events: Iterator[Event]) -> Iterator[Event]:
    """An outside client's replies are not logged, but each result names its call."""
    for event in events:
        if isinstance(event, Result):
            yield Reply(role=event.role, calls=(event.call,))
        yield event


def outside_tools(tools: list[Json]) -> list[Json]:
    from vista_cli.clients.mcp_session import OBSERVE_TOOL

    return [OBSERVE_TOOL, *tools]
