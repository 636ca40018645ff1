"""`play`: the only tool that changes the game."""

from collections.abc import Sequence
from typing import Any

from vista_cli.data import Json
from vista_cli.environments.base import Arguments, InvalidAction
from vista_cli.harness.arguments import PLAY, Mistake, describe, read_arguments, validate
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.notebook import Notebook
from vista_cli.harness.presenter import Presenter
from vista_cli.harness.recorded_game import RecordedGame
from vista_cli.harness.screen import shown_box
from vista_cli.harness.tools import plans
from vista_cli.results.events import Branch, Call, Context, Event, Part, Reply, Result, Say, Step
from vista_cli.results.log import EventLog

SCRATCHPAD = {"type": "string", "description": "Replaces your scratchpad, which is all that you carry forward."}


class PlayTool:
    """Plays a call's actions, and words what came of them."""

    def __init__(self, game: RecordedGame, store: FrameStore, presenter: Presenter, log: EventLog) -> None:
        self._game, self._store, self._presenter = game, store, presenter
        self._settings, self._turns = store.settings, store.turns
        self._unreported: list[Step] = []  # played for a call whose answer is not in the log yet
        self._cut_at: int | None = None  # the last turn that the call in hand may play, if it is a branch's source's
        log.follow(self._apply)

    def _apply(self, event: Event) -> None:
        if isinstance(event, Step) and event.turn:
            self._unreported.append(event)
        elif isinstance(event, Result | Say) or (isinstance(event, Branch) and event.inherited.fresh_context):
            self._unreported.clear()
        if isinstance(event, Branch):
            self._cut_at = event.inherited.cut_at
        elif isinstance(event, Reply | Context) or (isinstance(event, Result) and event.call.tool == PLAY):
            self._cut_at = None

    def describe(self, role: int) -> Json:
        seat = self._game.game.roles[role]
        if self._settings.plans:
            tool = describe(PLAY, f"{seat.controls} {plans.DESCRIPTION}", plans.plan_of(seat.action))
        else:
            tool = describe(PLAY, seat.controls, seat.action)
        if self._settings.scratchpad:
            schema = tool["parameters"]
            tool["parameters"] = schema | {"properties": schema["properties"] | {"scratchpad": SCRATCHPAD}}
        return tool

    def played(self, call: str) -> list[Step]:
        """What a crash left of this call. Those actions are reported, and never played again."""
        return [step for step in self._unreported if step.call == call]

    async def play(self, role: int, call: Call, notebook: Notebook) -> Result:
        try:
            report = await self._follow(role, call.id, self._read(role, call, notebook))
        except (Mistake, InvalidAction) as mistake:
            return Result(role=role, call=call, parts=await self.refuse(role, call.id, str(mistake)), error=True)
        return Result(role=role, call=call, parts=self._presenter.after(role, self.played(call.id), report))

    def _read(self, role: int, call: Call, notebook: Notebook) -> plans.PlannedActions:
        arguments = read_arguments(call.arguments)
        kind = self._game.game.roles[role].action
        if self._settings.scratchpad and (scratchpad := arguments.pop("scratchpad", None)) is not None:
            notebook.save({"working": str(scratchpad)})
        if not self._settings.plans:
            return [(validate(kind, arguments), None)]
        listed = arguments if "actions" in arguments else {"actions": [arguments]}
        items: Sequence[Any] = validate(plans.plan_of(kind), listed).actions  # type: ignore[attr-defined]
        for item in items:
            if item.expect:
                shown_box(item.expect.region, self._store.frame(-1).size, self._store.scale)
        return plans.unrolled(items, kind)

    async def _follow(self, role: int, call: str, plan: plans.PlannedActions) -> str | None:
        """Play until the plan ends or must stop, and say how far it got. An invalid first action is raised."""
        for number, (action, expect) in enumerate(plan, 1):
            try:
                step = await self._turn(role, call, number, action)
            except InvalidAction as invalid:
                if number == 1:
                    raise
                if len(self.played(call)) < number:
                    await self._game.forfeit(role, call, str(invalid))
                return f"Played {number - 1} of {len(plan)}. Action {number}: {invalid}"
            if reason := self._interruption(step, expect, last=number == len(plan)):
                return f"Played {number} of {len(plan)}. Action {number}: {reason}"
        if any(expect for _, expect in plan):
            return f"Played {len(plan)} of {len(plan)}; the expectations held."
        return f"Played {len(plan)} of {len(plan)}." if len(plan) > 1 else None

    async def _turn(self, role: int, call: str, number: int, action: Arguments) -> Step:
        """The call's turn of that number: from the log if a crash came after it, and else played now."""
        logged = self.played(call)
        if len(logged) < number:
            return await self._game.play(role, call, action)
        step = logged[number - 1]
        if step.refusal is not None:
            raise InvalidAction(step.refusal)
        return step

    def _interruption(self, step: Step, expect: plans.Expect | None, last: bool) -> str | None:
        """Why a plan stops after this step."""
        store = self._store
        if step.levels_completed > self._turns[step.turn - 1].levels_completed:
            return None if last else "the level was completed."
        if expect and (miss := plans.miss(expect, store.frame(step.turn - 1), store.frame(step.turn), store.scale)):
            return f"the expectation failed: {miss}."
        if last:
            return None
        if step is self._turns[-1] and self._presenter.over:
            return "the game is over."
        if step.turn == self._cut_at:
            return "the rest was not played."
        if step.attempt_end == "death":
            return "the attempt ended."
        if step.ends_context:
            return "this context ends here."
        return "it is the other player's turn." if step.next_role != step.role else None

    async def refuse(self, role: int, call: str, reason: str) -> tuple[Part, ...]:
        """Answer an invalid or missing action, which costs a turn in some games."""
        if self.played(call) or await self._game.forfeit(role, call, reason):
            return (f"{reason} That cost a step.", *self._presenter.whole(role))
        return (f"{reason} Nothing was played.",)
