"""What a run plans, and which changes to that would alter what its scores mean."""

from dataclasses import replace

from vista_cli.agent.episode import Episode
from vista_cli.config.document import json_scalar
from vista_cli.config.load import resolve
from vista_cli.config.schema import Config
from vista_cli.config.stored import FREE_KEYS, address_of, changes_of_meaning, keeping_defaults, shown_values
from vista_cli.data import Json, flatten
from vista_cli.environments.shared import Shared
from vista_cli.files import digest
from vista_cli.harness.arguments import compact
from vista_cli.plan.arc_recordings import Recording
from vista_cli.plan.episodes import EpisodeSpec, Plan, action_limit, make_plan
from vista_cli.report.episode_result import changed_inputs
from vista_cli.results import migrations
from vista_cli.results.record import ADDRESS_CHANGED, BY_TASK, RunRecord
from vista_cli.terminal import listed


def make_record(plan: Plan, arm: str | None, versions: dict[str, str]) -> RunRecord:
    config = plan.arms[arm]
    specs = [spec for spec in plan.episodes if spec.arm == arm and spec.options.repeat == 0]
    return RunRecord(
        name=config.name,
        arm=arm,
        arms=[name for name in plan.arms if name],
        benchmark=config.benchmark,
        config=config.as_json(),
        versions={name: [version] for name, version in versions.items()},
        games=plan.catalog.games,
        left_out=plan.catalog.left_out,
        changed=beyond_preset(config),
        chosen=sorted(config.chosen),
        repeats=config.repeats,
        tasks=[spec.task for spec in specs],
        inputs={spec.task.id: spec.inputs for spec in specs},
        wording={spec.task.id: wording_of(spec) for spec in specs},
        recordings={spec.task.id: spec.trace.about for spec in specs if isinstance(spec.trace, Recording)},
    )


def beyond_preset(config: Config) -> Json:
    preset = resolve({"benchmark": config.benchmark, "agent": {"preset": config.agent.preset}})
    usual, ours = shown_values(preset.as_json()), shown_values(config.as_json())
    keys = [key for key in ours if key.startswith(("agent.", "limits.")) and key not in (*FREE_KEYS, "limits.actions")]
    return {key: ours[key] for key in keys if ours[key] != usual[key]}


def wording_of(spec: EpisodeSpec) -> dict[str, str]:
    episode = Episode(spec, Shared())
    wording = {"prompts": episode.instructions, "tools": episode.tools}
    return {name: digest(compact(value).encode()) for name, value in wording.items()}


def as_recorded(plan: Plan, records: dict[str | None, RunRecord]) -> Plan:
    """The plan with the defaults and game records that its arms began with, which this release may have changed."""
    arms = dict(plan.arms)
    for arm, record in records.items():
        model = arms[arm].model
        extra_body = migrations.extra_body_as_begun(record.versions, record.config, model.extra_body, json_scalar)
        arms[arm] = arms[arm].model_copy(update={"model": model.model_copy(update={"extra_body": extra_body})})
        arms[arm] = keeping_defaults(arms[arm], record.config, record.chosen)
    if arms != plan.arms:
        plan = make_plan(arms, plan.folder.parent)
    recorded = {(arm, task.id): task for arm, record in records.items() for task in record.tasks}
    episodes = []
    for spec in plan.episodes:
        task = recorded.get((spec.arm, spec.task.id))
        if task and task.version in spec.task.former_versions:
            spec = replace(spec, task=task, options=replace(spec.options, actions=action_limit(spec.config, task)))
        episodes.append(spec)
    return replace(plan, episodes=episodes)


def refused_changes(old: RunRecord, new: RunRecord) -> list[str]:
    changes = changes_of_meaning(old.config, new.config)
    if old.versions["protocol"] != new.versions["protocol"]:
        changes.append("the benchmark's protocol version")
    if new.repeats < old.repeats:
        changes.append(f"repeats ({old.repeats} -> {new.repeats}; it can only grow)")
    tasks = {task.id: task for task in new.tasks}
    if dropped := [task.id for task in old.tasks if task.id not in tasks]:
        changes.append(f"games (without {listed(dropped)}; games can only be added)")
    for task in old.tasks:
        if task.id in tasks and task.version != tasks[task.id].version:
            changes.append(f"the game version of {task.id}")
        elif task.id in tasks:
            before, after = old.inputs[task.id], new.inputs[task.id]
            changes += [f"the {name} of {task.id}" for name in BY_TASK if before.get(name) != after.get(name)]
    return changes + changed_inputs(migrations.inputs_as_known(old.own_files, old.format, new.own_files), new.own_files)


def continued(old: RunRecord, new: RunRecord) -> RunRecord:
    """The new record, naming every version that has played a part of the run, and whatever else has changed."""
    versions = {name: list(dict.fromkeys([*old.versions.get(name, ()), *now])) for name, now in new.versions.items()}
    mixed = list(old.mixed)
    for task, digests in old.wording.items():
        mixed += changed_inputs(digests, new.wording[task])
    if flatten(old.config).keys() != flatten(new.config).keys():
        mixed.append("the set of config keys")
    if address_of(old.config) != address_of(new.config):
        mixed.append(ADDRESS_CHANGED)
    return replace(new, versions=versions, mixed=list(dict.fromkeys(mixed)), changed=old.changed)
