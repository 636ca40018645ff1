"""`play`: the only tool that changes the game."""

from collections.abc import Sequence

from vista_cli.data import Json
from vista_cli.environments.base import Arguments, InvalidAction
from vista_cli.harness.arguments import PLAY, Mistake, describe, read_arguments, validate
from vista_cli.harness.changes.watcher import Watcher
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.notebook import Notebook
from vista_cli.harness.presenter import Presenter
from vista_cli.harness.recorded_game import RecordedGame
from vista_cli.harness.screen import shown_box
from vista_cli.harness.tools import plans
from vista_cli.harness.tools.checks import Expect
from vista_cli.harness.tools.plans import Entry, Plan
from vista_cli.results.events import Branch, Call, Context, Event, Part, Reply, Result, Say, Step
from vista_cli.results.log import EventLog

SCRATCHPAD = {"type": "string", "description": "Replaces your scratchpad, which is all that you carry forward."}


class PlayTool:
    """Plays a call's actions, and words what came of them."""

    def __init__(
        self, game: RecordedGame, store: FrameStore, presenter: Presenter, watcher: Watcher, log: EventLog
    ) -> None:
        self._game, self._store, self._presenter, self._watcher = game, store, presenter, watcher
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
            long = self._settings.long_plans
            tool = describe(PLAY, f"{seat.controls} {plans.description(seat, long)}", plans.plan_of(seat.action, long))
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

    def _read(self, role: int, call: Call, notebook: Notebook) -> Plan:
        arguments = read_arguments(call.arguments)
        kind = self._game.game.roles[role].action
        if self._settings.scratchpad and (scratchpad := arguments.pop("scratchpad", None)) is not None:
            notebook.save({"working": str(scratchpad)})
        if not self._settings.plans:
            return Plan([Entry(validate(kind, arguments))])
        plan = plans.read_plan(arguments, kind, self._settings.long_plans)
        for check in plan.checks:
            shown_box(check.region, self._store.frame(-1).size, self._store.scale)
        return plan

    async def _follow(self, role: int, call: str, plan: Plan) -> str | None:
        """Play until the plan ends or must stop, and say how far it got. An invalid first action is raised."""
        number, total = 0, plan.actions
        for entry in plan.entries:
            for time in range(1, entry.times + 1):
                number += 1
                try:
                    step = await self._turn(role, call, number, entry.action)
                except InvalidAction as invalid:
                    if number == 1:
                        raise
                    if len(self.played(call)) < number:
                        await self._game.forfeit(role, call, str(invalid))
                    return f"Played {number - 1} of {total}. Action {number}: {invalid}"
                met = bool(entry.until) and not self._miss(entry.until, step)
                if met:
                    total -= entry.times - time
                failed = self._failed_check(entry, step, met) if met or time == entry.times else None
                guarded = plan.stops_if_idle and entry.times > 1 and not met
                if reason := self._interruption(step, failed, guarded, last=number == total):
                    return f"Played {number} of {total}. Action {number}: {reason}"
                if met:
                    break
        if plan.checks:
            return f"Played {total} of {total}; the expectations held."
        return f"Played {total} of {total}." if total > 1 else None

    async def _turn(self, role: int, call: str, number: int, action: Arguments) -> Step:
        """The call's turn of that number: from the log if a crash came after it, and else played now."""
        logged = self.played(call)
        if len(logged) < number:
            return await self._game.play(role, call, action)
        step = logged[number - 1]
        if step.refusal is not None:
            raise InvalidAction(step.refusal)
        return step

    def _miss(self, checks: Sequence[Expect], step: Step) -> str | None:
        """How the first check that fails does so."""
        for number, check in enumerate(checks, 1):
            if miss := check.miss(self._store.frame(step.turn - 1), self._store.frame(step.turn), self._store.scale):
                return f"in check {number}, {miss}" if len(checks) > 1 else miss
        return None

    def _failed_check(self, entry: Entry, step: Step, met: bool) -> str | None:
        """After an entry's last action."""
        if entry.until and not met:
            return f"`until` was never met: {self._miss(entry.until, step)}."
        miss = self._miss(entry.expect, step)
        return miss and f"the expectation failed: {miss}."

    def _interruption(self, step: Step, failed: str | None, guarded: bool, last: bool) -> str | None:
        """Why a plan stops after this step. `guarded` is whether it does so if the step had no effect."""
        if step.levels_completed > self._turns[step.turn - 1].levels_completed:
            return None if last else "the level was completed."
        if failed or last:
            return failed
        if step is self._turns[-1] and self._presenter.over:
            return "the game is over."
        if step.turn == self._cut_at:
            return "the rest was not played."
        if step.attempt_end == "death":
            return "the attempt ended."
        if step.ends_context:
            return "this context ends here."
        if step.next_role != step.role:
            return "it is the other player's turn."
        if guarded and self._watcher.had_no_effect(step.turn):
            return "the repeated action left the picture as it was, counters aside."
        return None

    async def refuse(self, role: int, call: str, reason: str) -> tuple[Part, ...]:
        """Answer an invalid or missing action, which costs a turn in some games."""
        if self.played(call) or await self._game.forfeit(role, call, reason):
            return (f"{reason} That cost a step.", *self._presenter.whole(role))
        return (f"{reason} Nothing was played.",)
