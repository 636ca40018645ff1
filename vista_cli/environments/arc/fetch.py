"""Downloading the public games from the official server, at their pinned versions."""

import json
import os
from pathlib import Path

import httpx2

from vista_cli.environments.arc.public import PUBLIC
from vista_cli.errors import UserError
from vista_cli.terminal import tell

OFFICIAL = "https://three.arcprize.org"


def connect() -> httpx2.Client:
    """A client of the official API, with the user's key or else an anonymous one. The variables are the toolkit's."""
    client = httpx2.Client(base_url=os.environ.get("ARC_BASE_URL") or OFFICIAL, timeout=60)
    key = os.environ.get("ARC_API_KEY", "").strip()
    client.headers["X-API-Key"] = key or client.get("/api/games/anonkey").raise_for_status().json()["api_key"]
    return client


def fetch_games(folder: Path) -> None:
    """The toolkit's own download would pair a pinned version's source with the newest version's baselines."""
    tell("The games are Python programs from the ARC Prize Foundation, and a run executes them.")
    try:
        client = connect()
        for number, (game, (version, baselines)) in enumerate(PUBLIC.items(), 1):
            tell(f"Downloading {game}-{version} ({number} of {len(PUBLIC)})")
            source = client.get(f"/api/games/{game}-{version}/source").raise_for_status().content
            if f"class {game.capitalize()}(".encode() not in source:
                raise ValueError(f"the reply for {game}-{version} is not that game")
            target = folder / game / version
            target.mkdir(parents=True)
            (target / f"{game}.py").write_bytes(source)
            metadata = {"game_id": f"{game}-{version}", "baseline_actions": baselines}
            (target / "metadata.json").write_text(json.dumps(metadata), encoding="utf-8")
        client.close()
    except (httpx2.HTTPError, ValueError, KeyError) as error:
        raise UserError(
            f"Could not download the ARC-AGI-3 games: {str(error).splitlines()[0] if str(error) else repr(error)}. "
            "If you have them already, set `assets` to their environment_files folder."
        ) from None
