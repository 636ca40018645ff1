"""What was played and what came of it, in text."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from vista_cli.environments.base import Status
from vista_cli.harness.arguments import Mistake, compact
from vista_cli.results.events import Step

RECENT_ATTEMPTS = 12
RECENT_RUNS = 24

View = Literal["events", "attempts"]
Level = int | Literal["all"] | None


def level_of(status: Status) -> int:
    return min(status.levels_completed + 1, status.levels)


def ending_of(step: Step, turns: Sequence[Step]) -> str | None:
    """How the step ended an attempt at a level, if it did."""
    if step.turn and step.levels_completed > turns[step.turn - 1].levels_completed:
        return "level completed"
    return step.attempt_end


def action_text(step: Step) -> str:
    """The action in the player's own terms, such as `ACTION6 x=100 y=28`."""
    if step.action is None:
        return "(no valid action)" if step.turn else "(opening)"
    arguments = step.asked or step.action
    return " ".join(str(value) if key == "action" else f"{key}={compact(value)}" for key, value in arguments.items())


class History:
    """Words for the turns so far, one by one or as attempts at a level."""

    def __init__(self, turns: Sequence[Step]) -> None:
        self._turns = turns

    def lines(
        self, view: View, limit: int, start_turn: int | None = None, end_turn: int | None = None, level: Level = None
    ) -> list[str]:
        latest = self._turns[-1]
        level = level_of(latest) if level is None else level
        start, end = start_turn or 0, latest.turn if end_turn is None else end_turn
        if level != "all" and not 1 <= level <= level_of(latest):
            raise Mistake(f"There is no such level: the levels so far are 1 to {level_of(latest)}.")
        if not 0 <= start <= min(end, latest.turn):
            raise Mistake(f"There are no such turns: the turns so far are 0 to {latest.turn}.")
        steps = [step for step in self._turns if level in ("all", self._played_at(step))]
        groups = [[step] for step in steps] if view == "events" else self._split(steps)
        numbered = [(n, group) for n, group in enumerate(groups, 1) if group[-1].turn >= start and group[0].turn <= end]
        chosen = numbered[-limit:] if start_turn is None else numbered[:limit]
        lines = [self.event(group[0]) if view == "events" else self._attempt(n, group) for n, group in chosen]
        if len(chosen) < len(numbered):
            lines.append(f"{len(numbered) - len(chosen)} more: move start_turn or end_turn to see them.")
        return lines

    def attempts(self) -> str:
        """The latest tries at the current level, for a fresh context."""
        return "\n".join(self.lines("attempts", RECENT_ATTEMPTS)) or "(none yet)"

    def event(self, step: Step) -> str:
        who = f"player {step.role + 1}: " if step.role else ""
        level = f", level {self._played_at(step)}" if step.levels > 1 else ""
        ending = f", {ending}" if (ending := ending_of(step, self._turns)) else ""
        return f"turn {step.turn}: {who}{action_text(step)} -> {step.state}{level}, frames {len(step.frames)}{ending}"

    def _played_at(self, step: Step) -> int:
        return level_of(self._turns[max(0, step.turn - 1)])

    def _split(self, steps: Sequence[Step]) -> list[list[Step]]:
        """An attempt runs to a death, a reset or a completed level. The reset that a death forces stays with it."""
        attempts: list[list[Step]] = []
        for step in (step for step in steps if step.turn):
            before = self._turns[step.turn - 1]
            forced = before.attempt_end == "death" and step.attempt_end == "reset"
            if not attempts or (ending_of(before, self._turns) and not forced):
                attempts.append([])
            attempts[-1].append(step)
        return attempts

    def _attempt(self, number: int, steps: Sequence[Step]) -> str:
        ending = next(filter(None, (ending_of(step, self._turns) for step in steps)), "in progress")
        runs = [(text, len(list(same))) for text, same in groupby(map(action_text, steps))]
        actions = [text if times == 1 else f"{text} x{times}" for text, times in runs[-RECENT_RUNS:]]
        return (
            f"attempt {number}, level {self._played_at(steps[0])}: turns {steps[0].turn} to {steps[-1].turn}, "
            f"{len(steps)} actions, {ending}: {'..., ' if len(runs) > RECENT_RUNS else ''}{', '.join(actions)}"
        )
