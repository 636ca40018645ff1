"""When a context ends, and what the next one opens with."""

import math
from dataclasses import replace

from vista_cli.agent import prompts
from vista_cli.agent.conversation import Conversation
from vista_cli.agent.sizes import Size, size_of, size_of_turns
from vista_cli.harness.harness import Harness
from vista_cli.harness.tools import PLAY
from vista_cli.models.base import UserTurn
from vista_cli.results.events import Context, Result, Say

CHECKPOINT_TRIES = 2
SHORT_TOKENS = 100  # an answer that is never left out
RESERVE = 0.05  # of the tokens and bytes, for the checkpoint's own request


def next_event(talk: Conversation, harness: Harness) -> Context | Say | None:
    """What must be added to the conversation before it is sent, if anything."""
    settings, role = harness.settings, talk.role
    if not talk.turns:
        return Context(role=role, reason="start", parts=harness.opening(role))
    if talk.saved:
        return Context(role=role, reason="checkpoint", parts=harness.opening(role))
    overflowing = talk.replies > 0 and (talk.size._replace(tokens=0).exceeds(talk.limit) or flooded(talk))
    ending = talk.closing is None and (full(talk, harness) or level_is_over(talk, harness))
    if settings.context == "window":
        rounds = len(talk.turns) // 2
        if ending or talk.unsendable:
            return slide(talk, harness, 0 if overflowing or talk.unsendable else rounds // 2)
        if settings.window_rounds is not None and rounds > settings.window_rounds and talk.moved:
            return slide(talk, harness, settings.window_rounds)
    elif talk.unsendable or overflowing or (talk.closing or 0) >= CHECKPOINT_TRIES or (ending and not settings.notes):
        return Context(role=role, reason="forced", parts=harness.opening(role))
    elif ending:
        return Say(role=role, reason="checkpoint", parts=(prompts.CHECKPOINT,))
    if talk.behind and talk.closing is None:
        return Say(role=role, reason="turn", parts=harness.playing.observe(role))
    return None


def full(talk: Conversation, harness: Harness) -> bool:
    """Whether one more round like the largest so far would pass a limit. A fresh context always gets one round."""
    limit, stride = talk.limit, talk.stride
    shown = min(harness.settings.shown_frames or 1, stride.images or 1)
    room = Size(
        RESERVE * limit.tokens + min(stride.tokens, limit.tokens / 4),
        shown,
        RESERVE * limit.bytes + min(stride.bytes, limit.bytes / 4),
    )
    return talk.replies > 0 and (talk.crowded or talk.size.plus(room).exceeds(limit))


def level_is_over(talk: Conversation, harness: Harness) -> bool:
    """Between levels there is least to lose."""
    share, turns = harness.settings.level_handoff, harness.turns
    advanced = (
        talk.moved and talk.replies > 0 and len(turns) > 1 and turns[-1].levels_completed > turns[-2].levels_completed
    )
    return share is not None and advanced and talk.size.tokens >= share * talk.limit.tokens


def slide(talk: Conversation, harness: Harness, rounds: int) -> Context:
    # Our own count of all the turns, set against the server's.
    fitting = size_of_turns(talk.turns).tokens * talk.limit.tokens * (1 - RESERVE) / talk.size.tokens
    while rounds and size_of_turns(talk.turns[-2 * rounds - 1 :]).tokens > fitting:
        rounds //= 2
    if rounds == 0:
        return Context(role=talk.role, reason="window", parts=harness.opening(talk.role))
    before = talk.turns[-2 * rounds - 1]
    assert isinstance(before, UserTurn)
    heading = f"{prompts.DROPPED} {harness.frame_size()}"
    parts = (heading, *(part for part in before.content() if part != heading))
    return Context(role=talk.role, reason="window", parts=parts, keep=2 * rounds)


def fitted(result: Result, talk: Conversation, harness: Harness) -> Result:
    """The result, less whatever would leave no room to send the request that asks for a checkpoint."""
    if not harness.settings.notes or harness.settings.context == "window":
        return result
    limit = Size(talk.limit.tokens * (1 - RESERVE), talk.limit.images, talk.limit.bytes * (1 - RESERVE / 2))
    if has_all_the_room(talk):
        limit = limit._replace(tokens=math.inf)
    if not talk.size.plus(size_of(result.parts)).exceeds(limit):
        return result
    text = [part for part in result.parts if isinstance(part, str)]
    long = size_of(text).tokens > SHORT_TOKENS and result.call.tool != PLAY
    if long and talk.size.plus(size_of(text)).exceeds(limit):
        return replace(result, parts=(prompts.NO_ROOM,), withheld=True)
    if pictures := len(result.parts) - len(text):
        return replace(result, parts=(*text, prompts.WITHHELD.format(count=pictures)), withheld=True)
    return result


def has_all_the_room(talk: Conversation) -> bool:
    """A fresh context is as much room as there will ever be, so one answer may pass our own limit there."""
    return talk.replies == 1 and "tokens" not in talk.refused_at and sum(answer_tokens(talk)) <= SHORT_TOKENS


def flooded(talk: Conversation) -> bool:
    """Whether a reply had so many calls that even short answers to them overflow the context."""
    if talk.size.tokens <= talk.limit.tokens:
        return False
    short = sum(tokens for tokens in answer_tokens(talk) if tokens <= SHORT_TOKENS)
    return short > RESERVE * talk.limit.tokens + SHORT_TOKENS


def answer_tokens(talk: Conversation) -> list[float]:
    """Of each answer so far to the last reply."""
    last = talk.turns[-1]
    return [size_of(result.parts).tokens for result in last.results] if isinstance(last, UserTurn) else []
