"""JSON as traces and recordings are read."""

import json
from typing import Any

from vista_cli.data import Json
from vista_cli.errors import UserError


def parse_json(text: str | bytes, where: str) -> Any:
    """A repeated key is refused, since either value could be the one that was meant."""

    def unique(pairs: list[tuple[str, Any]]) -> Json:
        found = dict(pairs)
        if len(found) < len(pairs):
            keys = [key for key, _ in pairs]
            raise UserError(f"{where}: the key {max(found, key=keys.count)[:60]} is given twice in one object")
        return found

    try:
        return json.loads(text, object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{where}: not JSON: {error}") from None
