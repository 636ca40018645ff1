"""Taking charge of a run's folder: only changes that leave its scores meaning the same."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import yaml

from vista_cli import __version__
from vista_cli.config.fit import check_fit
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.environments.registry import get_benchmark
from vista_cli.errors import UserError, suggest
from vista_cli.files import write_atomic
from vista_cli.results.events import Reply, Step, Stop, Summary
from vista_cli.results.layout import RECORD, broken_link, episode_name, shelve, walk
from vista_cli.results.log import LOG, DamagedLog, read_last_event, read_summary
from vista_cli.results.record import RunRecord, read_record, write_record
from vista_cli.results.tally import billed, own_events, spent
from vista_cli.runner.branching import Cut, inherit
from vista_cli.runner.records import address_of, as_recorded, continued, make_record, refused_changes
from vista_cli.runner.starting_points import arms_in, plan_cuts
from vista_cli.terminal import listed

CONFIG = "config.yaml"
RENAME = "give the run another name (--set name=...)"


def take_over(
    plan: Plan, prepared: dict[str, str], redo: Sequence[str] = (), shared: bool = False
) -> tuple[Plan, dict[str, str]]:
    """With the lock held: check everything, then write the records. Gives the plan to play, and today's versions.

    In a folder that is `shared` with servers the settings are fixed, even before anything has been played.
    """
    versions = {"vista": __version__, "protocol": str(get_benchmark(plan.config.benchmark).protocol)} | prepared
    for folder in walk(plan.folder):
        if problem := broken_link(folder):
            raise UserError(f"{problem}, so what the run has played and spent is not known. Restore or remove it.")
    recorded = {arm: read_record(plan.arm_folder(arm)) for arm in plan.arms if (plan.arm_folder(arm) / RECORD).exists()}
    standing = played_arms(plan, shared)
    binding = {
        arm: record
        for arm, record in recorded.items()
        if shared or plan.arm_folder(arm) in standing or played(plan.arm_folder(arm))
    }
    check_layout(plan, recorded)
    plan = as_recorded(plan, binding)
    records = {arm: make_record(plan, arm, versions) for arm in plan.arms}
    for arm, old in binding.items():
        if changes := refused_changes(old, records[arm]):
            raise UserError(
                f"{plan.arm_folder(arm)} was started with other settings, and a score must mean one thing. "
                f"Changed: {listed(changes, 12, '; ')}. Put them back, or {RENAME}."
            )
    redone = [find_episode(plan, name, "--redo").folder for name in redo]
    # A server may move while a run goes on. But one that has played none of it must not be given its score.
    finished = len(binding) == len(records) and all(all_finished(plan.arm_folder(arm), records[arm]) for arm in records)
    if finished and not redone and (moved := moved_servers(plan)):
        raise UserError(f"{moved[0]} `vista score` prints it; to play this server, {RENAME}.")
    again = {spec.name for spec in plan.episodes if spec.folder in redone or was_miswired(spec.folder)}
    unplayed = [s for s in plan.episodes if s.name in again or s.arm not in binding or not (s.folder / LOG).exists()]
    cuts = plan_cuts(plan, unplayed, standing)
    moved_to = {
        spec.folder: shelve(spec.folder)
        for spec in plan.episodes
        if spec.name in again and (spec.folder / LOG).exists()
    }
    for arm in records.keys() - binding.keys():
        if arm in recorded:
            clear_openings(plan.arm_folder(arm))
        save(plan.arm_folder(arm), None, records[arm])
    for cut in cuts:
        inherit(replace(cut, source=moved_to.get(cut.source, cut.source)), versions)
    for arm, old in binding.items():  # last, since a planned episode with no log starts from the opening for good
        save(plan.arm_folder(arm), old, records[arm])
    return plan, versions


def played_arms(plan: Plan, shared: bool = False) -> list[Path]:
    """The folders of a branch's arms whose starting points stand, whether or not the config still has them."""
    if plan.config.branch.source is None:
        return []
    folders = [plan.folder, *(plan.folder / arm for arm in arms_in(plan.folder))]
    folders = [folder for folder in folders if (folder / RECORD).is_file()]
    standing = [folder for folder in folders if shared or played(folder)]
    # An earlier release gave each arm a start of its own, which a paused run must be able to keep.
    return [each for each in folders if each in standing or (standing and read_record(each).began_before_format_3)]


