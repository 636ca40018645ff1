"""Taking charge of a run's folder: only changes that leave its scores meaning the same."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import yaml

from vista_cli import __version__
from vista_cli.config.stored import address_of
from vista_cli.environments.registry import get_benchmark
from vista_cli.errors import UserError, suggest
from vista_cli.files import write_atomic
from vista_cli.plan.episodes import EpisodeSpec, Plan
from vista_cli.results import migrations
from vista_cli.results.layout import RECORD, episode_name, shelve, walk
from vista_cli.results.log import LOG
from vista_cli.results.record import RunRecord, read_record, write_record
from vista_cli.results.stored_episode import StoredEpisodes
from vista_cli.runner.branching import StartingPoint, inherit
from vista_cli.runner.kept_wording import with_first_wording
from vista_cli.runner.recorded_plan import as_recorded, continued, make_record, refused_changes
from vista_cli.runner.starting_points import arms_in, find_starting_points
from vista_cli.terminal import listed

CONFIG = "config.yaml"
RENAME = "give the run another name (--set name=...)"


def take_over(
    plan: Plan, prepared: dict[str, str], stored: StoredEpisodes, redo: Sequence[str] = (), shared: bool = False
) -> tuple[Plan, dict[str, str]]:
    """With the lock held: check everything, then write the records. Gives the plan to play, and today's versions.

    In a folder that is `shared` with `vista mcp` servers the settings are fixed, even before anything has been played.
    """
    versions = {"vista": __version__, "protocol": str(get_benchmark(plan.config.benchmark).protocol)} | prepared
    recorded = [arm for arm in plan.arms if (plan.arm_folder(arm) / RECORD).exists()]
    fixed_arms = played_arms(plan, stored, shared)
    binding = binding_records(plan, stored, shared)
    check_layout(plan, recorded)
    plan = as_recorded(plan, binding)
    records = {arm: make_record(plan, arm, versions) for arm in plan.arms}
    for arm, old in binding.items():
        if changes := refused_changes(old, records[arm]):
            raise UserError(
                f"{plan.arm_folder(arm)} was started with other settings, and a score must mean one thing. "
                f"Changed: {listed(changes, 12, '; ')}. Put them back, or {RENAME}."
            )
    for arm, old in binding.items():
        if any(records[arm].wording[task] != digests for task, digests in old.wording.items()):
            kept = iter(with_first_wording([spec for spec in plan.episodes if spec.arm == arm], stored))
            plan = replace(plan, episodes=[next(kept) if spec.arm == arm else spec for spec in plan.episodes])
            records[arm] = make_record(plan, arm, versions)
    redone = [find_episode(plan, name, "--redo").folder for name in redo]
    # A server may move while a run goes on. But one that has played none of it must not be given its score.
    finished = len(binding) == len(records) and all(stored[spec.folder].summary for spec in plan.episodes)
    if finished and not redone and (moved := moved_servers(plan, stored)):
        raise UserError(f"{moved[0]} `vista score` prints it; to play this server, {RENAME}.")
    again = {spec.name for spec in plan.episodes if spec.folder in redone or stored[spec.folder].starts_again}
    unplayed = [s for s in plan.episodes if s.name in again or s.arm not in binding or not stored[s.folder].exists]
    points = find_starting_points(plan, unplayed, fixed_arms)
    moved_to = {
        spec.folder: shelve(spec.folder) for spec in unplayed if spec.name in again and stored[spec.folder].exists
    }
    for arm in records.keys() - binding.keys():
        if arm in recorded:
            clear_openings(plan.arm_folder(arm), stored)
        save(plan.arm_folder(arm), records[arm])
    for point in points:
        inherit(replace(point, source=moved_to.get(point.source, point.source)), versions)
    stored.forget(spec.folder for spec in unplayed)
    # These records are written last. If one listed a branch's new episode and a crash then kept its log from being
    # written, later commands would take that episode to start from the game's opening.
    for arm, old in binding.items():
        save_again(plan.arm_folder(arm), old, records[arm], stored)
    return plan, versions


def played_arms(plan: Plan, stored: StoredEpisodes, shared: bool = False) -> list[Path]:
    """The folders of a branch's arms whose starting points stand, whether or not the config still has them."""
    if plan.config.branch.source is None:
        return []
    folders = [plan.folder, *(plan.folder / arm for arm in arms_in(plan.folder))]
    folders = [folder for folder in folders if (folder / RECORD).is_file()]
    fixed_arms = [folder for folder in folders if shared or played(folder, stored)]
    if not fixed_arms:
        return []
    return [each for each in folders if each in fixed_arms or migrations.arms_started_apart(read_record(each).versions)]


