"""One round: a reply from the player, and an answer to each of its tool calls."""

from vista_cli.agent.calls import Caller
from vista_cli.agent.conversation import Conversation
from vista_cli.agent.episode import Episode
from vista_cli.agent.phase import Phase
from vista_cli.agent.prompts import notices
from vista_cli.agent.stalls import Stalls
from vista_cli.harness.arguments import CHECKPOINT, PLAY
from vista_cli.models.base import ModelTurn, Request
from vista_cli.results.events import Call, Part, Result, Say
from vista_cli.stops import FinalEnd


class LimitReached(Exception):
    """A limit forbids the next model call, as it can in the middle of a hand-off."""

    def __init__(self, end: FinalEnd) -> None:
        self.end = end


class Rounds:
    """The loop plays a round for each move, and a context strategy one for each question. A round calls neither."""

    def __init__(self, episode: Episode, caller: Caller, stalls: Stalls, keeps_room: bool) -> None:
        self._episode, self._harness, self._log = episode, episode.harness, episode.log
        self._caller, self._stalls, self._keeps_room = caller, stalls, keeps_room

    async def play(self, conversation: Conversation) -> None:
        """If the call fails in a way that needs a fresh context, there is no reply and nothing to answer."""
        if end := self._episode.end:
            raise LimitReached(end)
        self._stalls.check_discarded()
        await self._caller.call(self._request(conversation), conversation.rejected)
        await self.answer(conversation)

    def _request(self, conversation: Conversation) -> Request:
        role = conversation.role
        return Request(
            system=self._episode.instructions[role],
            tools=self._episode.tools[role],
            turns=tuple(conversation.turns),
            pictures=self._harness.pictures,
            role=role,
            status=self._harness.presenter.latest_status(role),
            tokens=round(conversation.size.now.tokens),
            cached=conversation.size.cached,
            cache=self._harness.settings.window_rounds is None,
            plays=self._stalls.plays,
            wants=conversation.tracker.phase.value,
        )

    async def answer(self, conversation: Conversation) -> None:
        """Answer whatever of the last reply is still unanswered."""
        while conversation.unanswered:
            result = await self._result(conversation, conversation.unanswered[0])
            self._log.append(conversation.size.fitted(result) if self._keeps_room else result)
        if conversation.turns and isinstance(last := conversation.turns[-1], ModelTurn):
            self._log.append(Say(role=conversation.role, reason="nudge", parts=await self._nudge(conversation, last)))

    async def _result(self, conversation: Conversation, call: Call) -> Result:
        role, tracker = conversation.role, conversation.tracker
        if tracker.phase is Phase.ANSWERING or (tracker.phase is Phase.SAVING and call.tool != CHECKPOINT):
            return Result(role=role, call=call, parts=tracker.questions[-1].say.parts, error=True)
        if call.tool == PLAY:
            reply = next(turn for turn in reversed(conversation.turns) if isinstance(turn, ModelTurn))
            plays = [each for each in reply.calls if each.tool == PLAY]
            if len(plays) > 1:
                parts: tuple[Part, ...] = (notices.SEVERAL_PLAYS,)
                if call is plays[0]:  # together they are one invalid action, so only the first can cost a step
                    parts = await self._harness.play_tool.refuse(role, call.id, notices.SEVERAL_PLAYS)
                return Result(role=role, call=call, parts=parts, error=True)
        return await self._harness.call(role, call)

    async def _nudge(self, conversation: Conversation, turn: ModelTurn) -> tuple[Part, ...]:
        """What to say to a reply that made no call."""
        playing = conversation.tracker.phase is Phase.PLAYING
        if turn.reply.stop in ("cut", "refused") or (turn.reply.stop == "empty" and playing):
            return (notices.SPOILED[turn.reply.stop],)
        if playing:
            return await self._harness.play_tool.refuse(conversation.role, "", notices.NO_CALL)
        question = conversation.tracker.questions[-1]
        return question.say.parts if question.answer is None else (notices.NOTED,)
