"""What a run plans, and which changes to that would alter what its scores mean."""

from dataclasses import replace

from vista_cli.config.load import resolve
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.config.schema import Config
from vista_cli.data import Json, differing_keys
from vista_cli.environments.shared import Shared
from vista_cli.files import digest
from vista_cli.harness.tools import compact
from vista_cli.results.runs import RunRecord
from vista_cli.runner.episode import Episode

# Keys that may change between commands. Games, traces and guides are checked by their content instead of their path.
FREE_KEYS = (
    *("name", "games", "repeats", "jobs", "executor", "assets", "browser", "limits.usd", "agent.guides"),
    *("model.base_url", "model.api_key_env", "model.traces", "model.price", "model.cache", "model.watch"),
    *("model.timeout_seconds", "model.retry_minutes"),
)


def make_record(plan: Plan, arm: str | None, versions: dict[str, str]) -> RunRecord:
    config = plan.arms[arm]
    specs = [spec for spec in plan.episodes if spec.arm == arm and spec.options.repeat == 0]
    return RunRecord(
        name=config.name,
        arm=arm,
        benchmark=config.benchmark,
        config=config.model_dump(mode="json", exclude={"arms"}),
        versions=versions,
        games=plan.catalog.games,
        left_out=plan.catalog.left_out,
        changed=beyond_preset(config),
        repeats=config.repeats,
        tasks=list(plan.catalog.tasks),
        inputs={spec.task.id: inputs_of(spec) for spec in specs},
    )


def beyond_preset(config: Config) -> Json:
    preset = resolve({"benchmark": config.benchmark, "agent": {"preset": config.agent.preset}})
    usual, ours = (each.model_dump(mode="json", include={"agent", "limits"}) for each in (preset, config))
    keys = differing_keys(usual, ours)
    return {key: value for key, (_, value) in keys.items() if key not in (*FREE_KEYS, "limits.actions")}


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


def continued(old: RunRecord, new: RunRecord) -> RunRecord:
    """The new record, naming every version that has played a part of the run."""
    both = {name: f"{old.versions.get(name, version)}, {version}" for name, version in new.versions.items()}
    return replace(new, versions={name: ", ".join(dict.fromkeys(text.split(", "))) for name, text in both.items()})
