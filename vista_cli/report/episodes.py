"""An episode's result, read from its folder."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vista_cli.environments.base import Benchmark, Outcome, Task
from vista_cli.results.events import FINAL_ENDS, Summary, Totals
from vista_cli.results.log import LOG, DamagedLog, read_events, read_summary
from vista_cli.results.pictures import Pictures, frame_path
from vista_cli.results.runs import earlier_attempts
from vista_cli.results.tally import Tally, spent


@dataclass(frozen=True, slots=True, kw_only=True)
class EpisodeResult:
    folder: Path
    task: Task
    repeat: int
    end: str
    outcome: Outcome  # so far, if the end is not final
    totals: Totals
    cause: str | None = None
    damaged: bool = False
    redone: int = 0
    redone_usd: float = 0

    @property
    def final(self) -> bool:
        return self.end in FINAL_ENDS

    @property
    def usd(self) -> float:
        return self.totals.usd + self.redone_usd


def read_episode(folder: Path, benchmark: Benchmark, task: Task, repeat: int, verify: bool = False) -> EpisodeResult:
    cause, damaged = None, False
    try:
        summary = read_summary(folder)
        if summary and (summary.task, summary.repeat) != (task.id, repeat):
            raise DamagedLog(f"it is the log of {summary.task}, repeat {summary.repeat}")
        if summary and verify:
            check(folder, benchmark, task, summary)
        if summary:
            end, outcome, totals = str(summary.end), summary.outcome, summary.totals
        else:
            tally = count(folder)
            end = tally.stop.end if tally.stop else "running" if (folder / LOG).exists() else "pending"
            cause, outcome, totals = (
                tally.stop.cause if tally.stop else None,
                benchmark.outcome(task, tally.turns),
                tally.totals,
            )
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
        redone=len(attempts),
        redone_usd=sum(map(spent, attempts)),
    )


def count(folder: Path) -> Tally:
    tally = Tally()
    for event in read_events(folder):
        if not isinstance(event, Summary):
            tally.apply(event)
    return tally


def check(folder: Path, benchmark: Benchmark, task: Task, summary: Summary) -> None:
    """Recompute the summary from the whole log, and hash every frame."""
    tally = count(folder)
    if benchmark.outcome(task, tally.turns) != summary.outcome or (
        tally.turns and tally.turns[-1].end not in (None, summary.end)
    ):
        raise DamagedLog("the summary's result is not what the turns give")
    if tally.totals != summary.totals:
        raise DamagedLog("the summary's totals are not what the events add up to")
    pictures = Pictures(folder)
    for step in tally.turns:
        for index, expected in enumerate(step.frames):
            if not pictures.intact(path := frame_path(step.turn, index), expected):
                raise DamagedLog(f"{path} is missing or altered")
