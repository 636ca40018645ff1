"""`play`: the only tool that changes the game."""

from collections.abc import Callable, Sequence
from typing import Any

from vista_cli.data import Json
from vista_cli.environments.base import Arguments, InvalidAction
from vista_cli.harness import plans
from vista_cli.harness.history import level_of
from vista_cli.harness.memory import Memory
from vista_cli.harness.notes import Notes
from vista_cli.harness.regions import changed_regions
from vista_cli.harness.screen import evenly_spaced, shown_box
from vista_cli.harness.table import Table
from vista_cli.harness.tools import PLAY, Mistake, compact, describe, read_arguments, validate
from vista_cli.results.events import Call, Event, Part, Result, Say, Step
from vista_cli.results.log import EventLog

SCRATCHPAD = {"type": "string", "description": "Replaces your scratchpad, which is all that you carry forward."}
SUMMARY_REGIONS = 4


class Playing:
    def __init__(self, table: Table, memory: Memory, log: EventLog, ended: Callable[[], bool]) -> None:
        self._table, self._memory, self._ended = table, memory, ended
        self._settings, self._turns = memory.settings, memory.turns
        self._unreported: list[Step] = []  # played for a call whose answer is not in the log yet
        log.follow(self._apply)

    def _apply(self, event: Event) -> None:
        if isinstance(event, Step) and event.turn:
            self._unreported.append(event)
        elif isinstance(event, Result | Say):
            self._unreported.clear()

    def describe(self, role: int) -> Json:
        seat = self._table.game.roles[role]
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

    async def play(self, role: int, call: Call, notes: Notes) -> Result:
        try:
            plan = self._read(role, call, notes)
        except Mistake as mistake:
            return Result(role=role, call=call, parts=await self.refuse(role, call.id, str(mistake)), error=True)
        done = self.played(call.id)
        for number, (action, expect) in enumerate(plan):
            try:
                step = done[number] if number < len(done) else await self._table.play(role, call.id, action)
                refusal = step.refusal
            except InvalidAction as invalid:
                refusal = str(invalid)
            if refusal is not None and number == 0:
                return Result(role=role, call=call, parts=await self.refuse(role, call.id, refusal), error=True)
            if refusal is not None and number >= len(done):
                await self._table.forfeit(role, call.id, refusal)
            if reason := refusal or self._interruption(step, expect, last=number + 1 == len(plan)):
                report = f"Played {number + (refusal is None)} of {len(plan)}. Action {number + 1}: {reason}"
                return Result(role=role, call=call, parts=(report, *self.observe(role)))
        met = "; the expectations held" * any(expect for _, expect in plan)
        report = f"Played {len(plan)} of {len(plan)}{met}."
        return Result(role=role, call=call, parts=(*[report] * bool(met or len(plan) > 1), *self.observe(role)))

    def _read(self, role: int, call: Call, notes: Notes) -> list[tuple[Arguments, plans.Expect | None]]:
        kind = self._table.game.roles[role].action
        arguments = read_arguments(call.arguments)
        if self._settings.scratchpad and (scratchpad := arguments.pop("scratchpad", None)) is not None:
            notes.save({"working": str(scratchpad)})
        if not self._settings.plans:
            return [(validate(kind, arguments), None)]
        listed = arguments if "actions" in arguments else {"actions": [arguments]}
        items: Sequence[Any] = validate(plans.plan_of(kind), listed).actions  # type: ignore[attr-defined]
        for item in (item for item in items if item.expect):
            shown_box(item.expect.region, self._memory.frame(-1), self._memory.scale)
        return [
            (validate(kind, item.model_dump(exclude={"expect"}, exclude_unset=True)), item.expect) for item in items
        ]

    def _interruption(self, step: Step, expect: plans.Expect | None, last: bool) -> str | None:
        """Why a plan stops after this step."""
        memory = self._memory
        if step.levels_completed > self._turns[step.turn - 1].levels_completed:
            return None if last else "the level was completed."
        if expect and (miss := plans.miss(expect, memory.frame(step.turn - 1), memory.frame(step.turn), memory.scale)):
            return f"the expectation failed: {miss}."
        if last:
            return None
        if step is self._turns[-1] and self._ended():
            return "the game is over."
        if step.attempt_end == "death":
            return "the attempt ended."
        return "it is the other player's turn." if step.next_role != step.role else None

    async def refuse(self, role: int, call: str, reason: str) -> tuple[Part, ...]:
        """Answer an invalid or missing action, which costs a turn in some games."""
        if self.played(call) or await self._table.forfeit(role, call, reason):
            return (f"{reason} That cost a step.", *self.observe(role))
        return (f"{reason} Nothing was played.",)

    def observe(self, role: int) -> tuple[Part, ...]:
        """The latest turn, as a line of JSON and the frames that go with it."""
        step = self._turns[-1]
        if step.next_role != role and not self._ended():
            return (f"Turn {step.turn} is done. The other player moves next.",)
        shown = evenly_spaced(len(step.frames), self._settings.shown_frames or 1)
        advanced = step.turn > 0 and step.levels_completed > self._turns[-2].levels_completed
        status: Json = {"turn": step.turn, "frames": len(step.frames), "state": step.state}
        if len(shown) < len(step.frames):
            status["shown"] = shown
        if step.levels > 1:
            status |= {"level": level_of(step), "levels": step.levels}
        if advanced or step.attempt_end:
            status["event"] = "level completed" if advanced else step.attempt_end
        if self._settings.changes and step.turn and not advanced:
            # With two roles, this one last saw the game before both of their moves.
            seen = next((turn for turn in reversed(range(step.turn)) if self._turns[turn].next_role == role), 0)
            before, after = self._memory.frame(seen), self._memory.frame(-1)
            status["changed"] = changed_regions(before, after, self._memory.scale, SUMMARY_REGIONS)
        if self._ended():
            status["over"] = True
        elif step.available:
            status["available"] = step.available
        return (compact(status), *(self._memory.show(step.turn, index) for index in shown))
