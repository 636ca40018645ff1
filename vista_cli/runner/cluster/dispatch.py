"""The command's side of a cluster: check the nodes, hand out the episodes, and keep the run's control in step."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from vista_cli.errors import UserError
from vista_cli.plan.episodes import EpisodeSpec
from vista_cli.results.stored_episode import read_episode
from vista_cli.runner.cluster.hub import BEAT_SECONDS, Hub, Update
from vista_cli.runner.cluster.worker import Needs, check_node, live_nodes, node_name, play_episode
from vista_cli.runner.control import Control, finished_progress, progress_of
from vista_cli.runner.locks import issued_pass, receipt
from vista_cli.stops import Halt, StopReason

RETRIES = 5  # an episode that kills every worker it meets must not go on paying for lost calls
DROP_SECONDS = 10


async def drive(specs: Sequence[EpisodeSpec], control: Control, versions: dict[str, str]) -> None:
    run = specs[0].folder.parents[1 if specs[0].arm else 0]
    with issued_pass(run) as permit:
        await check_nodes(specs, permit, versions, control)
        await Dispatcher(specs, permit, versions, control).run()


def on_node(node: str) -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(node, soft=False)


def needs_of(specs: Sequence[EpisodeSpec], permit: Path, versions: dict[str, str]) -> Needs:
    arms = {spec.arm: spec for spec in specs}
    tasks = {spec.task.id: spec.task for spec in specs}
    return Needs(permit, versions, list(arms.values()), list(tasks.values()))


def cause_of(error: RayError) -> str:
    """Ray's own message is a page long, and ends with the error underneath if there is one."""
    if isinstance(error, RayTaskError):
        return str(error).strip().splitlines()[-1][:300]
    return type(error).__name__


async def check_nodes(specs: Sequence[EpisodeSpec], permit: Path, versions: dict[str, str], control: Control) -> None:
    """Every node that could be given an episode, before any is played."""
    needs = needs_of(specs, permit, versions)

    async def lack(node: dict[str, Any]) -> str | None:
        task = ray.remote(check_node).options(num_cpus=0, scheduling_strategy=on_node(node["NodeID"]))
        try:
            found: str | None = await task.remote(specs[0], needs)
        except RayTaskError as error:
            return f"{node_name(node)} cannot run this version of vista ({cause_of(error)})."
        except RayError as error:
            control.warn(f"{node_name(node)} was lost while it was being checked ({cause_of(error)}).")
            return None
        if not found and not receipt(permit, node["NodeID"]).exists():
            return f"{node_name(node)}: what it writes in {permit.parents[1]} does not show here."
        return found

    nodes = [node for node in live_nodes().values() if node["Resources"].get("CPU")]
    if not nodes:
        control.warn("No node of the Ray cluster has a CPU to offer. Episodes wait until one joins.")
    if lacks := [found for found in await asyncio.gather(*map(lack, nodes)) if found]:
        raise UserError("\n".join(lacks))


class Dispatcher:
    """Keeps `jobs` episodes out on the cluster, and carries updates between the hub and the run's control."""

    def __init__(self, specs: Sequence[EpisodeSpec], permit: Path, versions: dict[str, str], control: Control) -> None:
        self._permit, self._versions, self._control = permit, versions, control
        self._queue, self._jobs = iter(specs), specs[0].config.jobs
        self._out: dict[Any, EpisodeSpec] = {}  # by Ray's reference to the task
        self._started: set[str] = set()
        self._task = ray.remote(play_episode).options(num_cpus=1, max_retries=RETRIES)
        here = on_node(ray.get_runtime_context().get_node_id())
        costs = {spec.name: read_episode(spec.folder).charge.billed for spec in specs}
        self._hub: Any = ray.remote(Hub).options(num_cpus=0, scheduling_strategy=here).remote(control.budget, costs)

    async def run(self) -> None:
        try:
            await self._follow(drop=False)
        except asyncio.CancelledError:
            with suppress(TimeoutError):  # the workers log why they stopped
                await asyncio.wait_for(self._follow(drop=True), DROP_SECONDS)
            raise

    async def _follow(self, drop: bool) -> None:
        while True:
            if await self._exchange(Update(drop=drop)):
                self._withdraw()
            elif not self._control.halt:
                self._hand_out()
            if not self._out:
                return
            done, _ = await asyncio.to_thread(ray.wait, [*self._out], num_returns=len(self._out), timeout=BEAT_SECONDS)
            for task in done:
                await self._settle(task)

    def _hand_out(self) -> None:
        while len(self._out) < self._jobs and (spec := next(self._queue, None)):
            needs = needs_of([spec], self._permit, self._versions)
            self._out[self._task.remote(spec, needs, self._hub)] = spec

    def _withdraw(self) -> None:
        """An episode that has not begun may wait for a free CPU for ever. If it gets one, the hub turns it back."""
        for task in [task for task, spec in self._out.items() if spec.name not in self._started]:
            del self._out[task]

    async def _settle(self, task: Any) -> None:
        """The log has the last word on an episode's cost and end, since its worker may have died without one."""
        spec, failure = self._out.pop(task), None
        try:
            await task
        except RayError as error:
            failure = f"Ray gave up on it ({cause_of(error)})"
        episode = read_episode(spec.folder)
        await self._exchange(Update(costs={spec.name: episode.charge.billed}, reserved={spec.name: 0}))
        if episode.summary:
            self._control.report(finished_progress(spec.name, episode.summary))
        elif failure:
            self._control.report(progress_of(spec.name, "error", episode.tally, failure))

    async def _exchange(self, update: Update) -> bool:
        """Whether the workers have been told to stop."""
        control = self._control
        update.halt = control.halt
        try:
            reply = await self._hub.exchange.remote(update, collect=True)
        except RayError as error:
            control.stop(
                Halt(StopReason.CLUSTER, f"Ray lost the process that keeps the spending cap ({cause_of(error)})")
            )
            return True
        control.budget.spent = reply.spent
        if reply.halt:
            control.stop(reply.halt)
        for message in reply.warnings:
            control.warn(message)
        for progress in reply.progress.values():
            control.report(progress)
        self._started |= reply.started
        return reply.halt is not None
