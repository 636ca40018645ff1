"""Where one planned episode stands, finished or not."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from vista_cli.config.stored import changes_of_meaning
from vista_cli.environments.base import Outcome, Task
from vista_cli.report.scoring import SavedScoring, Scorer
from vista_cli.results import migrations
from vista_cli.results.events import Header, Summary
from vista_cli.results.looks import LOOK_KINDS
from vista_cli.results.pictures import Pictures, frame_path
from vista_cli.results.record import RunRecord
from vista_cli.results.stored_episode import StoredEpisode, read_whole
from vista_cli.results.totals import NO_USAGE, UNKNOWN, Charge, Totals, Usage
from vista_cli.stops import FINAL_ENDS, VERDICTS
from vista_cli.terminal import listed


@dataclass(frozen=True, slots=True, kw_only=True)
class EpisodeResult:
    folder: Path
    task: Task
    repeat: int
    end: str
    outcome: Outcome  # so far, if the end is not final
    totals: Totals
    own_charge: Charge = field(default_factory=Charge)  # without its earlier attempts
    cause: str | None = None
    damaged: bool = False
    stopped_after: int | None = None  # the last turn that is scored, if it reached an allowance
    start: Header | None = None
    outside: bool = False  # an outside client played it, whose calls and tokens are not known
    attempts: tuple[Charge, ...] = ()  # the cost of each that `--redo` set aside

    @property
    def final(self) -> bool:
        return self.end in FINAL_ENDS

    @property
    def charge(self) -> Charge:
        return sum(self.attempts, self.own_charge)

    @property
    def model_calls(self) -> int | None:
        return None if self.outside else self.totals.model_calls

    @property
    def usage(self) -> Usage | None:
        """None where a model was called, and no tokens were counted."""
        called = self.totals.usd_estimated or not self.own_charge.known
        return None if called and self.totals.usage == NO_USAGE else self.totals.usage

    @property
    def looks(self) -> dict[str, int]:
        return {kind: self.totals.looks.get(kind, 0) for kind in LOOK_KINDS}

    @property
    def looks_beyond_context(self) -> int | None:
        """None where an outside client, which drops context unseen, may have made more."""
        counted = self.totals.looks_beyond_context
        return None if self.outside and self.looks["earlier"] > counted else counted


def as_damaged(episode: EpisodeResult, scorer: Scorer, cause: str) -> EpisodeResult:
    """It counts as missing, and keeps its cost."""
    outcome = scorer.outcome(episode.task, [])
    return replace(episode, end="error", outcome=outcome, totals=Totals(), cause=cause, damaged=True)


def episode_result(
    stored: StoredEpisode,
    record: RunRecord,
    scorer: Scorer,
    task: Task,
    repeat: int,
    *,
    outside: bool,
    attempts: tuple[Charge, ...],
    verify: bool = False,
) -> EpisodeResult:
    start, summary, stop = stored.start, stored.summary, stored.tally.stop
    foreign = misfit(start, record, task, repeat) if start else stored.damage
    damage = foreign or stored.damage
    if summary and not damage:
        damage = fault_in_summary(stored.folder, summary, scorer, task, repeat, verify)
    end: str
    if summary:
        end, outcome, totals = summary.end, summary.outcome, summary.totals
    else:
        end = stop.end if stop else "running" if stored.exists else "pending"
        outcome, totals = scorer.outcome(task, [] if damage else stored.tally.turns), stored.totals
    charge = stored.charge if damage else totals.charge
    episode = EpisodeResult(
        folder=stored.folder,
        task=task,
        repeat=repeat,
        end=end,
        outcome=outcome,
        totals=totals,
        own_charge=UNKNOWN if outside else charge,
        cause=stop.cause if stop else None,
        start=None if foreign else start,
        outside=outside,
        attempts=attempts,
    )
    return as_damaged(episode, scorer, f"damaged: {damage}") if damage else episode


def fault_in_summary(
    folder: Path, summary: Summary, scorer: Scorer, task: Task, repeat: int, verify: bool
) -> str | None:
    """With `verify`, the summary is worked out again from the whole log, and every frame is hashed."""
    if (summary.task, summary.repeat) != (task.id, repeat):
        return f"it ends with the summary of {summary.task}, repeat {summary.repeat}"
    if not verify:
        return None
    whole, pictures = read_whole(folder), Pictures(folder)
    if whole.damage:
        return whole.damage
    turns = whole.tally.turns
    outcome = summary.outcome if isinstance(scorer, SavedScoring) else scorer.outcome(task, turns)
    last_end = turns[-1].end if turns else None
    end_fits = summary.end == last_end if last_end else summary.end not in VERDICTS
    if outcome != summary.outcome or not end_fits:
        return "the summary's result is not what the turns give"
    if whole.totals != summary.totals:
        return "the summary's totals are not what the events add up to"
    for step in turns:
        for index, expected in enumerate(step.frames):
            if not pictures.intact(path := frame_path(step.turn, index), expected):
                return f"{path} is missing or altered"
    return None


def misfit(start: Header, record: RunRecord, task: Task, repeat: int) -> str | None:
    """Why an episode cannot count as the run's play of this task and repeat, wherever its folder came from."""
    if (start.task.id, start.repeat) != (task.id, repeat):
        return f"it is the log of {start.task.id}, repeat {start.repeat}"
    changes = changes_of_meaning(record.config, start.config)
    if start.task.version != task.version:
        changes.append("the game's version")
    if start.versions.get("protocol") not in record.versions["protocol"]:
        changes.append("the benchmark's protocol version")
    if task.id in record.inputs:
        planned = record.inputs[task.id]
        changes += changed_inputs(migrations.inputs_of_episode(start, planned), planned)
    return f"it was played with other settings than this run's: {listed(changes, 8, '; ')}" if changes else None


def changed_inputs(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [f"the {name}" for name in before | after if before.get(name) != after.get(name)]
