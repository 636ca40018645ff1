"""The loop. It knows no benchmark and no provider.

It keeps no state of its own: each step reads what the log says is due, so it can start at any point of a log.
"""

from vista_cli.agent import handoff, prompts
from vista_cli.agent.asking import Asker
from vista_cli.agent.conversation import Conversation
from vista_cli.agent.sizes import limit_of, size_of
from vista_cli.agent.streaks import Streaks
from vista_cli.config.schema import Config
from vista_cli.data import Json
from vista_cli.harness.harness import Harness
from vista_cli.harness.tools import CHECKPOINT, PLAY, compact
from vista_cli.models.base import ModelTurn, OutOfMoves, Request, UserTurn
from vista_cli.results.events import Call, FinalEnd, Part, Result, Say
from vista_cli.results.log import EventLog


class Agent:
    def __init__(
        self, harness: Harness, log: EventLog, config: Config, systems: list[str], tools: list[list[Json]]
    ) -> None:
        """`systems` and `tools` are by role, and are the ones that the log records."""
        self.harness, self.log, self.config = harness, log, config
        self.systems, self.tools = systems, tools
        self.talks = [
            Conversation(role, size_of([system, compact(offered)]), limit_of(config), config.agent.reasoning)
            for role, (system, offered) in enumerate(zip(systems, tools, strict=True))
        ]
        self.streaks = Streaks()
        log.follow(self.streaks.apply)
        for talk in self.talks:
            log.follow(talk.apply)

    async def play(self, asker: Asker) -> FinalEnd:
        harness, log = self.harness, self.log
        self.check_pictures()
        while True:
            for talk in self.talks:
                await self.answer(talk)
            if self.streaks.never_acts and not asker.supervisor.arm_has_acted():
                raise self.streaks.miswired()
            if harness.end or self.streaks.stalled:
                return harness.end or "stalled"
            if log.seconds >= self.config.limits.hours * 3600:
                return "time_limit"
            self.streaks.check_discarded()
            talk = self.talks[harness.role]
            while event := handoff.next_event(talk, harness):
                log.append(event)
            try:
                await asker.ask(talk, self.request(talk))
            except OutOfMoves:
                return "stopped"

    async def answer(self, talk: Conversation) -> None:
        """Answer whatever of the last reply is still unanswered."""
        while talk.unanswered:
            result = await self.result(talk, talk.unanswered[0])
            self.log.append(handoff.fitted(result, talk, self.harness))
        if talk.turns and isinstance(last := talk.turns[-1], ModelTurn):
            if last.reply.stop != "done":
                parts: tuple[Part, ...] = (prompts.SPOILED[last.reply.stop],)
            elif talk.closing is not None:
                parts = (prompts.CHECKPOINT,)
            else:
                parts = await self.harness.playing.refuse(talk.role, "", prompts.NO_CALL)
            self.log.append(Say(role=talk.role, reason="nudge", parts=parts))

    async def result(self, talk: Conversation, call: Call) -> Result:
        reply = next(turn for turn in reversed(talk.turns) if isinstance(turn, ModelTurn))
        plays = [each for each in reply.calls if each.tool == PLAY]
        if talk.closing is not None and call.tool != CHECKPOINT:
            return Result(role=talk.role, call=call, parts=(prompts.CHECKPOINT,), error=True)
        if call.tool == PLAY and len(plays) > 1:
            # Together they are one invalid action, so only the first can cost a step.
            parts: tuple[Part, ...] = (prompts.SEVERAL_PLAYS,)
            if call is plays[0]:
                parts = await self.harness.playing.refuse(talk.role, call.id, prompts.SEVERAL_PLAYS)
            return Result(role=talk.role, call=call, parts=parts, error=True)
        return await self.harness.call(talk.role, call)

    def check_pictures(self) -> None:
        """A continued conversation needs the very bytes that it was shown. If a power cut took one, start afresh."""
        for talk in self.talks:
            shown = (picture for turn in talk.turns if isinstance(turn, UserTurn) for picture in turn.pictures())
            talk.unsendable |= not all(self.harness.pictures.intact(picture.path, picture.digest) for picture in shown)

    def request(self, talk: Conversation) -> Request:
        return Request(
            system=self.systems[talk.role],
            tools=self.tools[talk.role],
            turns=tuple(talk.turns),
            pictures=self.harness.pictures,
            tokens=round(talk.size.tokens),
            cached=talk.cached,
            cache=self.config.agent.window_rounds is None,
            plays=self.streaks.plays,
        )
