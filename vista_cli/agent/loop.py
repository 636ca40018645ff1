"""The loop. It knows no benchmark and no provider.

It keeps no state of its own: each step reads what the log says is due, so it can start at any point of a log.
"""

from collections.abc import Callable
from functools import partial

from vista_cli.agent.calls import Caller
from vista_cli.agent.context import make_strategy
from vista_cli.agent.context.base import Chat
from vista_cli.agent.conversation import Conversation, Verdict
from vista_cli.agent.driver import Driver, Supervisor
from vista_cli.agent.episode import Episode
from vista_cli.agent.prompts import notices
from vista_cli.agent.room import Room
from vista_cli.agent.sizes import limit_of, size_of
from vista_cli.agent.stalls import Stalls
from vista_cli.config.plan import EpisodeSpec
from vista_cli.harness.arguments import CHECKPOINT, PLAY, compact
from vista_cli.models.base import ModelTurn, OutOfMoves, Player, Request, UserTurn
from vista_cli.models.registry import make_player
from vista_cli.results.events import Call, Context, FinalEnd, Part, Result, Say


class Ended(Exception):
    """A limit was reached between two calls of one turn, as during a hand-off."""

    def __init__(self, end: FinalEnd) -> None:
        self.end = end


class Agent(Driver):
    """The driver that asks a player for each move, and keeps its conversation."""

    def __init__(
        self, episode: Episode, supervisor: Supervisor, player_for: Callable[[EpisodeSpec], Player] = make_player
    ) -> None:
        config = episode.spec.config
        self.episode, self.harness, self.log, self.supervisor = episode, episode.harness, episode.log, supervisor
        self.strategy, self.stalls = make_strategy(episode.spec), Stalls()
        self.log.follow(self.stalls.apply)
        self.talks = []
        for role, system in enumerate(episode.instructions):
            preamble = size_of([system, compact(episode.tools[role])])
            room = Room(preamble, limit_of(config), config.agent.shown_frames or 1)
            self.talks.append(Conversation(role, room, config.agent.reasoning))
            self.log.follow(self.talks[role].apply)
        self.player = player_for(episode.spec)
        self.caller = Caller(self.player, config, episode.tally, self.log, supervisor)

    async def play(self) -> FinalEnd:
        for talk in self.talks:
            self.check_pictures(talk)
            await self.answer(talk)
        try:
            while not (end := self.end()):
                talk = self.talks[self.harness.role]
                await self.prepare(talk)
                await self.exchange(talk)
        except OutOfMoves:
            return "stopped"
        except Ended as ended:
            return ended.end
        return end

    async def close(self) -> None:
        await self.player.close()

    def end(self) -> FinalEnd | None:
        if self.stalls.never_acts and not self.supervisor.arm_has_acted():
            raise self.stalls.miswired()
        if self.stalls.stalled and not self.harness.end:
            return "stalled"
        return self.episode.end

    async def prepare(self, talk: Conversation) -> None:
        """Make the conversation ready to be sent."""
        if not talk.turns:
            self.log.append(Context(role=talk.role, reason="start", parts=self.harness.opening(talk.role)))
        await self.apply_strategy(talk)
        if talk.behind:
            self.log.append(Say(role=talk.role, reason="turn", parts=self.harness.sight.whole(talk.role)))
            await self.apply_strategy(talk)

    async def apply_strategy(self, talk: Conversation) -> None:
        chat = Chat(talk, self.harness, self.log, partial(self.exchange, talk))
        if talk.sendable or talk.interlude:
            await self.strategy.before_call(chat)
        too_long = talk.room.replies > 0 and talk.room.size.tokens > talk.room.limit.tokens
        if too_long or talk.expired or not talk.sendable:
            notice = notices.REFUSED.format(count=talk.refusals) if talk.refused else ""
            chat.restart(notice, reason=self.strategy.overflow_reason)
        elif talk.interlude:
            self.log.append(Say(role=talk.role, reason="resume", parts=(notices.RESUME,)))

    async def exchange(self, talk: Conversation) -> None:
        """Get one reply, and answer it."""
        if end := self.episode.end:
            raise Ended(end)
        self.stalls.check_discarded()
        await self.caller.call(talk, self.request(talk))
        await self.answer(talk)

    async def answer(self, talk: Conversation) -> None:
        """Answer whatever of the last reply is still unanswered."""
        while talk.unanswered:
            result = await self.result(talk, talk.unanswered[0])
            self.log.append(talk.room.fitted(result) if self.strategy.keeps_room(self.harness.settings) else result)
        if talk.turns and isinstance(talk.turns[-1], ModelTurn):
            self.log.append(Say(role=talk.role, reason="nudge", parts=await self.nudge(talk, talk.turns[-1])))

    async def nudge(self, talk: Conversation, turn: ModelTurn) -> tuple[Part, ...]:
        """What to say to a reply that made no call."""
        if turn.reply.stop != "done":
            return (notices.SPOILED[turn.reply.stop],)
        if talk.question:
            return talk.question.say.parts if talk.question.answer is None else (notices.NOTED,)
        return await self.harness.play_tool.refuse(talk.role, "", notices.NO_CALL)

    async def result(self, talk: Conversation, call: Call) -> Result:
        if talk.question and (talk.question.say.reason, call.tool) != ("checkpoint", CHECKPOINT):
            return Result(role=talk.role, call=call, parts=talk.question.say.parts, error=True)
        if call.tool == PLAY:
            reply = next(turn for turn in reversed(talk.turns) if isinstance(turn, ModelTurn))
            plays = [each for each in reply.calls if each.tool == PLAY]
            if len(plays) > 1:
                parts: tuple[Part, ...] = (notices.SEVERAL_PLAYS,)
                if call is plays[0]:  # together they are one invalid action, so only the first can cost a step
                    parts = await self.harness.play_tool.refuse(talk.role, call.id, notices.SEVERAL_PLAYS)
                return Result(role=talk.role, call=call, parts=parts, error=True)
        return await self.harness.call(talk.role, call)

    def check_pictures(self, talk: Conversation) -> None:
        """A continued conversation needs the very bytes that it was shown. If a power cut took one, start afresh."""
        shown = (picture for turn in talk.turns if isinstance(turn, UserTurn) for picture in turn.pictures())
        if not all(self.harness.pictures.intact(picture.path, picture.digest) for picture in shown):
            talk.verdict = Verdict.UNSENDABLE

    def request(self, talk: Conversation) -> Request:
        return Request(
            system=self.episode.instructions[talk.role],
            tools=self.episode.tools[talk.role],
            turns=tuple(talk.turns),
            pictures=self.harness.pictures,
            tokens=round(talk.room.size.tokens),
            cached=talk.room.cached,
            cache=self.harness.settings.window_rounds is None,
            plays=self.stalls.plays,
            wants=talk.wants,
        )
