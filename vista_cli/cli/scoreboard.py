"""Each arm's score while a run goes, worked out as `vista score` does it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from vista_cli.config.plan import Plan
from vista_cli.errors import UserError
from vista_cli.report.run_result import RunResult, read_run
from vista_cli.report.scores import run_entry
from vista_cli.runner.progress import Progress


class Scoreboard:
    """Reads the run's folder once, and from then on takes the outcomes that episodes report."""

    def __init__(self, plan: Plan) -> None:
        self._runs: dict[str | None, RunResult] = {}
        for arm in plan.arms:
            with suppress(UserError, OSError):  # the display must never be what stops a run
                self._runs[arm] = read_run(plan.arm_folder(arm), playing=True)
        names = {spec.folder: spec.name for spec in plan.episodes}
        self._names = {arm: [names.get(e.folder, "") for e in run.episodes] for arm, run in self._runs.items()}
        self.bases: dict[str, str] = {}  # each episode's `usd_basis`
        self.scores: dict[str, float | None] = {}  # each episode's
        self.totals: dict[str | None, float | None] = {}  # each arm's
        self.metric = "score"
        for arm, run in self._runs.items():
            basis: str = run_entry(run)["usd_basis"]
            self.bases |= dict.fromkeys(self._names[arm], basis)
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

    def _score(self, arm: str | None) -> None:
        run = self._runs[arm].as_scored()
        self.metric, self.totals[arm] = run.benchmark.metric, run.score_so_far()
        for name, episode in zip(self._names[arm], run.episodes, strict=True):
            self.scores[name] = episode.outcome.score
