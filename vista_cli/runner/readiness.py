"""Faults in an arm's player, prompt, tools or context strategy that can be found before anything is written."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from vista_cli.agent.context import make_strategy
from vista_cli.agent.episode import Episode
from vista_cli.clients.readiness import check_client, check_settings
from vista_cli.config.parts import CLIENTS
from vista_cli.config.plan import EpisodeSpec
from vista_cli.config.user_code import UserCode, blame
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.models.prices import pricing_for
from vista_cli.models.registry import make_player, player_class


async def check_player(spec: EpisodeSpec) -> None:
    """Refuse a player that cannot be called, or kept under the cap."""
    model = spec.config.model
    if spec.config.limits.episode_usd and model.name and not spec.own.player and pricing_for(model) is None:
        raise UserError(f"limits.episode_usd: {model.name} has no known price. Give model.price.")
    if model.provider in CLIENTS:
        await asyncio.to_thread(check_client, spec.config)
    with naming_its_line(spec.own.player):
        player_class(spec).check(model, spec.config.limits.usd)
        if spec.own.player:
            await make_player(spec).close()


def check_parts(spec: EpisodeSpec) -> None:
    if spec.config.model.provider in CLIENTS:
        check_settings(spec.config)
    Episode(spec, Shared())  # which makes the prompt and loads the tools
    with naming_its_line(spec.own.context):
        make_strategy(spec)


@contextmanager
def naming_its_line(code: UserCode | None) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        if code is None:
            raise
        cause = blame(error)
        raise (UserError(f"{code.key}: {cause}") if cause else code.fault(repr(error))) from None
