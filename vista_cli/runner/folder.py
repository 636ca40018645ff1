"""Taking charge of a run's folder: one writer, and only changes that leave its scores meaning the same."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from vista_cli import __version__
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.data import differing_keys
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError, suggest
from vista_cli.files import digest, write_atomic
from vista_cli.harness.tools import compact
from vista_cli.results.events import Reply, Step
from vista_cli.results.log import LOG, DamagedLog, read_events
from vista_cli.results.runs import RECORD, RunRecord, read_record, shelve, walk, write_record
from vista_cli.results.tally import spent
from vista_cli.runner.cluster.claims import evict_workers
from vista_cli.runner.episode import Episode

# Keys that may change between commands. Games, traces and guides are checked by their content instead of their path.
FREE_KEYS = (
    *("name", "games", "repeats", "jobs", "executor", "assets", "browser", "limits.usd", "agent.guides"),
    *("model.base_url", "model.api_key_env", "model.traces", "model.price", "model.cache", "model.watch"),
    *("model.timeout_seconds", "model.retry_minutes"),
)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system releases the lock with the process, so a crash leaves nothing to clean up."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another process is writing {folder}. Wait for it, or give this run another name.") from None
    with lock:
        evict_workers(folder)
        yield


def make_records(plan: Plan, versions: dict[str, str]) -> dict[str | None, RunRecord]:
    """What each arm plans, refused if it does not fit what its folder already holds."""
    records = {}
    for arm, config in plan.arms.items():
        specs = [spec for spec in plan.episodes if spec.arm == arm and spec.options.repeat == 0]
        records[arm] = record = RunRecord(
            name=config.name,
            arm=arm,
            benchmark=config.benchmark,
            config=config.model_dump(mode="json", exclude={"arms"}),
            versions=versions,
            games=specs[0].games,
            repeats=config.repeats,
            tasks=[spec.task for spec in specs],
            inputs={spec.task.id: inputs_of(spec) for spec in specs},
        )
        folder = plan.arm_folder(arm)
        if (folder / LOG).exists():
            raise UserError(f"arms: {folder} is an episode's folder. Give the arm another name.")
        if (folder / RECORD).exists() and (changes := refused_changes(read_record(folder), record)) and played(folder):
            raise UserError(
                f"{folder} was started with other settings, and a score must mean one thing. "
                f"Changed: {'; '.join(changes[:12])}. Put them back, or give the run another name (--set name=...)."
            )
    return records


def versions_of(plan: Plan, prepared: dict[str, str]) -> dict[str, str]:
    return {"vista": __version__, "protocol": str(get_benchmark(plan.config.benchmark).protocol)} | prepared


def inputs_of(spec: EpisodeSpec) -> dict[str, str]:
    episode = Episode(spec, Shared())
    inputs = {"prompts": episode.instructions, "tools": episode.tools, "trace": spec.trace, "guide": spec.guides}
    return {name: digest(compact(value).encode()) for name, value in inputs.items() if value}


def refused_changes(old: RunRecord, new: RunRecord) -> list[str]:
    changes = [
        f"{key} ({compact(before)} -> {compact(after)})"
        for key, (before, after) in differing_keys(old.config, new.config).items()
        if not any(key == free or key.startswith(f"{free}.") for free in FREE_KEYS)
    ]
    if old.versions["protocol"] != new.versions["protocol"]:
        changes.append("the benchmark's protocol version")
    if new.repeats < old.repeats:
        changes.append(f"repeats ({old.repeats} -> {new.repeats}; it can only grow)")
    tasks = {task.id: task for task in new.tasks}
    if dropped := [task.id for task in old.tasks if task.id not in tasks]:
        changes.append(f"games (without {', '.join(dropped[:8])}; games can only be added)")
    kept = [task for task in old.tasks if task.id in tasks]
    changes += [f"the game version of {task.id}" for task in kept if task.version != tasks[task.id].version]
    if changes:
        return changes  # prompts and tools follow from those, and would only repeat them
    return [f"the {name} of {t.id}" for t in kept for name in differing_keys(old.inputs[t.id], new.inputs[t.id])]


def played(folder: Path) -> bool:
    """Whether anything here was played or paid for. Until then, a mistyped model or key can simply be put right."""
    try:
        events = (event for episode in walk(folder) for event in read_events(episode))
        return (
            any(isinstance(event, Reply) or (isinstance(event, Step) and event.turn) for event in events)
            or spent_so_far(folder) > 0
        )
    except DamagedLog:
        return True


def write_records(plan: Plan, records: dict[str | None, RunRecord]) -> None:
    for arm, record in records.items():
        folder = plan.arm_folder(arm)
        if (folder / RECORD).exists() and refused_changes(read_record(folder), record):
            for log in folder.glob(f"*/{LOG}"):  # nothing but openings, made under the old settings
                log.unlink()
        write_record(folder, record)
        write_atomic(
            folder / "config.yaml", yaml.safe_dump(record.config, sort_keys=False, allow_unicode=True).encode()
        )


def find_episode(plan: Plan, name: str, option: str) -> EpisodeSpec:
    """By its name within the run, or by its path."""
    specs = {spec.name.lower(): spec for spec in plan.episodes}
    path, root = Path(name).resolve(), plan.folder.resolve()
    within = path.relative_to(root) if path.is_relative_to(root) else Path(name)
    if spec := specs.get(within.as_posix().lower()):
        return spec
    raise UserError(f"{option}: this run has no episode {name}. {suggest(name, specs)}")


def take_over(plan: Plan, prepared: dict[str, str], redo: Sequence[str] = ()) -> dict[str, str]:
    """With the lock held: check everything, then write the records. Gives the versions for new episodes."""
    versions = versions_of(plan, prepared)
    records = make_records(plan, versions)
    again = [find_episode(plan, name, "--redo").folder for name in redo]
    write_records(plan, records)
    for folder in again:
        if (folder / LOG).exists():
            shelve(folder)
    return versions


def spent_so_far(folder: Path) -> float:
    """Over every arm, repeat and earlier attempt, planned now or not."""
    return sum(spent(episode) for episode in walk(folder))
