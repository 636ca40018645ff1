"""What runs on a node. Its arguments are stored by Ray, so they hold no key: a node reads its own."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from filelock import Timeout

from vista_cli import __version__
from vista_cli.config.env_file import load_keys
from vista_cli.data import Json, differing_keys
from vista_cli.environments.base import GameError, Task
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.plan.episodes import EpisodeSpec, read_catalog
from vista_cli.plan.own_parts import plug_in_digests
from vista_cli.results.stored_episode import read_episode
from vista_cli.runner.cluster.hub import BEAT_SECONDS, RemoteControl
from vista_cli.runner.lifecycle import Runtime, run_episode
from vista_cli.runner.locks import episode_lock, is_valid, prove_shared
from vista_cli.runner.readiness import check_parts, check_player
from vista_cli.runner.supervisor import EpisodeSupervisor
from vista_cli.stops import Halt, StopReason

CLAIM_SECONDS = 600  # a file server frees the locks of a dead machine within a few minutes


@dataclass(frozen=True)
class Needs:
    """What a node must have for its episodes to be the run's."""

    permit: Path
    versions: dict[str, str]
    arms: list[EpisodeSpec]  # an episode of each
    tasks: list[Task]


def live_nodes() -> dict[str, Json]:
    return {node["NodeID"]: node for node in ray.nodes() if node["Alive"]}  # type: ignore[no-untyped-call]


def node_name(node: Json) -> str:
    return f"Ray node {node['NodeName']} ({node['NodeManagerHostname']}, {node['NodeID'][:8]})"


async def find_lack(spec: EpisodeSpec, needs: Needs, shared: Shared) -> str | None:
    node = ray.get_runtime_context().get_node_id()
    try:
        prove_shared(needs.permit, node)
        load_keys()
        for arm in needs.arms:
            await check_player(arm)
            check_parts(arm)
        if list(plug_in_digests(spec.config.benchmark).values()) != list(spec.own.plug_in.values()):
            raise UserError(f"its copy of the plug-in {spec.config.benchmark} differs.")
        # With the folder named, a node never downloads games of its own.
        games = {"assets": spec.options.assets, "games": spec.config.games or [task.id for task in needs.tasks]}
        _, catalog = read_catalog(spec.config.model_copy(update=games))
        here = {(task.id, version) for task in catalog.tasks for version in (task.version, *task.former_versions)}
        if other := [task.id for task in needs.tasks if (task.id, task.version) not in here]:
            raise UserError(f"its copy of {other[0]} in {spec.options.assets} is missing or differs.")
        own = {"vista": __version__} | await get_benchmark(spec.config.benchmark).prepare(spec.options, shared)
        for name, (found, wanted) in differing_keys(own, {name: needs.versions.get(name) for name in own}).items():
            raise UserError(f"it has {name} {found}, and this command has {wanted}.")
    except (UserError, GameError, OSError) as error:
        return f"{node_name(live_nodes()[node])}: {error}"
    return None


def check_node(spec: EpisodeSpec, needs: Needs) -> str | None:
    async def check() -> str | None:
        async with Shared() as shared:
            return await find_lack(spec, needs, shared)

    return asyncio.run(check())


def play_episode(spec: EpisodeSpec, needs: Needs, hub: Any) -> None:
    """Ray calls this again if the worker is lost, and the episode then continues from its log."""

    async def main() -> None:
        control = RemoteControl(hub, spec.name, spec.config.limits.usd, read_episode(spec.folder).charge.billed)
        await control.exchange()
        if not control.halt:
            work = asyncio.create_task(play(spec, needs, control))
            await control.keep_in_touch(work)
            if not work.cancelled():
                work.result()

    asyncio.run(main())


async def play(spec: EpisodeSpec, needs: Needs, control: RemoteControl) -> None:
    async with Shared() as shared:
        if lack := await find_lack(spec, needs, shared):  # the node may have joined after the first check
            control.stop(Halt(StopReason.CLUSTER, lack))
        elif await claim(spec, needs.permit, shared, control) and not (episode := read_episode(spec.folder)).summary:
            control.cost = episode.charge.billed  # with whatever a lost worker paid and never reported
            await run_episode(spec, Runtime(shared, control, needs.versions))


async def claim(spec: EpisodeSpec, permit: Path, shared: Shared, control: RemoteControl) -> bool:
    """Hold the episode until `shared` closes. A worker that Ray has given up on may still be alive and writing."""
    lock, deadline = episode_lock(permit, spec.name), time.monotonic() + CLAIM_SECONDS
    while not control.halt:
        try:
            shared.enter_context(lock.acquire(blocking=False))
        except Timeout:
            if time.monotonic() > deadline:
                EpisodeSupervisor(spec, control).ended(
                    Halt(StopReason.CLUSTER, "a lost worker still holds this episode")
                )
                break
            await EpisodeSupervisor(spec, control).wait(BEAT_SECONDS, "waiting for a lost worker to let go of it")
        else:
            return is_valid(permit)
    return False
