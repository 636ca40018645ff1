"""An episode's result, read from its folder."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vista_cli.config.fit import check_fit, is_priced
from vista_cli.config.parts import OUTSIDE_CLIENT
from vista_cli.data import Json, total
from vista_cli.environments.base import Benchmark, Outcome, Task
from vista_cli.report.recorded_scoring import RecordedScoring
from vista_cli.results.events import FINAL_ENDS, Summary, Totals, Usage
from vista_cli.results.layout import broken_link, earlier_attempts
from vista_cli.results.log import LOG, DamagedLog, read_events, read_start, read_summary
from vista_cli.results.migrations import migrate_summary
from vista_cli.results.pictures import Pictures, frame_path
from vista_cli.results.record import RunRecord
from vista_cli.results.tally import Tally, spent, tally_readable


@dataclass(frozen=True, slots=True, kw_only=True)
class EpisodeResult:
    """Where one planned episode stands, finished or not."""

    folder: Path
    task: Task
    repeat: int
    end: str
    outcome: Outcome  # so far, if the end is not final
    totals: Totals
    cause: str | None = None
    damaged: bool = False
    versions: dict[str, str] = field(default_factory=dict)  # that began it
    address: str | None = None  # of the server that began it
    redone: int = 0
    redone_usd: float | None = 0
    seeded_by: int = 0  # the repeat whose game it played
    priced: bool = True  # whether the cost of every call is known
    outside: bool = False  # an outside client played it, whose calls and tokens are not known

    @property
    def final(self) -> bool:
        return self.end in FINAL_ENDS

    @property
    def own_usd(self) -> float | None:
        """Without its earlier attempts. None if it is not known."""
        return self.totals.usd if self.priced else None

    @property
    def usd(self) -> float | None:
        return total([self.own_usd, self.redone_usd])

    @property
    def model_calls(self) -> int | None:
        return None if self.outside else self.totals.model_calls

    @property
    def usage(self) -> Usage | None:
        """None where a model was called, and no tokens were counted."""
        uncounted = self.totals.usage == Usage() and (self.totals.usd_estimated or not self.priced)
        return None if self.outside or uncounted else self.totals.usage


def read_episode(
    folder: Path, record: RunRecord, benchmark: Benchmark, task: Task, repeat: int, verify: bool = False
) -> EpisodeResult:
    start, cause, damaged = None, None, False
    try:
        if problem := broken_link(folder):
            raise DamagedLog(problem)
        start = check_fit(folder, record, task, repeat)
        if summary := read_summary(folder):
            summary = migrate_summary(summary, folder)
            if (summary.task, summary.repeat) != (task.id, repeat):
                raise DamagedLog(f"it ends with the summary of {summary.task}, repeat {summary.repeat}")
            if verify:
                check(folder, benchmark, task, summary)
            end, outcome, totals = str(summary.end), summary.outcome, summary.totals
        else:
            tally = tally_of(folder)
            outcome, totals = benchmark.outcome(task, tally.turns), tally.totals
            end = "running" if (folder / LOG).exists() else "pending"
            if tally.stop:
                end, cause = tally.stop.end, tally.stop.cause
    except (DamagedLog, OSError) as error:
        end, cause, damaged = "error", f"damaged: {error}", True
        outcome, totals = benchmark.outcome(task, []), Totals()
        with suppress(OSError):
            totals.usd, totals.unpriced_calls = spent(folder), tally_readable(folder).totals.unpriced_calls
    attempts = earlier_attempts(folder)
    return EpisodeResult(
        folder=folder,
        task=task,
        repeat=repeat,
        end=end,
        outcome=outcome,
        totals=totals,
        cause=cause,
        damaged=damaged,
        versions=start.versions if start else {},
        address=start.config["model"]["base_url"] if start else None,
        redone=len(attempts),
        redone_usd=total(cost_of_attempt(attempt, record.config) for attempt in attempts),
        seeded_by=start.seeded_by if start else repeat,
        priced=is_priced(start, record.config, totals, folder),
        outside=record.config["model"]["provider"] == OUTSIDE_CLIENT,
    )


def cost_of_attempt(folder: Path, config: Json) -> float | None:
    start = None
    with suppress(DamagedLog):
        start = read_start(folder)
    return spent(folder) if is_priced(start, config, tally_readable(folder).totals, folder) else None


def tally_of(folder: Path) -> Tally:
    tally = Tally()
    for event in read_events(folder):
        if not isinstance(event, Summary):
            tally.apply(event)
    return tally


def check(folder: Path, benchmark: Benchmark, task: Task, summary: Summary) -> None:
    """Recompute the summary from the whole log, and hash every frame."""
    tally = tally_of(folder)
    outcome = summary.outcome if isinstance(benchmark, RecordedScoring) else benchmark.outcome(task, tally.turns)
    if outcome != summary.outcome or (tally.turns and tally.turns[-1].end not in (None, summary.end)):
        raise DamagedLog("the summary's result is not what the turns give")
    if tally.totals != summary.totals:
        raise DamagedLog("the summary's totals are not what the events add up to")
    pictures = Pictures(folder)
    for step in tally.turns:
        for index, expected in enumerate(step.frames):
            if not pictures.intact(path := frame_path(step.turn, index), expected):
                raise DamagedLog(f"{path} is missing or altered")
