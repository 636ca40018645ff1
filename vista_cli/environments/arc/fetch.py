"""Downloading the public games from the official server, at their pinned versions."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from vista_cli.environments.arc.public import PUBLIC
from vista_cli.errors import UserError
from vista_cli.terminal import tell

OFFICIAL = "https://three.arcprize.org"


@contextmanager
def connect(base_url: str | None = None) -> Iterator[httpx2.Client]:
    """A client of the official API, with the user's key or else an anonymous one. The variables are the toolkit's."""
    with httpx2.Client(base_url=server_address(base_url), timeout=60) as client:
        key = os.environ.get("ARC_API_KEY", "").strip() or anonymous_key(client)
        if not (key.isascii() and key.isprintable()):  # the HTTP library's own complaint would show the key
            raise UserError("ARC_API_KEY holds a character that no key has.")
        client.headers["X-API-Key"] = key
        yield client


def server_address(given: str | None) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(given or os.environ.get("ARC_BASE_URL", "").strip() or OFFICIAL)
        if url.scheme in ("http", "https") and url.host and not url.userinfo and not url.query:
            return url
    raise UserError(
        f"{'--base-url' if given else 'ARC_BASE_URL'}: give a full address, such as {OFFICIAL}, with no secret in it."
    )


def anonymous_key(client: httpx2.Client) -> str:
    try:
        key = str(client.get("/api/games/anonkey").raise_for_status().json()["api_key"])
    except (httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
        raise UserError(
            f"ARC_API_KEY is not set, and {client.base_url} gave no anonymous key: {describe(error)}."
        ) from None
    tell("ARC_API_KEY is not set, so an anonymous key is used.")
    return key


def describe(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".") or type(error).__name__


def fetch_games(folder: Path) -> None:
    """The toolkit's own download would pair a pinned version's source with the newest version's baselines."""
    tell("The games are Python programs from the ARC Prize Foundation, and a run executes them.")
    try:
        with connect() as client:
            for number, (game, (version, baselines)) in enumerate(PUBLIC.items(), 1):
                tell(f"Downloading {game}-{version} ({number} of {len(PUBLIC)})")
                target = folder / game / version
                target.mkdir(parents=True)
                (target / f"{game}.py").write_bytes(download(client, game, version))
                metadata = {"game_id": f"{game}-{version}", "baseline_actions": baselines}
                (target / "metadata.json").write_text(json.dumps(metadata), encoding="utf-8")
    except (httpx2.HTTPError, UserError) as error:
        raise UserError(
            f"Could not download the ARC-AGI-3 games: {describe(error)}. "
            "If you have them already, set `assets` to their environment_files folder."
        ) from None


def download(client: httpx2.Client, game: str, version: str) -> bytes:
    source = client.get(f"/api/games/{game}-{version}/source").raise_for_status().content
    if f"class {game.capitalize()}(".encode() not in source:
        raise UserError(f"the reply for {game}-{version} is not that game")
    return source
