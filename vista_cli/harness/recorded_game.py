"""The game and its log kept in step: playing a turn, and bringing a fresh game up to the log."""

import asyncio
from dataclasses import fields

from pydantic_core import from_json, to_json

from vista_cli.data import Json
from vista_cli.environments.base import Arguments, Game, GameError, InvalidAction, Observation, Status
from vista_cli.files import digest
from vista_cli.harness.arguments import Mistake, validate, written_form
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.screen import to_game
from vista_cli.results.events import Step
from vista_cli.results.log import EventLog
from vista_cli.results.pictures import frame_path

STATUS_FIELDS = [item.name for item in fields(Status)]


class Diverged(GameError):
    def __init__(self, turn: int, what: str) -> None:
        self.difference = f"at turn {turn}, {what}"
        super().__init__(f"the game no longer replays the same: {self.difference}. The log is kept; see --redo")


class RecordedGame:
    """A game whose every turn goes into the log and the frame store."""

    def __init__(self, game: Game, log: EventLog, store: FrameStore) -> None:
        self.game, self._log, self._store = game, log, store
        self._turns = store.turns

    async def open(self, same_pixels: bool = True) -> None:
        """Without `same_pixels`, another program drew the logged frames, so only state and score must repeat."""
        observation: Observation | None = await self.game.start()
        if not self._turns and observation:
            self._record(observation)
            return
        for step in self._turns:
            if step.turn:
                await asyncio.sleep(0)  # a long replay must not starve the other episodes' streams
                observation = await self._replay(step)
            self._check(step, observation, same_pixels)

    async def _replay(self, step: Step) -> Observation | None:
        if step.action is None:
            return await self.game.forfeit()
        try:
            return await self.game.step(validate(self.game.roles[step.role].action, step.action))
        except (InvalidAction, Mistake):
            return None

    def _check(self, step: Step, observation: Observation | None, same_pixels: bool) -> None:
        if observation is None:
            raise Diverged(step.turn, "the action is refused")
        if (observation.state, observation.levels_completed) != (step.state, step.levels_completed):
            raise Diverged(step.turn, "the state or level differs")
        pictures, last = self._store.pictures, observation.frames[-1]
        for index, expected in enumerate(step.frames):
            if not pictures.intact(path := frame_path(step.turn, index), expected):
                lost = next((frame for frame in observation.frames[index:] if digest(frame.png) == expected), None)
                if lost is None:
                    raise Diverged(step.turn, f"{path} is missing or damaged and the game does not draw it again")
                pictures.write(path, lost.png)
        # Another version of the encoder may give other bytes for the same pixels.
        if same_pixels and digest(last.png) != step.frames[-1] and not last.same_pixels(self._store.frame(step.turn)):
            raise Diverged(step.turn, "the last frame differs")
        as_logged = from_json(to_json(observation.measures, inf_nan_mode="null"))
        if (as_logged, observation.end) != (step.measures, step.end):
            raise Diverged(step.turn, "the score differs")

    async def play(self, role: int, call: str, action: Arguments) -> Step:
        kind = self.game.roles[role].action
        asked = written_form(action, kind)
        played = to_game(asked, self._store.scale)
        observation = await self.game.step(validate(kind, played))
        return self._record(observation, role=role, call=call, action=played, asked=asked if asked != played else None)

    async def forfeit(self, role: int, call: str, refusal: str) -> Step | None:
        observation = await self.game.forfeit()
        return self._record(observation, role=role, call=call, refusal=refusal) if observation else None

    def _record(self, observation: Observation, **step: object) -> Step:
        if not observation.frames:
            raise GameError("the game returned no frame")
        values: Json = {name: getattr(observation, name) for name in STATUS_FIELDS} | step
        self._log.append(Step(turn=len(self._turns), frames=self._store.add(observation.frames), **values))
        return self._turns[-1]
