"""One episode's line to the run's control: it passes on charges and progress, and brings back the order to stop."""

import math
import shutil
import time
from contextlib import suppress

from vista_cli.environments.base import Outcome
from vista_cli.environments.registry import get_benchmark
from vista_cli.plan.episodes import EpisodeSpec
from vista_cli.results.events import Event, ExtraUsage, Failure, Reply, Step
from vista_cli.results.log import EventLog
from vista_cli.results.stored_episode import read_whole
from vista_cli.results.totals import Charge, Tally
from vista_cli.runner.control import Control, progress_of
from vista_cli.stops import FinalEnd, Halt, StopReason

SPARE_BYTES = 4 << 20


class EpisodeSupervisor:
    """The `Supervisor` of an episode that is part of a run."""

    def __init__(self, spec: EpisodeSpec, control: Control) -> None:
        self._spec, self._control = spec, control
        self._tally = Tally()
        self._answers = 0
        self._arm_has_acted = False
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
            self._control.settle(self._spec.name, event.charge.billed, answered=True)
        if isinstance(event, Failure | ExtraUsage):
            self._control.settle(self._spec.name, event.usd)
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

    def _report(self, state: str, note: str = "", reason: StopReason | None = None) -> None:
        self._note = note
        progress = progress_of(self._spec.name, state, self._tally, note)
        progress.answers, progress.reason = self._answers, reason
        progress.outcome, progress.calling_since = self._outcome, self._calling_since
        self._control.report(progress)

    def ended(self, end: FinalEnd | Halt) -> None:
        self._control.settle(self._spec.name, self._tally.usd_in_flight)  # of a call whose end could not be logged
        self._calling_since = None
        self._score()
        if isinstance(end, Halt):
            self._report(end.end, end.cause, None if end.passed_on else end.reason)
        else:
            self._report(end)

    @property
    def calls_work(self) -> bool:
        return self._control.calls_work

    def arm_has_acted(self) -> bool:
        if not self._arm_has_acted:
            self._arm_has_acted = any(read_whole(episode).tally.acted for episode in self._spec.folder.parent.iterdir())
        return self._arm_has_acted

    async def admit(self, highest_cost: Charge) -> None:
        reserve = max(highest_cost.billed, self._tally.dearest_call)  # a router can bill more than any price we know
        if not highest_cost.known and not self._tally.totals.model_calls:
            reserve = math.inf  # so no other call runs beside it under a cap, until it has shown its cost
        if reserve and shutil.disk_usage(self._spec.folder).free < SPARE_BYTES:
            raise Halt(StopReason.DISK, "the disk is too full to be sure of saving a paid reply")
        await self._control.admit(self._spec.name, reserve)
        self._calling_since = time.time()
        self._report("running", self._note)

    async def wait(self, seconds: float, why: str) -> None:
        self._calling_since = None
        self._report("running", why)
        await self._control.sleep(seconds)

    def warn(self, message: str) -> None:
        self._control.warn(message)
