"""What a context strategy can see and do."""

from collections.abc import Sequence

from vista_cli.agent.conversation import Conversation
from vista_cli.agent.prompts import notices
from vista_cli.agent.rounds import Rounds
from vista_cli.environments.frame import Frame
from vista_cli.harness.arguments import compact
from vista_cli.harness.frames import Frames
from vista_cli.harness.harness import Harness
from vista_cli.models.base import Turn, UserTurn
from vista_cli.results.events import Context, ContextReason, Part, Say
from vista_cli.results.log import EventLog

REPLIES_TO_A_QUESTION = 2


class Chat:
    """One role's context, as a strategy sees and changes it. Every change is logged, so it outlasts a crash.

    Its attributes, such as `full` and `tokens`, are as they were when the strategy was called.
    """

    def __init__(self, conversation: Conversation, harness: Harness, log: EventLog, rounds: Rounds) -> None:
        self._conversation, self._harness, self._log, self._rounds = conversation, harness, log, rounds
        self._asked = 0
        state = conversation.state
        self.settings = harness.settings
        self.frames = Frames(harness.store)
        self.full = state.full  # one more round might pass a limit, or the game calls for a fresh context
        self.tokens = state.tokens  # in the next request
        self.token_limit = conversation.size.limit.tokens
        self.rounds = state.rounds  # replies in the context, each with its answers
        self.fresh = state.replies == 0  # the model has not replied since the context began
        self.moved = state.moved  # the game has moved since the model's last reply

    @property
    def turns(self) -> Sequence[Turn]:
        return tuple(self._conversation.turns)

    @property
    def level_completed(self) -> bool:
        """By the action that was just played."""
        steps = self._harness.turns
        return self.moved and len(steps) > 1 and steps[-1].levels_completed > steps[-2].levels_completed

    def say(self, *parts: str | Frame) -> None:
        """Add a message to the next request, unless it is already there."""
        shown, last = self._shown(parts), self._conversation.turns[-1]
        if shown and not (isinstance(last, UserTurn) and set(shown) <= set(last.parts)):
            self._log.append(Say(role=self._conversation.role, reason="strategy", parts=shown))

    async def ask(self, question: str) -> str:
        """The model's answer in words, or "" if it gives none. The call is paid for once, and no tool is run."""
        say = Say(role=self._conversation.role, reason="question", parts=(f"{question} {notices.IN_WORDS}",))
        return await self._put(say) or ""

    async def ask_for_checkpoint(self) -> bool:
        """Refuse other tools until the model saves its notes. Gives whether it did."""
        if not self.settings.notes:
            return False
        say = Say(role=self._conversation.role, reason="checkpoint", parts=(notices.SAVE_NOW,))
        return await self._put(say) is not None

    async def _put(self, say: Say) -> str | None:
        """In a continued run the question may be in the log already, and its answer too."""
        tracker = self._conversation.tracker
        self._asked += 1
        if len(tracker.questions) < self._asked:
            self._log.append(say)
        question = tracker.questions[self._asked - 1]
        is_latest = question is tracker.questions[-1]
        while is_latest and question.answer is None and question.replies < REPLIES_TO_A_QUESTION:
            if not self._conversation.sendable:
                break
            await self._rounds.play(self._conversation)
        return question.answer

    def restart(self, *parts: str | Frame, keep: int = 0, reason: ContextReason = "strategy") -> None:
        """Begin a fresh context with `parts`.

        Then come the last `keep` rounds without their reasoning; or, with none kept, the notes, the attempts at this
        level and the current frame.
        """
        conversation, shown = self._conversation, self._shown(parts)
        keep = max(0, min(keep, len(conversation.turns) // 2))
        if keep:
            before = conversation.turns[-2 * keep - 1]
            assert isinstance(before, UserTurn)
            heading = f"{notices.DROPPED} {self._harness.frame_size()}"
            if self.settings.brief:  # the rounds that are kept may never have said this
                heading += f" The latest status: {compact(self._harness.presenter.latest_status(conversation.role))}"
            opening = (heading, *(part for part in before.content() if not str(part).startswith(notices.DROPPED)))
        else:
            opening = self._harness.opening(conversation.role)
        self._log.append(Context(role=conversation.role, reason=reason, parts=(*shown, *opening), keep=2 * keep))
        self._asked = 0

    def _shown(self, parts: Sequence[str | Frame]) -> tuple[Part, ...]:
        shown: list[Part] = []
        for part in parts:
            if isinstance(part, Frame):
                shown.append(self._harness.store.present(part))
            elif part.strip():  # servers refuse a blank text
                shown.append(part)
        return tuple(shown)