def starting_points_of(plan: Plan, specs: Sequence[EpisodeSpec]) -> list[StartingPoint]:
    """Where these episodes start, or have started. Nothing is written."""
    return find_starting_points(as_begun(plan), specs, played_arms(plan, StoredEpisodes()))


def as_begun(plan: Plan) -> Plan:
    """As `take_over` would have it played. Nothing is written."""
    return as_recorded(plan, binding_records(plan, StoredEpisodes()))


def binding_records(plan: Plan, stored: StoredEpisodes, shared: bool = False) -> dict[str | None, RunRecord]:
    """Of the arms whose settings can no longer change."""
    fixed_arms = played_arms(plan, stored, shared)
    folders = {arm: plan.arm_folder(arm) for arm in plan.arms if (plan.arm_folder(arm) / RECORD).exists()}
    return {
        arm: read_record(folder)
        for arm, folder in folders.items()
        if shared or folder in fixed_arms or played(folder, stored)
    }


def check_layout(plan: Plan, recorded: Collection[str | None]) -> None:
    for folder in (plan.arm_folder(arm) for arm in plan.arms if arm not in recorded):
        if any(folder.glob(f"*/{RECORD}")):
            raise UserError(f"{folder} holds a run with arms, and this config has none. Put them back, or {RENAME}.")
        if (folder / LOG).exists() or (folder / CONFIG).exists() or any(folder.glob(f"*/{LOG}")):
            raise UserError(f"{folder} has no {RECORD}, but holds a run's files. Move them, or {RENAME}.")


def moved_servers(plan: Plan, stored: StoredEpisodes) -> list[str]:
    """A sentence for each finished arm that was played at another address than its config now gives."""
    found = []
    for arm, config in plan.arms.items():
        folder = plan.arm_folder(arm)
        record = read_record(folder)
        before, now = address_of(record.config), address_of(config.as_json())
        if before != now and all_finished(folder, record, stored):
            found.append(f"{folder} was played to its end at another model.base_url ({before}, not {now}).")
    return found


def all_finished(folder: Path, record: RunRecord, stored: StoredEpisodes) -> bool:
    return all(stored[folder / episode_name(task.id, repeat)].summary for task, repeat in record.episodes())


def played(folder: Path, stored: StoredEpisodes) -> bool:
    """Until an arm has been played, any setting may change, so that a mistyped model or address can be put right."""
    return not all(stored[episode].only_opened or stored[episode].starts_again for episode in walk(folder))


def clear_openings(folder: Path, stored: StoredEpisodes) -> None:
    """Make way for other settings. A log is deleted only if nothing in it was played or paid for."""
    for log in list(folder.glob(f"*/{LOG}")):
        if stored[log.parent].only_opened:
            log.unlink()
        else:
            shelve(log.parent)


def save_again(folder: Path, old: RunRecord, new: RunRecord, stored: StoredEpisodes) -> None:
    """A finished run keeps the address and the versions that played it."""
    if not all_finished(folder, new, stored):
        save(folder, continued(old, new))
    elif len(new.tasks) * new.repeats > len(old.tasks) * old.repeats:  # the new episodes were copied in
        save(folder, replace(new, versions=old.versions, mixed=old.mixed))


def save(folder: Path, record: RunRecord) -> None:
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


def spent_so_far(folder: Path, stored: StoredEpisodes) -> float:
    """Over every arm, repeat and earlier attempt, planned now or not."""
    spent = 0.0
    for episode in (stored[path] for path in walk(folder)):
        if episode.damage and not episode.exists:  # a log that cannot be opened, or a link that leads nowhere
            raise UserError(
                f"{episode.damage}, so what the run has played and spent is not known. Restore or remove it."
            )
        spent += episode.charge.billed
    return spent
