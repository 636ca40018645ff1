"""`vista score --replay`: a run's actions, played again on the real games.

The results may be someone else's. They give only data: the games, the browser and the scoring are this machine's.
"""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vista_cli.agent.episode import BROWSER
from vista_cli.environments.base import Game, GameError, Observation
from vista_cli.environments.frame import Frame
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.files import digest
from vista_cli.harness.recorded_game import STATUS_FIELDS
from vista_cli.harness.replaying import Diverged, replay_turns
from vista_cli.plan.episodes import options_of, read_catalog
from vista_cli.report.episode_result import EpisodeResult, as_damaged
from vista_cli.report.run_result import RunResult
from vista_cli.results import migrations
from vista_cli.results.events import Step
from vista_cli.results.pictures import Pictures, frame_path
from vista_cli.results.record import RunRecord
from vista_cli.results.stored_episode import read_whole
from vista_cli.results.totals import Tally
from vista_cli.terminal import count

FEWEST_JOBS = 4
# `replay_turns` checks the measures, and releases have worded the available actions differently.
CHECKED = [name for name in STATUS_FIELDS if name not in ("measures", "available")]


def replayed(runs: Sequence[RunResult], assets: Path | None) -> list[RunResult]:
    """The runs, which have been verified. An episode that comes out differently becomes a damaged one."""
    replays = [Replay(run, assets) for run in runs]

    async def play_all() -> list[RunResult]:
        jobs = asyncio.Semaphore(max(FEWEST_JOBS, os.cpu_count() or 1))
        async with Shared() as shared:
            for replay in replays:
                await replay.prepare(shared)
            return await asyncio.gather(*(replay.play(shared, jobs) for replay in replays))

    return asyncio.run(play_all())


class Replay:
    """Of one run or arm."""

    def __init__(self, run: RunResult, assets: Path | None) -> None:
        self._run, self._versions = run, dict[str, str]()
        try:
            self._benchmark = get_benchmark(run.record.benchmark)
            uses_assets = self._benchmark.needs_assets or run.config.assets
            games = run.config.games or [task.id for task in run.record.tasks]
            ours = {"assets": assets if uses_assets else None, "browser": None, "games": games}
            self._config = run.config.model_copy(update=ours | {"benchmark": run.record.benchmark})
            self._assets, self._catalog = read_catalog(self._config)
        except UserError as error:
            advice = " Name the run's games with --assets." if run.config.assets and not assets else ""
            raise UserError(f"--replay: {run.label} cannot be played again. {error}{advice}") from None
        self._tasks = {task.id: task for task in self._catalog.tasks}

    async def prepare(self, shared: Shared) -> None:
        options = options_of(self._config, next(iter(self._tasks.values())), self._assets, repeat=0)
        self._versions = await self._benchmark.prepare(options, shared)

    async def play(self, shared: Shared, jobs: asyncio.Semaphore) -> RunResult:
        async def checked(episode: EpisodeResult) -> EpisodeResult:
            async with jobs:
                tally = read_whole(episode.folder).tally
                difference = await self._difference(episode, tally, shared)
            if difference:
                return as_damaged(episode, self._benchmark, f"does not replay: {difference}")
            task = self._tasks[episode.task.id]
            return replace(episode, task=task, outcome=self._benchmark.outcome(task, tally.turns))

        # The longest start first, so that none is left to run alone at the end.
        begun = [episode for episode in self._run.episodes if episode.totals.frames]
        begun.sort(key=lambda episode: -episode.totals.frames)
        results = {episode.folder: episode for episode in await asyncio.gather(*map(checked, begun))}
        episodes = [results.get(episode.folder, episode) for episode in self._run.episodes]
        replay = what_it_showed(episodes)
        return replace(self._run, record=self._record(), scorer=self._benchmark, episodes=episodes, replay=replay)

    def _record(self) -> RunRecord:
        """With this machine's tasks and counts of them, so that a subset cannot pass for the whole benchmark."""
        record, catalog = self._run.record, self._catalog
        tasks = [self._tasks.get(task.id, task) for task in record.tasks]
        games, planned = {task.game for task in tasks}, {task.id for task in tasks}.union(self._run.left_out)
        unplanned = sum(task.game in games and task.id not in planned for task in catalog.tasks)
        left_out = unplanned if self._run.left_out else catalog.left_out + unplanned
        return replace(
            record, tasks=tasks, games=max(record.games, catalog.games), left_out=max(record.left_out, left_out)
        )

    async def _difference(self, episode: EpisodeResult, tally: Tally, shared: Shared) -> str | None:
        task = self._tasks.get(episode.task.id)
        if task is None or episode.task.version not in (task.version, *task.former_versions):
            return f"it is of {episode.task.id} {episode.task.version}, and the games here do not have that version"
        assert episode.start
        options = options_of(self._config, task, self._assets, episode.start.seeded_by)
        if tally.totals.actions > options.actions:
            return f"it has {count(tally.totals.actions, 'action')}, and its limit is {options.actions:,}"
        game = self._benchmark.game(task, options, shared)
        game.turns_without_own_resets = migrations.turns_without_own_resets(tally.versions_by_turn)
        try:
            frame_difference = await play_again(game, tally.turns, Pictures(episode.folder))
        except Diverged as error:
            return error.difference
        except Exception as error:
            return f"the game failed here: {error if isinstance(error, GameError) else repr(error)}"
        finally:
            with suppress(Exception):
                await game.close()
        # With the task as this machine has it, since the results hold their own copy of its baselines.
        if episode.final and (score := self._benchmark.outcome(task, tally.turns).score) != episode.outcome.score:
            return f"it records a score of {episode.outcome.score}, and its turns give {score}"
        browsers = {versions.get(BROWSER) for versions in tally.versions} - {self._versions.get(BROWSER)}
        if frame_difference and browsers:
            theirs, ours = ", ".join(map(str, browsers)), self._versions.get(BROWSER)
            return f"{frame_difference}. Its states and score repeat. It used Chromium {theirs}, and this is {ours}"
        return frame_difference


