"""The scorecard API. The toolkit's own client hides why a request failed, and so whether it may be sent again."""

import time

import httpx2
from pydantic import BaseModel, Field, RootModel, ValidationError

from vista_cli.data import Json
from vista_cli.environments.arc.fetch import describe
from vista_cli.errors import explain
from vista_cli.loopback import is_this_machine
from vista_cli.terminal import one_line, tell

SECONDS_A_REQUEST = 60 / 570  # the official limit is 600 a minute; the rest is room for the network's jitter
PATIENCE_SECONDS = 600  # a scorecard closes itself after about 15 idle minutes
FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout)


class BrokenOff(Exception):
    """The submission cannot go on."""


class Listed(BaseModel):
    game_id: str


class Opened(BaseModel):
    card_id: str = Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")  # it names a file


class ServerTurn(BaseModel):
    guid: str
    state: str
    levels_completed: int
    frame: list[list[list[int]]] = Field(min_length=1)


class Attempt(BaseModel):
    score: float
    levels_completed: int
    actions: int
    level_actions: list[int] | None = None
    level_baseline_actions: list[int] | None = None


class CardGame(BaseModel):
    id: str
    runs: list[Attempt]


class Card(BaseModel):
    score: float
    environments: list[CardGame]
    competition_mode: bool | None = None


def pace(host: str) -> float:
    """The seconds between requests. Only a server on this machine is known to have no limit."""
    return 0 if is_this_machine(host) else SECONDS_A_REQUEST


class ScorecardApi:
    """One client serves the whole submission, as its cookies keep it on the machine that holds the scorecard."""

    def __init__(self, client: httpx2.Client) -> None:
        self._client, self._pace = client, pace(client.base_url.host)
        self._next = 0.0  # when the next request may leave
        self._reached = False
        self.address = str(client.base_url).rstrip("/")

    def games(self) -> list[str]:
        return [game.game_id for game in self._call(RootModel[list[Listed]], "GET", "/api/games").root]

    def open(self, tags: list[str], opaque: Json, competition: bool) -> str:
        # Any value but null switches the mode on, false included.
        body = {"tags": tags, "opaque": opaque} | ({"competition_mode": True} if competition else {})
        return self._call(Opened, "POST", "/api/scorecard/open", body).card_id

    def play(self, action: str, body: Json) -> ServerTurn:
        return self._call(ServerTurn, "POST", f"/api/cmd/{action}", body)

    def close(self, card_id: str, patience: float = PATIENCE_SECONDS) -> Card:
        return self._call(Card, "POST", "/api/scorecard/close", {"card_id": card_id}, patience)

    def _call[T: BaseModel](
        self, reply: type[T], method: str, path: str, body: Json | None = None, patience: float = PATIENCE_SECONDS
    ) -> T:
        response = self._send(method, path, body, patience)
        if not response.is_success:
            said = one_line(response.text.replace(self._client.headers["X-API-Key"], "<key>"))[:200]
            advice = " Check ARC_API_KEY." if response.status_code in (401, 403) else ""
            raise BrokenOff(f"the server answered {path} with {response.status_code} ({said}).{advice}")
        try:
            return reply.model_validate_json(response.content)
        except ValidationError as error:
            raise BrokenOff(f"the server's answer to {path} cannot be read ({explain(error)}).") from None

    def _send(self, method: str, path: str, body: Json | None, patience: float) -> httpx2.Response:
        """Try again only where the request is known to have had no effect: it never left, or it met the rate limit."""
        deadline, backoff = time.monotonic() + patience, FIRST_WAIT
        while True:
            time.sleep(max(0, self._next - time.monotonic()))
            self._next = time.monotonic() + self._pace
            try:
                response = self._client.request(method, path, json=body)
            except NEVER_SENT as error:
                why, wait = f"{self.address} cannot be reached ({describe(error)}).", backoff
                if not self._reached:  # more likely a wrong address than an outage
                    raise BrokenOff(why) from None
            except httpx2.HTTPError as error:
                raise BrokenOff(
                    f"the reply to {path} was lost ({describe(error)}). It may have taken effect, so it is not resent."
                ) from None
            else:
                self._reached = True
                if response.status_code != 429:
                    return response
                asked = response.headers.get("Retry-After", "")
                why, wait = "the server's rate limit is reached.", max(backoff, int(asked) if asked.isdecimal() else 0)
            if time.monotonic() + wait > deadline:
                raise BrokenOff(why)
            tell(f"Waiting {wait:g} s: {why}")
            time.sleep(wait)
            backoff = min(LONGEST_WAIT, backoff * 2)
