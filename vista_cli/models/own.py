"""A user's own player, whose replies are checked before they reach the log."""

from pydantic_core import PydanticSerializationError

from vista_cli.config.user_code import UserCode
from vista_cli.models.base import Player, Request
from vista_cli.results.events import Reply
from vista_cli.results.log import DamagedLog, codec, parse


class OwnPlayer(Player):
    """A reply that the log could not read back would make the whole episode unreadable."""

    def __init__(self, player: Player, code: UserCode) -> None:
        super().__init__(player.seat)
        self._player, self._code = player, code
        self.pricing = player.pricing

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

    def estimate(self, request: Request) -> float:
        return self._player.estimate(request)

    def highest_cost(self, request: Request) -> float | None:
        return self._player.highest_cost(request)

    async def close(self) -> None:
        await self._player.close()
