"""One episode's line to the run's control: it passes on charges and progress, and brings back the order to stop."""

import math
import shutil
import time
from contextlib import suppress

from vista_cli.config.plan import EpisodeSpec
from vista_cli.environments.base import Outcome
from vista_cli.environments.registry import get_benchmark
from vista_cli.errors import Halt
from vista_cli.results.events import Event, ExtraUsage, Failure, Reply, Step, Summary
from vista_cli.results.log import EventLog
from vista_cli.results.tally import Tally, has_acted
from vista_cli.runner.control import Control
from vista_cli.runner.progress import Progress

SPARE_BYTES = 4 << 20


def progress_of(spec: EpisodeSpec, state: str, tally: Tally, note: str = "") -> Progress:
    totals, last = tally.totals, tally.turns[-1] if tally.turns else None
    return Progress(
        name=spec.name,
        state=state,
        note=note,
        levels_completed=last.levels_completed if last else 0,
        levels=last.levels if last else 0,
        actions=totals.actions,
        level_began=tally.level_began,
        inherited_actions=totals.inherited.actions if totals.inherited else 0,
        model_calls=totals.model_calls,
        input_tokens=totals.usage.input,
        cached_tokens=totals.usage.cache_read,
        output_tokens=totals.usage.output,
        usd=totals.usd,
        unpriced=totals.unpriced_calls > 0,
    )


def finished_progress(spec: EpisodeSpec, summary: Summary) -> Progress:
    """From the last line of a log alone."""
    tally = Tally()
    tally.totals, tally.level_began = summary.totals, summary.totals.actions
    progress = progress_of(spec, summary.end, tally)
    progress.levels_completed, progress.levels = summary.outcome.levels or (0, 0)
    progress.outcome = summary.outcome
    return progress


class RunSupervisor:
    """The `Supervisor` of an episode that is part of a run."""

    def __init__(self, spec: EpisodeSpec, control: Control) -> None:
        self._spec, self._control = spec, control
        self._tally = Tally()
        self._answers = 0
        self._note = ""
        self._outcome: Outcome | None = None
        self._calling_since: float | None = None
        self._report("running")

    def follow(self, log: EventLog, tally: Tally) -> None:
        """Begin after the log's past has been read, whose cost the control already holds."""
        self._tally = tally
        log.follow(self._apply)
        self._score()
        self._report("running")

    def _apply(self, event: Event) -> None:
        if isinstance(event, Reply):
            self._control.charge(self._spec.name, event.usd if event.billed else 0, answered=True)
        if isinstance(event, Failure | ExtraUsage):
            self._control.charge(self._spec.name, event.usd)
        if isinstance(event, Reply | Failure | Step):
            self._calling_since = None
        if isinstance(event, Step) and self._may_have_scored(event):
            self._score()
        if isinstance(event, Reply) and event.stop == "done":
            self._answers += 1
        if isinstance(event, Step | Reply):
            self._report("running")

    def _may_have_scored(self, step: Step) -> bool:
        """Scoring reads every turn, which is too slow to do after each."""
        before = self._tally.turns[step.turn - 1] if step.turn else None
        return before is None or (before.levels_completed, before.measures) != (step.levels_completed, step.measures)

    def _score(self) -> None:
        if self._tally.turns:
            with suppress(Exception):  # a plug-in's fault is reported when the episode is scored for its log
                self._outcome = get_benchmark(self._spec.config.benchmark).outcome(self._spec.task, self._tally.turns)

    def _report(self, state: str, note: str = "", unanswered: bool = False) -> None:
        self._note = note
        progress = progress_of(self._spec, state, self._tally, note)
        progress.answers, progress.unanswered = self._answers, unanswered
        progress.outcome, progress.calling_since = self._outcome, self._calling_since
        self._control.report(progress)

    def ended(self, end: str, cause: str = "", unanswered: bool = False) -> None:
        self._control.charge(self._spec.name, self._tally.unanswered)  # of a call whose end could not be logged
        self._calling_since = None
        self._score()
        self._report(end, cause, unanswered)

    @property
    def answered(self) -> bool:
        return self._control.answered

    def arm_has_acted(self) -> bool:
        return any(map(has_acted, self._spec.folder.parent.iterdir()))

    async def admit(self, reserve: float | None) -> None:
        if reserve is None:  # until a call has shown its cost, no other runs beside it under a cap
            reserve = 0 if self._tally.totals.model_calls else math.inf
        reserve = max(reserve, self._tally.dearest_call)  # a router can bill more than any price that we know
        if reserve and shutil.disk_usage(self._spec.folder).free < SPARE_BYTES:
            raise Halt("paused", "the disk is too full to be sure of saving a paid reply", whole_run=True)
        await self._control.admit(self._spec.name, reserve)
        self._calling_since = time.time()
        self._report("running", self._note)

    async def wait(self, seconds: float, why: str) -> None:
        self._calling_since = None
        self._report("running", why)
        await self._control.sleep(seconds)

    def warn(self, message: str) -> None:
        self._control.warn(message)
