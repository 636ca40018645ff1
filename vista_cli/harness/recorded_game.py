"""The game and its log kept in step: playing a turn, and bringing a fresh game up to the log."""

from dataclasses import fields

from vista_cli.data import Json
from vista_cli.environments.base import Arguments, Game, GameError, Observation, Status
from vista_cli.files import digest
from vista_cli.harness.arguments import validate, written_form
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.replaying import Diverged, replay_turns
from vista_cli.harness.screen import to_game
from vista_cli.results.events import Step
from vista_cli.results.log import EventLog
from vista_cli.results.pictures import frame_path

STATUS_FIELDS = [item.name for item in fields(Status)]


class RecordedGame:
    """A game whose every turn goes into the log and the frame store."""

    def __init__(self, game: Game, log: EventLog, store: FrameStore) -> None:
        self.game, self._log, self._store = game, log, store
        self._turns = store.turns

    async def open(self, same_pixels: bool = True) -> None:
        """Without `same_pixels`, another program drew the logged frames, so only state and score must repeat."""
        if not self._turns:
            self._record(await self.game.start())
            return
        async for step, observation in replay_turns(self.game, self._turns):
            self._check_frames(step, observation, same_pixels)

    def _check_frames(self, step: Step, observation: Observation, same_pixels: bool) -> None:
        """A frame whose file was lost is written again."""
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
