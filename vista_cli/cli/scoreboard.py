"""Each arm's score while a run goes, worked out as `vista score` does it, and the cost that the run is heading for."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

from vista_cli.errors import UserError
from vista_cli.plan.episodes import Plan
from vista_cli.report.run_result import RunResult, read_run
from vista_cli.results.stored_episode import StoredEpisodes
from vista_cli.results.totals import Basis
from vista_cli.runner.control import Progress
from vista_cli.stops import FINAL_ENDS


class Scoreboard:
    """Starts from the stored logs, and from then on takes the outcomes that episodes report."""

    def __init__(self, plan: Plan, stored: StoredEpisodes) -> None:
        self._runs: dict[str | None, RunResult] = {}
        for arm in plan.arms:
            with suppress(UserError, OSError):  # the display must never be what stops a run
                self._runs[arm] = read_run(plan.arm_folder(arm), playing=stored)
        names = {spec.folder: spec.name for spec in plan.episodes}
        self._names = {arm: [names.get(e.folder, "") for e in run.episodes] for arm, run in self._runs.items()}
        self.bases: dict[str, Basis] = {}  # of each episode's dollars
        self.scores: dict[str, float | None] = {}  # each episode's
        self.totals: dict[str | None, float | None] = {}  # each arm's
        self.metric = "score"
        for arm, run in self._runs.items():
            self.bases |= dict.fromkeys(self._names[arm], run.usd_basis)
            self._score(arm)

    def update(self, progress: Mapping[str, Progress]) -> None:
        for arm, run in self._runs.items():
            changed = False
            for index, name in enumerate(self._names[arm]):
                outcome = progress[name].outcome if name in progress else None
                if outcome is not None and outcome != run.episodes[index].outcome:
                    run.episodes[index] = replace(run.episodes[index], outcome=outcome)
                    changed = True
            if changed:
                self._score(arm)

    def usd_to_come(self, progress: Mapping[str, Progress]) -> float | None:
        """If each unfinished episode comes to the mean of its arm's finished ones. None until every arm has one."""
        to_come = 0.0
        for names in self._names.values():
            episodes = [progress[name] for name in names if name in progress]
            finished = [each.charge.amount for each in episodes if each.state in FINAL_ENDS]
            if not finished:
                return None
            mean = fmean(finished)
            to_come += sum(max(0, mean - each.charge.amount) for each in episodes if each.state not in FINAL_ENDS)
        return to_come

    def _score(self, arm: str | None) -> None:
        run = self._runs[arm].as_scored()
        self.metric, self.totals[arm] = run.scoring.metric, run.score_so_far()
        for name, episode in zip(self._names[arm], run.episodes, strict=True):
            self.scores[name] = episode.outcome.score