def cuts_of(plan: Plan, specs: Sequence[EpisodeSpec]) -> list[Cut]:
    """Where these episodes start, or have started. Nothing is written."""
    standing = played_arms(plan)
    plan = as_recorded(
        plan, {arm: read_record(plan.arm_folder(arm)) for arm in plan.arms if plan.arm_folder(arm) in standing}
    )
    return plan_cuts(plan, specs, standing)


def check_layout(plan: Plan, recorded: Collection[str | None]) -> None:
    for folder in (plan.arm_folder(arm) for arm in plan.arms if arm not in recorded):
        if any(folder.glob(f"*/{RECORD}")):
            raise UserError(f"{folder} holds a run with arms, and this config has none. Put them back, or {RENAME}.")
        if (folder / LOG).exists() or (folder / CONFIG).exists() or any(folder.glob(f"*/{LOG}")):
            raise UserError(f"{folder} has no {RECORD}, but holds a run's files. Move them, or {RENAME}.")


def moved_servers(plan: Plan) -> list[str]:
    """A sentence for each finished arm that was played at another address than its config now gives."""
    found = []
    for arm, config in plan.arms.items():
        folder = plan.arm_folder(arm)
        record = read_record(folder)
        before, now = address_of(record.config), address_of(config.as_json())
        if before != now and all_finished(folder, record):
            found.append(f"{folder} was played to its end at another model.base_url ({before}, not {now}).")
    return found


def all_finished(folder: Path, record: RunRecord) -> bool:
    return all(read_summary(folder / episode_name(task.id, repeat)) for task, repeat in record.episodes())


def was_miswired(episode: Path) -> bool:
    last = read_last_event(episode)
    return isinstance(last, Stop) and last.miswired


def only_opened(episode: Path) -> bool:
    """Whether the log holds nothing that was played or paid for."""
    try:
        for event in own_events(episode):
            if isinstance(event, Reply | Summary) or (isinstance(event, Step) and event.turn):
                return False
    except DamagedLog:
        return False
    return spent(episode) == 0 and not isinstance(read_last_event(episode), Reply)


def played(folder: Path) -> bool:
    """Until then, a mistyped model or a miswired server can simply be put right."""
    return not all(only_opened(episode) or was_miswired(episode) for episode in walk(folder))


def clear_openings(folder: Path) -> None:
    """Make way for other settings. Only a log that holds nothing is deleted."""
    for log in list(folder.glob(f"*/{LOG}")):
        if only_opened(log.parent):
            log.unlink()
        else:
            shelve(log.parent)


def save(folder: Path, old: RunRecord | None, record: RunRecord) -> None:
    if old and all_finished(folder, record):
        if len(list(record.episodes())) == len(list(old.episodes())):
            return  # a finished run keeps the address and versions that played it
        record = replace(record, versions=old.versions, mixed=old.mixed)  # the new episodes were copied in
    elif old:
        record = continued(old, record)
    write_record(folder, record)
    write_atomic(folder / CONFIG, yaml.safe_dump(record.config, sort_keys=False, allow_unicode=True).encode())


def find_episode(plan: Plan, name: str, option: str) -> EpisodeSpec:
    """By its name within the run, or by its path."""
    specs = {spec.name.lower(): spec for spec in plan.episodes}
    if spec := specs.get(Path(name).as_posix().lower()):
        return spec
    if os.path.isdir(name):
        for spec in plan.episodes:
            if spec.folder.is_dir() and spec.folder.samefile(name):
                return spec
    raise UserError(f"{option}: this run has no episode {name}. {suggest(name, specs)}")


def foreign_episodes(plan: Plan) -> dict[str, str]:
    """By name, why each folder that stands in a planned episode's place cannot count as that episode."""
    records = {arm: read_record(plan.arm_folder(arm)) for arm in plan.arms}
    found = {}
    for spec in plan.episodes:
        try:
            check_fit(spec.folder, records[spec.arm], spec.task, spec.options.repeat)
        except DamagedLog as error:
            found[spec.name] = f"{error}. It is kept; see --redo"
    return found


def spent_so_far(folder: Path) -> float:
    """Over every arm, repeat and earlier attempt, planned now or not."""
    return sum(billed(episode) for episode in walk(folder))
