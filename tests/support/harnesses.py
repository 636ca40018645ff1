"""A harness to call directly, over a practice game or over frames that a test makes up."""

import asyncio
import json
import tempfile
from pathlib import Path

from vista_cli.agent.episode import Episode
from vista_cli.config.limits import Limits
from vista_cli.config.load import load_config
from vista_cli.environments.base import Arguments, Game, Observation, Role
from vista_cli.environments.frame import Frame
from vista_cli.environments.shared import Shared
from vista_cli.harness.harness import Harness
from vista_cli.plan.episodes import make_plan
from vista_cli.results.events import Call, Picture, Start
from vista_cli.results.log import EventLog
from vista_cli.results.totals import Tally


class Slides(Game):
    """Shows the given turns, each a list of frames, whatever is played."""

    roles = (Role(briefing="Watch.", action=Arguments, controls="Next."),)

    def __init__(self, turns):
        self.turns = iter(turns)

    async def start(self):
        return Observation(frames=next(self.turns))

    async def step(self, action):
        return await self.start()


class Seat:
    def __init__(self, game="flash", slides=None, played=True, **agent):
        settings = [f"games={game}", *(f"agent.{key}={value}" for key, value in agent.items())]
        (spec,) = make_plan(load_config(None, settings), Path(tempfile.mkdtemp(dir="."))).episodes
        self.folder = spec.folder
        if slides is None:
            episode = Episode(spec, Shared())
            self.harness, self.log, self.instructions = episode.harness, episode.log, episode.instructions[0]
            asyncio.run(episode.open({}))
            return
        self.log, tally = EventLog(spec.folder), Tally()
        self.log.follow(tally.apply)
        self.harness = Harness(
            Slides(slides), self.log, tally, spec.config.agent, Limits.model_construct(actions=len(slides) - 1)
        )
        self.log.open()
        self.log.append(Start(benchmark="slides", task=spec.task))
        asyncio.run(self.harness.open())
        for _ in slides[1:] if played else ():
            self.call("play")

    def call(self, tool, text=None, /, **arguments):
        call = Call("id", tool, json.dumps(arguments) if text is None else text)
        result = asyncio.run(self.harness.call(0, call))
        self.log.append(result)
        return result

    def text(self, tool, /, **arguments):
        return "\n".join(part for part in self.call(tool, **arguments).parts if isinstance(part, str))

    def press(self, *numbers):
        return [self.call("play", action=f"ACTION{number}" if number else "RESET") for number in numbers][-1]

    def images(self, result):
        pictures = (part for part in result.parts if isinstance(part, Picture))
        return [Frame.from_png(self.harness.pictures.read(picture.path)).colours for picture in pictures]

    @property
    def turn(self):
        return self.harness.turns[-1].turn

    @property
    def tools(self):
        return [tool["name"] for tool in self.harness.tools(0)]
