"""The player that a config names. The replies of a user's own player are checked before they reach the log."""

import pkgutil
from typing import cast

from pydantic_core import PydanticSerializationError

from vista_cli.config.parts import OUTSIDE_CLIENT, PLAYERS, REFERENCE_SOLVER
from vista_cli.environments.registry import get_benchmark
from vista_cli.errors import UserError
from vista_cli.files import digest
from vista_cli.models.base import Player, Request, Seat
from vista_cli.plan.episodes import EpisodeSpec, keep_keys_of
from vista_cli.plan.user_code import UserCode
from vista_cli.results.events import Reply
from vista_cli.results.log import DamagedLog, codec, parse


class OwnPlayer(Player):
    """Wraps the user's player, to refuse a reply that the log could not read back. One would spoil the whole log."""

    def __init__(self, player: Player, code: UserCode) -> None:
        super().__init__(player.seat)
        self._player, self._code = player, code
        self.pricer = player.pricer

    async def reply(self, request: Request) -> Reply:
        reply = await self._player.reply(request)
        if not isinstance(reply, Reply):
            raise self._code.fault(f"`reply` returned {type(reply).__name__}, and must return a Reply.")
        try:
            logged = parse(codec().dump_json(reply, warnings=False))
        except (DamagedLog, PydanticSerializationError) as error:
            raise self._code.fault(f"its Reply cannot be logged ({error}).") from None
        assert isinstance(logged, Reply)
        return logged

    def check_settings(self) -> None:
        self._player.check_settings()

    async def close(self) -> None:
        await self._player.close()


def player_class(spec: EpisodeSpec) -> type[Player]:
    provider = spec.config.model.provider
    if provider == OUTSIDE_CLIENT:
        raise UserError("model.provider: an outside client plays this run, so serve it with `vista mcp`.")
    if spec.own.player:
        keep_keys_of(spec.config.model)  # a cluster's node has made no plan
        return cast("type[Player]", spec.own.player.load_class(Player, coroutine="reply"))
    path = get_benchmark(spec.config.benchmark).solver if provider == REFERENCE_SOLVER else PLAYERS[provider].path
    if path is None:
        raise UserError(f"model.provider: {spec.config.benchmark} has no reference solver. Try `explorer`.")
    return cast("type[Player]", pkgutil.resolve_name(path))


def seat_of(spec: EpisodeSpec) -> Seat:
    config = spec.config
    return Seat(
        model=config.model,
        scale=config.agent.scale or 1,
        seed=f"{config.seed}/{spec.task.id}/{spec.options.repeat}",
        session=digest(f"{config.name}/{spec.name}".encode()),
        trace=spec.trace or (),
    )


def make_player(spec: EpisodeSpec) -> Player:
    player = player_class(spec)(seat_of(spec))
    return OwnPlayer(player, spec.own.player) if spec.own.player else player
