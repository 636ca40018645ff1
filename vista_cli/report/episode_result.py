"""An episode's result, read from its folder."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vista_cli.config.fit import check_fit
from vista_cli.environments.base import Benchmark, Outcome, Task
from vista_cli.report.recorded_scoring import RecordedScoring
from vista_cli.results.events import FINAL_ENDS, Summary, Totals
from vista_cli.results.layout import broken_link, earlier_attempts
from vista_cli.results.log import LOG, DamagedLog, read_events, read_summary
from vista_cli.results.migrations import migrate_summary
from vista_cli.results.pictures import Pictures, frame_path
from vista_cli.results.record import RunRecord
from vista_cli.results.tally import Tally, spent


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
    redone_usd: float = 0

    @property
    def final(self) -> bool:
        return self.end in FINAL_ENDS

    @property
    def usd(self) -> float:
        return self.totals.usd + self.redone_usd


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
            totals.usd = spent(folder)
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
        redone_usd=sum(map(spent, attempts)),
    )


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
