"""What a run plans, and which changes to that would alter what its scores mean."""

from dataclasses import replace

from vista_cli.config.fit import changed_inputs
from vista_cli.config.load import resolve
from vista_cli.config.plan import EpisodeSpec, Plan, make_plan
from vista_cli.config.schema import Config
from vista_cli.config.stored import FREE_KEYS, changes_of_meaning, keeping_defaults
from vista_cli.data import Json, differing_keys, flatten
from vista_cli.environments.shared import Shared
from vista_cli.files import digest
from vista_cli.harness.tools import compact
from vista_cli.results.runs import ADDRESS, RunRecord
from vista_cli.runner.episode import Episode


def make_record(plan: Plan, arm: str | None, versions: dict[str, str]) -> RunRecord:
    config = plan.arms[arm]
    specs = [spec for spec in plan.episodes if spec.arm == arm and spec.options.repeat == 0]
    return RunRecord(
        name=config.name,
        arm=arm,
        benchmark=config.benchmark,
        config=config.as_json(),
        versions=versions,
        games=plan.catalog.games,
        left_out=plan.catalog.left_out,
        changed=beyond_preset(config),
        chosen=sorted(config.chosen),
        repeats=config.repeats,
        tasks=[spec.task for spec in specs],
        inputs={spec.task.id: spec.inputs for spec in specs},
        wording={spec.task.id: wording_of(spec) for spec in specs},
    )


def beyond_preset(config: Config) -> Json:
    preset = resolve({"benchmark": config.benchmark, "agent": {"preset": config.agent.preset}})
    usual, ours = (each.model_dump(mode="json", include={"agent", "limits"}) for each in (preset, config))
    keys = differing_keys(usual, ours)
    return {key: value for key, (_, value) in keys.items() if key not in (*FREE_KEYS, "limits.actions")}


def wording_of(spec: EpisodeSpec) -> dict[str, str]:
    episode = Episode(spec, Shared())
    wording = {"prompts": episode.instructions, "tools": episode.tools}
    return {name: digest(compact(value).encode()) for name, value in wording.items()}


def as_recorded(plan: Plan, records: dict[str | None, RunRecord]) -> Plan:
    """The plan with the defaults and game records that its arms began with, which this release may have changed."""
    arms = dict(plan.arms)
    for arm, record in records.items():
        arms[arm] = keeping_defaults(arms[arm], record.config, record.chosen)
    if arms != plan.arms:
        plan = make_plan(arms, plan.folder.parent)
    recorded = {(arm, task.id): task for arm, record in records.items() for task in record.tasks}
    episodes = []
    for spec in plan.episodes:
        task = recorded.get((spec.arm, spec.task.id))
        renamed = task is not None and task.version in spec.task.former_versions
        episodes.append(replace(spec, task=task) if task and renamed else spec)
    return replace(plan, episodes=episodes)


def refused_changes(old: RunRecord, new: RunRecord) -> list[str]:
    changes = changes_of_meaning(old.config, new.config)
    if old.versions["protocol"] != new.versions["protocol"]:
        changes.append("the benchmark's protocol version")
    if new.repeats < old.repeats:
        changes.append(f"repeats ({old.repeats} -> {new.repeats}; it can only grow)")
    tasks = {task.id: task for task in new.tasks}
    if dropped := [task.id for task in old.tasks if task.id not in tasks]:
        changes.append(f"games (without {', '.join(dropped[:8])}; games can only be added)")
    for task in old.tasks:
        if task.id in tasks and task.version != tasks[task.id].version:
            changes.append(f"the game version of {task.id}")
        elif task.id in tasks:
            changes += [f"{name} of {task.id}" for name in changed_inputs(old.inputs[task.id], new.inputs[task.id])]
    return changes


def address_of(record: RunRecord) -> str:
    return (record.config["model"]["base_url"] or "the provider's own address").rstrip("/")


def continued(old: RunRecord, new: RunRecord) -> RunRecord:
    """The new record, naming every version that has played a part of the run, and whatever else has changed."""
    versions = {}
    for name, version in new.versions.items():
        earlier = old.versions.get(name, version).split(", ")
        versions[name] = ", ".join(dict.fromkeys([*earlier, version]))
    mixed = list(old.mixed)
    for task, digests in old.wording.items():
        mixed += changed_inputs(digests, new.wording[task])
    if flatten(old.config).keys() != flatten(new.config).keys():
        mixed.append("the set of config keys")
    if address_of(old) != address_of(new):
        mixed.append(ADDRESS)
    return replace(new, versions=versions, mixed=list(dict.fromkeys(mixed)), changed=old.changed)
