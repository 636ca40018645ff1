"""Playing a log's actions into a fresh game, as continuing an episode and checking one both do."""

import asyncio
from collections.abc import AsyncIterator, Sequence

from pydantic_core import from_json, to_json

from vista_cli.environments.base import Game, GameError, InvalidAction, Observation
from vista_cli.harness.arguments import Mistake, validate
from vista_cli.results.events import Step


class Diverged(GameError):
    def __init__(self, turn: int, what: str) -> None:
        self.difference = f"at turn {turn}, {what}"
        super().__init__(f"the game no longer replays the same: {self.difference}. The log is kept; see --redo")


async def replay_turns(game: Game, turns: Sequence[Step]) -> AsyncIterator[tuple[Step, Observation]]:
    """Each turn, with what the game now makes of it. The state and score must repeat; the frames are the caller's."""
    for step in turns:
        await asyncio.sleep(0)  # a long replay must not starve the other episodes' streams
        observation = await replay_step(game, step)
        if observation is None:
            raise Diverged(step.turn, "the action is refused")
        if (observation.state, observation.levels_completed) != (step.state, step.levels_completed):
            raise Diverged(step.turn, "the state or level differs")
        yield step, observation
        as_logged = from_json(to_json(observation.measures, inf_nan_mode="null"))
        if (as_logged, observation.end) != (step.measures, step.end):
            raise Diverged(step.turn, "the score differs")


async def replay_step(game: Game, step: Step) -> Observation | None:
    if step.turn == 0:
        return await game.start()
    if step.action is None:
        return await game.forfeit()
    try:
        return await game.step(validate(game.roles[step.role].action, step.action))
    except (InvalidAction, Mistake):
        return None
