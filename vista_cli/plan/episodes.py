"""The episodes that a config plans, as plain data that can go to another machine."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import to_json

from vista_cli.config.credentials import VARIABLE
from vista_cli.config.limits import Limits
from vista_cli.config.load import Arms
from vista_cli.config.model_section import LOGGED_FIELDS, ModelConfig
from vista_cli.config.schema import Config
from vista_cli.config.stored import read_config
from vista_cli.config.values import folder_name
from vista_cli.data import Json
from vista_cli.environments.base import Catalog, Options, Task
from vista_cli.environments.registry import cached_assets, get_benchmark
from vista_cli.errors import UserError
from vista_cli.files import digest
from vista_cli.plan.own_parts import OwnParts, read_own_parts
from vista_cli.plan.traces import find_trace, read_trace
from vista_cli.redaction import holds_a_key, keep_secret
from vista_cli.results.layout import RECORD, episode_name, note_path
from vista_cli.results.log import LOG
from vista_cli.results.record import read_record

MAX_EPISODES = 100_000
MAX_ROLES = 2


@dataclass(frozen=True, slots=True)
class Wording:
    """What each role is told."""

    instructions: list[str]
    tools: list[list[Json]]


@dataclass(frozen=True, slots=True, kw_only=True)
class EpisodeSpec:
    """All that is needed to play one episode."""

    config: Config
    arm: str | None
    task: Task
    games: int  # in the whole benchmark
    options: Options
    folder: Path
    own: OwnParts
    trace: list[Json] | None = None
    guides: tuple[str, ...] = ()  # by role
    accepts_tool_failures: bool = False  # if the user's tool fails, the player is told so and play goes on
    wording: Wording | None = None  # in place of today's, in a run that began with other words

    @property
    def name(self) -> str:
        """Unique within the run."""
        return f"{self.arm}/{self.folder.name}" if self.arm else self.folder.name

    @property
    def limits(self) -> Limits:
        """The config's, with the number of actions that this task has."""
        return self.config.limits.model_copy(update={"actions": self.options.actions})

    @property
    def inputs(self) -> dict[str, str]:
        """Digests of the user's files that the episode depends on."""
        files = {"trace": self.trace, "guide": self.guides}
        return {name: digest(to_json(content)) for name, content in files.items() if content} | self.own.digests


@dataclass(frozen=True, slots=True)
class Plan:
    """A run: its folder, the config of each arm, and its episodes in the order of play."""

    folder: Path
    arms: Arms
    catalog: Catalog
    episodes: list[EpisodeSpec]

    @property
    def config(self) -> Config:
        """For the keys that all arms share."""
        return next(iter(self.arms.values()))

    @property
    def first_episodes(self) -> list[EpisodeSpec]:
        """One of each arm."""
        return self.episodes[: len(self.arms)]

    def arm_folder(self, arm: str | None) -> Path:
        return self.folder / arm if arm else self.folder


def make_plan(arms: Arms, out: Path) -> Plan:
    """Arms are interleaved, so a run that stops early still has pairs."""
    config = next(iter(arms.values()))
    assets, catalog = read_catalog(config)
    if (total := len(catalog.tasks) * config.repeats * len(arms)) > MAX_EPISODES:
        raise UserError(f"games, repeats and arms make {total:,} episodes; the limit is {MAX_EPISODES:,}.")
    plan = Plan(out.expanduser().absolute() / config.name, arms, catalog, [])
    for arm in arms:
        keep_keys_of(arms[arm].model)
        check_extra_body(plan, arm)
    own = {arm: read_own_parts(arms[arm]) for arm in arms}
    by_task = [[task_specs(plan, arm, task, assets, own[arm]) for arm in arms] for task in catalog.tasks]
    for _ in range(config.repeats):
        plan.episodes.extend(next(specs) for by_arm in by_task for specs in by_arm)
    return plan


def check_extra_body(plan: Plan, arm: str | None) -> None:
    """The log must hold what the model was sent. A run that an earlier release began goes on, and its scores say so."""
    extra_body, folder = plan.arms[arm].model.extra_body, plan.arm_folder(arm)
    replaced = [key for key in extra_body if key in LOGGED_FIELDS]
    has_key = holds_a_key(to_json(extra_body).decode())
    if not (replaced or has_key):
        return
    if (folder / RECORD).exists() and read_config(read_record(folder).config).model.extra_body == extra_body:
        return
    if has_key:
        raise UserError(
            "model.extra_body holds a key, and the config is saved with the results. "
            "Put it in an environment variable, and name that in model.api_key_env."
        )
    raise UserError(
        f"model.extra_body.{replaced[0]}: it would replace the prompt, tools or conversation that the log records. "
        "Use agent.prompt or agent.tools."
    )


def keep_keys_of(model: ModelConfig) -> None:
    """Whatever variable the config names is secret, even if only a player of the user's own reads it."""
    named = VARIABLE.findall(" ".join([*model.headers.values(), model.base_url or ""]))
    for variable in (model.api_key_env, *(braced or bare for braced, bare in named)):
        keep_secret(os.environ.get(variable or "", ""))


def read_catalog(config: Config) -> tuple[Path | None, Catalog]:
    benchmark = get_benchmark(config.benchmark)
    assets = config.assets
    if assets is not None and not assets.is_dir():
        raise UserError(f"assets: {assets} is not a folder.")
    if assets is None and benchmark.needs_assets:
        assets = cached_assets(benchmark)
    catalog = benchmark.with_options(config.options).catalog(assets, config.games)
    if not catalog.tasks:
        raise UserError(f"assets: {assets} holds no {benchmark.name} games.")
    for task in catalog.tasks:
        try:
            folder_name(task.id)
        except ValueError as error:
            raise UserError(f"the task id {task.id!r} cannot be used: {error}") from None
    return assets, catalog


def task_specs(plan: Plan, arm: str | None, task: Task, assets: Path | None, own: OwnParts) -> Iterator[EpisodeSpec]:
    config = plan.arms[arm]
    model = config.model
    trace = read_trace(find_trace(model.traces, task)) if model.provider == "replay" and model.traces else None
    guides = read_guides(config.agent.guides, plan.folder.parent, task) if config.agent.guides else ()
    for repeat in range(config.repeats):
        folder = plan.arm_folder(arm) / episode_name(task.id, repeat)
        yield EpisodeSpec(
            config=config,
            arm=arm,
            task=task,
            games=plan.catalog.games,
            options=options_of(config, task, assets, repeat),
            folder=folder,
            own=own,
            trace=trace,
            guides=guides,
        )


def options_of(config: Config, task: Task, assets: Path | None, repeat: int) -> Options:
    return Options(
        assets=assets,
        seed=config.seed,
        repeat=repeat,
        actions=action_limit(config, task),
        level_cutoff=config.limits.level_cutoff,
        clock=config.clock,
        browser=config.browser,
        step_seconds=config.limits.step_seconds,
    )


def action_limit(config: Config, task: Task) -> int:
    return config.limits.actions or get_benchmark(config.benchmark).actions_in(task)


def read_guides(run: Path, out: Path, task: Task) -> tuple[str, ...]:
    """The guides of the task's first repeat in an earlier run."""
    episode = out / run / task.id
    if not (episode / LOG).is_file():
        raise UserError(f"agent.guides: {run} has no episode of {task.id}. For a run with arms, name the arm's folder.")
    paths = [note_path(episode, role, "guide") for role in range(MAX_ROLES)]
    return tuple(path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else "" for path in paths)
