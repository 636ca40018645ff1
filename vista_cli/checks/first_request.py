"""What a model would be sent first, found by playing up to that point in a scratch folder."""

import tempfile
from dataclasses import replace
from pathlib import Path

from vista_cli.agent.episode import Driver, Episode, Supervisor
from vista_cli.agent.loop import Agent
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.models.base import Request
from vista_cli.models.keyless.scripted import ScriptedPlayer
from vista_cli.models.registry import seat_of
from vista_cli.plan.episodes import EpisodeSpec
from vista_cli.results.events import Reply
from vista_cli.runner.branching import StartingPoint, inherit
from vista_cli.runner.budget import Budget
from vista_cli.runner.control import Control
from vista_cli.runner.lifecycle import Runtime, run_episode
from vista_cli.runner.readiness import check_parts
from vista_cli.stops import Halt, StopReason


class Listener(ScriptedPlayer):
    """Keeps its first request, and stops there."""

    request: Request | None = None

    async def reply(self, request: Request) -> Reply:
        return self.choose(request)

    def choose(self, request: Request) -> Reply:
        self.request = request
        raise Halt(StopReason.PLAYER_LEFT, "only the first request was wanted")


async def first_request(
    spec: EpisodeSpec, shared: Shared, scratch: Path, point: StartingPoint | None = None
) -> Request:
    """Its pictures are in `scratch`."""
    check_parts(spec)
    versions = await get_benchmark(spec.config.benchmark).prepare(spec.options, shared)
    spec = replace(spec, folder=Path(tempfile.mkdtemp(dir=scratch), spec.folder.name))
    if point:
        inherit(replace(point, spec=spec), versions)
    listener, control = Listener(seat_of(spec)), Control(Budget(None))

    def agent(episode: Episode, supervisor: Supervisor) -> Driver:
        return Agent(episode, supervisor, lambda _: listener)

    await run_episode(spec, Runtime(shared, control, versions), agent)
    if listener.request is None:
        raise UserError(f"{spec.name}: {control.progress[spec.name].note or 'play is over, so nothing is sent'}")
    return listener.request
