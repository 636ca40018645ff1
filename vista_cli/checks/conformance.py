"""Whether a task keeps the contract: it starts, shows something, takes steps, repeats itself and can be scored."""

import json
import random
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from vista_cli.config.limits import Limits
from vista_cli.config.schema import AgentConfig
from vista_cli.data import Json
from vista_cli.environments.base import Benchmark, GameError, Options, Task
from vista_cli.environments.frame import Frame
from vista_cli.environments.shared import Shared
from vista_cli.harness.arguments import PLAY
from vista_cli.harness.harness import Harness
from vista_cli.harness.replaying import Diverged
from vista_cli.models.keyless.moves import candidate_moves, pixels_of
from vista_cli.results.events import Call, Start, Step
from vista_cli.results.log import EventLog
from vista_cli.results.pictures import frame_path
from vista_cli.results.totals import Tally

STEPS = 6


@dataclass(frozen=True, slots=True)
class Conformance:
    faults: list[str]
    turns: Sequence[Step]  # none if the game did not start


async def conformance_of(
    benchmark: Benchmark, task: Task, options: Options, shared: Shared, steps: int = STEPS
) -> Conformance:
    """Play a few moves with no model, then continue that log in a second game, as a restarted run would."""
    # A short limit, so that what a game checks at its end, such as an objective that never resolved, is checked.
    options = replace(options, actions=steps, level_cutoff=None)
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(benchmark, task, options, shared, Path(scratch))
        try:
            faults = await trial.play()
            if options.clock == "virtual" or not benchmark.clocked:
                await Trial(benchmark, task, options, shared, Path(scratch)).repeat()
        except Diverged as error:
            faults.append(f"does not repeat: {error.difference}")
        except Exception as error:
            cause = str(error) if isinstance(error, GameError) else repr(error)
            faults = [f"{'fails while playing' if trial.tally.turns else 'fails to start'}: {cause}"]
    return Conformance(faults, trial.tally.turns)


class Trial:
    """One game of the task, played with no model into a scratch folder."""

    def __init__(self, benchmark: Benchmark, task: Task, options: Options, shared: Shared, folder: Path) -> None:
        self.benchmark, self.task, self.options = benchmark, task, options
        self.log, self.tally = EventLog(folder), Tally()
        self.log.follow(self.tally.apply)
        settings = AgentConfig(scale=1, shown_frames=1)
        game = benchmark.game(task, options, shared)
        self.harness = Harness(game, self.log, self.tally, settings, Limits(actions=options.actions))

    async def play(self) -> list[str]:
        harness, rng = self.harness, random.Random(0)
        try:
            self.log.open()
            self.log.append(Start(benchmark=self.benchmark.name, task=self.task))
            await harness.open()
            for number in range(4 * self.options.actions):
                if not harness.end:
                    move = json.dumps(rng.choice(self.moves(number)))
                    self.log.append(await harness.call(harness.role, Call(str(number), PLAY, move)))
            return self.judge()
        finally:
            self.log.close()
            await harness.close()

    def moves(self, number: int) -> list[Json]:
        harness = self.harness
        last = harness.turns[-1]
        status = harness.presenter.latest_status(harness.role)
        screen = partial(pixels_of, harness.store.show(last.turn, len(last.frames) - 1), harness.pictures)
        schema = harness.tools(harness.role)[0]["parameters"]
        # A switch that is a move by itself, such as `restart`, is played once: a run will need it to work.
        switches = [{name: True} for name, kind in schema["properties"].items() if kind.get("type") == "boolean"]
        if switches and "required" not in schema and number == self.options.actions // 2:
            return switches
        return candidate_moves(schema, status, screen)

    def judge(self) -> list[str]:
        turns, faults = self.tally.turns, []
        paths = (frame_path(step.turn, len(step.frames) - 1) for step in turns)
        frames = (Frame.from_png(self.harness.pictures.read(path)).colours for path in paths)
        if all(colours.min() == colours.max() for colours in frames):
            faults.append("stays blank: every frame is one flat colour")
        if not any(step.action for step in turns):
            faults.append("takes no step: it refuses the moves that its schema and `available` offer")
        if fault := self.benchmark.fault(self.task, turns):
            faults.append(fault)
        lowest, now = (self.benchmark.outcome(self.task, played) for played in ([], turns))
        if json.loads(json.dumps(now.details)) != now.details:
            faults.append("cannot be scored from its log: the outcome's details are not plain JSON")
        if lowest.score is not None and now.score is not None and now.score < lowest.score:
            faults.append("scores below its score with no turns, which must be the lowest")
        return faults

    async def repeat(self) -> None:
        try:
            self.log.open()
            await self.harness.recorded.open()
        finally:
            self.log.close()
            await self.harness.close()
