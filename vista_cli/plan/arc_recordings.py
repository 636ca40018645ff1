"""The recordings of the ARC toolkit and its agents, read as traces."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vista_cli.data import Json
from vista_cli.errors import UserError
from vista_cli.results.record import Recorded

MAX_LINE_CHARS = 64 << 20  # the whole file has no limit: each line holds its frames, which are not kept
RESET, CLICK = "RESET", "ACTION6"
OPENING_RESETS = 2  # the toolkit makes one, and an agent usually another


@dataclass(frozen=True, slots=True)
class Entry:
    """A line that holds an action. The files vary, and any field but the action may be missing."""

    action: Json
    game_id: str | None
    levels_completed: int | None
    full_reset: bool | None

    @property
    def is_reset(self) -> bool:
        return self.action == {"action": RESET}


class Recording(list[Json]):
    """A trace, with what its recording says about the play."""

    about: Recorded


def read_recording(path: Path) -> Recording:
    entries = list(read_entries(path))
    if not entries:
        raise UserError(f"{path}: not an ARC recording: no line has data.action_input.")
    if len(entries) > OPENING_RESETS and all(entry.is_reset for entry in entries):
        raise UserError(f"{path}: every action in it is a reset, so the recorder did not save what was played.")
    game_ids = list(dict.fromkeys(entry.game_id for entry in entries if entry.game_id))
    if len({game_id.partition("-")[0].lower() for game_id in game_ids}) > 1:
        raise UserError(f"{path}: it holds more than one game, {game_ids[0][:60]} and {game_ids[-1][:60]}.")
    entries = without_opening(entries)
    play = first_play(entries)
    counts = [entry.levels_completed for entry in play if entry.levels_completed is not None]
    recording = Recording(entry.action for entry in play)
    recording.about = Recorded(
        game_id=max(game_ids, key=len, default=None),
        actions=len(play),
        levels_completed=max(counts, default=None),
        left_out=len(entries) - len(play),
    )
    return recording


def without_opening(entries: list[Entry]) -> list[Entry]:
    """The reset that opens a play is free, and so is one that only opened it again."""
    for index, entry in enumerate(entries):
        if not entry.is_reset or (index > 0 and entry.full_reset is False):
            return entries[index:]
    return []


def first_play(entries: list[Entry]) -> list[Entry]:
    """Outside a competition a reset can take back completed levels. That begins another play."""
    completed = 0
    for index, entry in enumerate(entries):
        if entry.levels_completed is None:
            continue
        if entry.is_reset and entry.levels_completed < completed:
            return entries[:index]
        completed = max(completed, entry.levels_completed)
    return entries


def recorded_game(path: Path) -> str | None:
    """The id of the game in the first action, with its version."""
    for entry in read_entries(path):
        return entry.game_id
    return None


def read_entries(path: Path) -> Iterator[Entry]:
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        event = parse_json(line, where)
        if not isinstance(event, dict):
            raise UserError(f"{where}: a recording has one JSON object on each line.")
        data = event if "action_input" in event else event.get("data")
        if isinstance(data, dict) and data.get("action_input") is not None:
            yield read_entry(data, where)


def read_lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as head:
            encoding = json.detect_encoding(head.read(4))
        with path.open(encoding=encoding, errors="replace") as file:
            while line := file.readline(MAX_LINE_CHARS + 1):
                if len(line) > MAX_LINE_CHARS:
                    raise UserError(f"{path}: a line is longer than the limit of {MAX_LINE_CHARS >> 20} MiB")
                yield line
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None


def read_entry(data: Json, where: str) -> Entry:
    given = data["action_input"]
    if not isinstance(given, dict) or type(given.get("id")) not in (int, float, str):
        raise UserError(f'{where}: action_input needs an id, a number or a name such as "ACTION6".')
    arguments = given.get("data") or {}
    if not isinstance(arguments, dict):
        raise UserError(f"{where}: action_input.data should be an object.")
    action: Json = {"action": action_name(given["id"])}
    if action["action"] == CLICK:
        action |= {axis: arguments[axis] for axis in "xy" if axis in arguments}
    game_id = data.get("game_id") or arguments.get("game_id")
    completed = plain(data.get("levels_completed", data.get("score")))  # its name in early recordings
    return Entry(
        action=action,
        game_id=game_id if isinstance(game_id, str) else None,
        levels_completed=int(completed) if re.fullmatch("[0-9]{1,9}", completed) else None,
        full_reset=data.get("full_reset"),
    )


def plain(value: object) -> str:
    """A whole number may have been saved as 6, 6.0 or "6"."""
    return str(value).strip().removesuffix(".0")


def action_name(given: float | str) -> str:
    """A name that is no action is kept, so that `play` refuses it and the scores say so."""
    name = plain(given).upper().removeprefix("GAMEACTION.")
    if name == "0":
        return RESET
    return f"ACTION{name}" if name.isdigit() else name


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
