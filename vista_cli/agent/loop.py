"""The loop: make the context ready, play one round, and go on until the game or a limit ends the episode.

Each step reads what is due from the log, so the loop can start at any point of one.
"""

from collections.abc import Callable

from vista_cli.agent.calls import Caller
from vista_cli.agent.chat import Chat
from vista_cli.agent.context_size import ContextSize, limit_of, size_of
from vista_cli.agent.conversation import Conversation
from vista_cli.agent.episode import Driver, Episode, Supervisor
from vista_cli.agent.phase import Phase
from vista_cli.agent.prompts import notices
from vista_cli.agent.rounds import LimitReached, Rounds
from vista_cli.agent.stalls import Stalls
from vista_cli.agent.strategies import make_strategy
from vista_cli.harness.arguments import compact
from vista_cli.models.base import OutOfMoves, Player, UserTurn
from vista_cli.models.registry import make_player
from vista_cli.plan.episodes import EpisodeSpec
from vista_cli.results.events import Context, Say
from vista_cli.results.layout import earlier_attempts
from vista_cli.stops import FinalEnd, Halt, StopReason


class Agent(Driver):
    """The driver that asks a player for each move, and keeps its conversation."""

    def __init__(
        self, episode: Episode, supervisor: Supervisor, player_for: Callable[[EpisodeSpec], Player] = make_player
    ) -> None:
        config = episode.spec.config
        self.episode, self.harness, self.log, self.supervisor = episode, episode.harness, episode.log, supervisor
        self.strategy, self.stalls = make_strategy(episode.spec), Stalls(episode.phases)
        self.log.follow(self.stalls.apply)
        self.conversations = []
        for role, system in enumerate(episode.instructions):
            preamble = size_of([system, compact(episode.tools[role])])
            size = ContextSize(preamble, limit_of(config), config.agent.shown_frames or 1)
            self.conversations.append(Conversation(role, episode.phases[role], size, config.agent.reasoning))
            self.log.follow(self.conversations[role].apply)
        self.player = player_for(episode.spec)
        self.caller = Caller(self.player, episode, supervisor)
        self.rounds = Rounds(episode, self.caller, self.stalls, self.strategy.keeps_room(config.agent))

    async def play(self) -> FinalEnd:
        try:
            for conversation in self.conversations:
                self.check_pictures(conversation)
                await self.rounds.answer(conversation)  # a crash may have left a reply half answered
            while not (end := self.end()):
                conversation = self.conversations[self.harness.role]
                await self.prepare(conversation)
                await self.rounds.play(conversation)
            return end
        except OutOfMoves:
            return "stopped"
        except LimitReached as reached:
            return reached.end
        finally:
            self.caller.log_late_costs(self.harness.role)

    async def close(self) -> None:
        await self.player.close()

    def end(self) -> FinalEnd | None:
        if self.stalls.never_acts and not self.supervisor.arm_has_acted():
            again = bool(earlier_attempts(self.episode.spec.folder))
            reason = StopReason.NO_VALID_ACTION_AGAIN if again else StopReason.NO_VALID_ACTION
            raise Halt(reason, self.stalls.why_it_never_acts())
        if self.stalls.stalled and not self.harness.end:
            return "stalled"
        return self.episode.end

    async def prepare(self, conversation: Conversation) -> None:
        """Make the conversation ready to be sent."""
        role = conversation.role
        if not conversation.turns:
            self.log.append(Context(role=role, reason="start", parts=self.harness.opening(role)))
        await self.manage_context(conversation)
        if conversation.behind:
            self.log.append(Say(role=role, reason="turn", parts=self.harness.presenter.whole(role)))
            await self.manage_context(conversation)

    async def manage_context(self, conversation: Conversation) -> None:
        """The strategy goes first. If it leaves a context that cannot go on, a fresh one starts all the same."""
        chat, tracker = Chat(conversation, self.harness, self.log, self.rounds), conversation.tracker
        if conversation.sendable or tracker.phase is not Phase.PLAYING:
            await self.strategy.before_call(chat)
        if conversation.size.past_token_limit or tracker.fresh_context_due or not conversation.sendable:
            notice = notices.REFUSED.format(count=conversation.refusals) if conversation.refused else ""
            chat.restart(notice, reason=self.strategy.overflow_reason)
        elif tracker.phase is not Phase.PLAYING:
            self.log.append(Say(role=conversation.role, reason="resume", parts=(notices.RESUME,)))

    def check_pictures(self, conversation: Conversation) -> None:
        """A continued conversation needs the very bytes that it was shown. If a power cut took one, start afresh."""
        shown = (picture for turn in conversation.turns if isinstance(turn, UserTurn) for picture in turn.pictures())
        if not all(self.harness.pictures.intact(picture.path, picture.digest) for picture in shown):
            conversation.unusable = True
