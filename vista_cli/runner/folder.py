"""Taking charge of a run's folder: one writer, and only changes that leave its scores meaning the same."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from vista_cli import __version__
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.environments.registry import get_benchmark
from vista_cli.errors import UserError, suggest
from vista_cli.files import write_atomic
from vista_cli.results.events import Reply, Step
from vista_cli.results.log import LOG, DamagedLog, read_events, read_summary
from vista_cli.results.runs import RECORD, RunRecord, episode_name, read_record, shelve, walk, write_record
from vista_cli.results.tally import spent
from vista_cli.runner.cluster.claims import evict_workers
from vista_cli.runner.records import continued, make_record, refused_changes

CONFIG = "config.yaml"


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


def take_over(plan: Plan, prepared: dict[str, str], redo: Sequence[str] = ()) -> dict[str, str]:
    """With the lock held: check everything, then write the records. Gives the versions for new episodes."""
    versions = {"vista": __version__, "protocol": str(get_benchmark(plan.config.benchmark).protocol)} | prepared
    records = {plan.arm_folder(arm): make_record(plan, arm, versions) for arm in plan.arms}
    for folder, record in records.items():
        check_fits(folder, record)
    for episode in [find_episode(plan, name, "--redo").folder for name in redo]:
        if (episode / LOG).exists():
            shelve(episode)
    for folder, record in records.items():
        save(folder, record)
    return versions


def check_fits(folder: Path, record: RunRecord) -> None:
    rename = "give the run another name (--set name=...)"
    if (folder / RECORD).exists():
        if (changes := refused_changes(read_record(folder), record)) and played(folder):
            raise UserError(
                f"{folder} was started with other settings, and a score must mean one thing. "
                f"Changed: {'; '.join(changes[:12])}. Put them back, or {rename}."
            )
    elif any(folder.glob(f"*/{RECORD}")):
        raise UserError(f"{folder} holds a run with arms, and this config has none. Put them back, or {rename}.")
    elif (folder / LOG).exists() or (folder / CONFIG).exists() or any(folder.glob(f"*/{LOG}")):
        raise UserError(f"{folder} has no {RECORD}, but holds files that a run would write. Move them, or {rename}.")


def played(folder: Path) -> bool:
    """Whether anything here was played or paid for. Until then, a mistyped model or key can simply be put right."""
    try:
        events = (event for episode in walk(folder) for event in read_events(episode))
        moved = any(isinstance(event, Reply) or (isinstance(event, Step) and event.turn) for event in events)
    except DamagedLog:
        return True
    return moved or spent_so_far(folder) > 0


def save(folder: Path, record: RunRecord) -> None:
    old = read_record(folder) if (folder / RECORD).exists() else None
    if old and refused_changes(old, record):
        for log in folder.glob(f"*/{LOG}"):  # nothing but openings, made under the old settings
            log.unlink()
    elif old:
        if all(read_summary(folder / episode_name(task.id, repeat)) for task, repeat in record.episodes()):
            return  # a finished run keeps the address and versions that played it
        record = continued(old, record)
    write_record(folder, record)
    write_atomic(folder / CONFIG, yaml.safe_dump(record.config, sort_keys=False, allow_unicode=True).encode())


def find_episode(plan: Plan, name: str, option: str) -> EpisodeSpec:
    """By its name within the run, or by its path."""
    specs = {spec.name.lower(): spec for spec in plan.episodes}
    path, root = Path(name).resolve(), plan.folder.resolve()
    within = path.relative_to(root) if path.is_relative_to(root) else Path(name)
    if spec := specs.get(within.as_posix().lower()):
        return spec
    raise UserError(f"{option}: this run has no episode {name}. {suggest(name, specs)}")


def spent_so_far(folder: Path) -> float:
    """Over every arm, repeat and earlier attempt, planned now or not."""
    return sum(spent(episode) for episode in walk(folder))