async def play_again(game: Game, turns: Sequence[Step], pictures: Pictures) -> str | None:
    """Gives the first difference in the frames. Any other is raised, and so is reported in preference."""
    found = None
    async for step, observation in replay_turns(game, turns):
        for name in CHECKED:
            if getattr(observation, name) != getattr(step, name):
                raise Diverged(step.turn, f"`{name}` differs")
        if step is not turns[-1] and (step.end or turns[step.turn + 1].role != step.next_role):
            raise Diverged(step.turn + 1, "it was not that player's turn" if not step.end else "the game was over")
        found = found or difference_in_frames(step, observation, pictures)
    return found


def difference_in_frames(step: Step, observation: Observation, pictures: Pictures) -> str | None:
    if len(observation.frames) != len(step.frames):
        return (
            f"at turn {step.turn}, the game draws {len(observation.frames)} frames and the log has {len(step.frames)}"
        )
    for index, (frame, logged) in enumerate(zip(observation.frames, step.frames, strict=True)):
        if not is_stored_as(frame, logged, frame_path(step.turn, index), pictures):
            return f"at turn {step.turn}, frame {index} differs"
    return None


def is_stored_as(frame: Frame, logged: str, path: str, pictures: Pictures) -> bool:
    """Another version of the encoder may give other bytes for the same pixels."""
    if digest(frame.png) == logged:
        return True
    try:
        stored = Frame.from_png(pictures.read(path))
        return stored.size == frame.size and frame.same_pixels(stored)
    except (OSError, SyntaxError, ValueError):
        return False


def what_it_showed(episodes: Sequence[EpisodeResult]) -> str:
    sound = [episode.totals for episode in episodes if episode.totals.frames]
    actions, frames = sum(each.actions for each in sound), sum(each.frames for each in sound)
    return (
        f"Played again on this machine's games: in {len(sound):,} of {count(len(episodes), 'episode')}, the "
        f"{count(actions, 'action')} gave the stored {count(frames, 'frame')}, states and scores. "
        "That does not show who chose the actions, how many tries went before, or what they cost."
    )
