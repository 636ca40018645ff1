"""What a submission will send, read from the logs and checked before any request leaves."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from vista_cli.environments.arc.benchmark import ArcAgi3
from vista_cli.environments.arc.catalog import official_id, pinned_baselines
from vista_cli.errors import UserError
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.run_result import RunResult
from vista_cli.results.events import Step
from vista_cli.results.log import DamagedLog, read_events
from vista_cli.terminal import listed

RESET = "RESET"


class Incomplete(Exception):
    """The run has episodes still to play."""


@dataclass(frozen=True)
class Play:
    """One episode, as the server is to play it."""

    episode: EpisodeResult
    turns: Sequence[Step]
    seed: int

    @property
    def game_id(self) -> str:
        return official_id(self.episode.task)

    @property
    def actions(self) -> int:
        return len(self.turns) - 1

    @property
    def other_seed(self) -> bool:
        """Whether the server, which plays seed 0, may deal another game. No pinned public game takes a seed."""
        return self.seed != 0 and pinned_baselines(self.game_id) is None

    def early_resets(self) -> list[int]:
        """The turns that reset a level before any action in it."""
        found, untouched = [], True
        for before, step in pairwise(self.turns):
            reset = step.action is not None and step.action["action"] == RESET
            if reset and untouched:
                found.append(step.turn)
            untouched = reset or step.levels_completed > before.levels_completed
        return found


def read_plays(run: RunResult, repeat: int | None, competition: bool) -> list[Play]:
    if run.record.benchmark != ArcAgi3.name:
        raise UserError(f"{run.folder} is a run of {run.record.benchmark}. Scorecards are for {ArcAgi3.name} alone.")
    if damaged := next((episode for episode in run.episodes if episode.damaged), None):
        raise UserError(f"{damaged.folder} is {damaged.cause}")
    if missing := [episode.folder.name for episode in run.episodes if not episode.final]:
        raise Incomplete(f"{run.folder} is incomplete ({listed(missing)}). Finish it with `vista run` first.")
    repeats = sorted({episode.repeat for episode in run.episodes})
    chosen = repeats[0] if repeat is None else repeat
    if chosen not in repeats:
        raise UserError(f"--repeat: {run.folder} has no repeat {chosen}. Choose from: {listed(repeats)}.")
    plays = [read_play(run, episode) for episode in run.episodes if episode.repeat == chosen]
    early = [f"{play.episode.task.id} turn {turns[0]}" for play in plays if (turns := play.early_resets())]
    if early and not competition:
        raise UserError(
            f"This run needs competition mode: add --competition. It resets at the start of a level ({listed(early)}), "
            "where an ordinary scorecard would restart the whole game and give another score."
        )
    return plays


def read_play(run: RunResult, episode: EpisodeResult) -> Play:
    """Scoring reads only a log's summary, so damage further up first shows here."""
    try:
        turns = [event for event in read_events(episode.folder) if isinstance(event, Step)]
        if not turns or run.scorer.outcome(episode.task, turns) != episode.outcome:
            raise DamagedLog("its turns do not give the result in its summary")
        if not all("action" in (step.action or {}) for step in turns[1:]):
            raise DamagedLog("a turn has no action")
    except DamagedLog as error:
        raise UserError(f"{episode.folder} is damaged: {error}") from None
    return Play(episode, turns, run.config.seed + (episode.start.seeded_by if episode.start else episode.repeat))
