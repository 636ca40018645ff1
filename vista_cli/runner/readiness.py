"""Faults in an arm's player, prompt, tools or context strategy that can be found before anything is written."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from vista_cli.agent.episode import Episode
from vista_cli.agent.strategies import make_strategy
from vista_cli.clients.requirements import check_client, check_settings
from vista_cli.config.parts import CLIENTS
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.models.prices import no_price
from vista_cli.models.registry import make_player
from vista_cli.plan.episodes import EpisodeSpec
from vista_cli.plan.user_code import UserCode, blame


async def check_player(spec: EpisodeSpec) -> str | None:
    """Refuse a player that cannot be called, or kept under a limit in dollars. Gives a client's name and version."""
    model, limits = spec.config.model, spec.config.limits
    with naming_its_line(spec.own.player):
        player = make_player(spec)  # making one sends no request
        try:
            player.check_settings()
        finally:
            await player.close()
    if model.name and not spec.own.player and not player.pricer.known:  # the user's own player may give its dollars
        if limits.episode_usd:
            raise UserError(f"limits.episode_usd: {model.name} has no known price. Give model.price.")
        if limits.usd is not None and player.pricer.billed:
            raise UserError(no_price(model))
    return await asyncio.to_thread(check_client, spec.config) if model.provider in CLIENTS else None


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
