"""An episode's log in pieces for the page. Each starts at a byte offset, so following reads only what is new."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from vista_cli.config.stored import shown_values
from vista_cli.data import Json, nest
from vista_cli.files import digest
from vista_cli.results import events, migrations
from vista_cli.results.events import Event
from vista_cli.results.log import LOG, DamagedLog, codec, is_summary, parse
from vista_cli.results.pictures import OUTSIDE, PICTURE, confined, frame_path

EXCERPT_BYTES = 4 << 20
# What the page gets of each event. Anything else, such as a provider's raw blocks, stays in the log.
SHOWN: dict[type, set[str]] = {
    events.Start: {"instructions", "tools", "versions", "date"},
    events.Branch: {"inherited"},
    events.Step: {"turn", "role", "call", "action", "asked", "refusal", "state"}
    | {"levels", "levels_completed", "available", "attempt_end", "ends_context", "measures"},
    events.Note: {"role", "name", "content"},
    events.Context: {"role", "reason", "parts"},
    events.Say: {"role", "reason", "parts"},
    events.Reply: {"role", "stop", "text", "thinking", "calls", "usage", "usd"},
    events.Failure: {"role", "kind", "cause", "usd"},
    events.Result: {"role", "call", "parts", "error", "failed", "withheld", "look"},
    events.Stop: {"end", "cause"},
    events.Summary: {"end"},
}
FIELDS = {kind: names | {"type", "t"} for kind, names in SHOWN.items()}


@dataclass
class Excerpt:
    """The events of one piece, as the page takes them."""

    next: int  # the offset of the following one
    log: str = ""  # changes when the episode is redone, which voids every offset
    more: bool = False
    damage: str | None = None
    events: list[Json] = field(default_factory=list)
    pictures: dict[str, str] = field(default_factory=dict)  # by digest, so that a repeated frame is fetched once

    def add(self, event: Event) -> None:
        if type(event) not in FIELDS:
            return
        shown = codec().dump_python(event, include=FIELDS[type(event)])
        if isinstance(event, events.Start):
            shown["settings"] = settings(event.config)
        elif isinstance(event, events.Step):
            shown["frames"] = [self._name(frame_path(event.turn, n), key) for n, key in enumerate(event.frames)]
        elif "parts" in shown:
            shown["parts"] = [part if isinstance(part, str) else self._picture(part) for part in shown["parts"]]
        self.events.append(shown)

    def _picture(self, picture: Json) -> Json:
        name = self._name(picture["path"], picture["digest"]) if PICTURE.fullmatch(picture["path"]) else None
        return {"name": name, "width": picture["width"], "height": picture["height"]}

    def _name(self, path: str, key: str) -> str:
        return self.pictures.setdefault(key, path)

    def data(self) -> Json:
        return {name: value for name, value in vars(self).items() if name != "pictures"}


def settings(config: Json) -> Json:
    """What shaped the play, without the paths and addresses of the machine that ran it."""
    shown = nest(shown_values(config))
    model = {key: shown["model"][key] for key in ("provider", "name", "effort")}
    agent = {key: value for key, value in shown["agent"].items() if key != "guides"}
    return {"model": model, "agent": agent, "limits": shown["limits"], "seed": shown["seed"]}


def read_excerpt(episode: Path, offset: int) -> Excerpt:
    excerpt = Excerpt(next=offset)
    if not confined(episode / LOG, episode):
        excerpt.damage = f"{LOG}: {OUTSIDE}"
    elif os.path.isfile(episode / LOG):
        try:
            fill(excerpt, episode / LOG)
        except DamagedLog as error:
            excerpt.damage = f"{LOG}, at byte {excerpt.next:,}: {error}"
        except OSError as error:
            excerpt.damage = f"{LOG}: {error.strerror}"
    return excerpt


def fill(excerpt: Excerpt, log: Path) -> None:
    limit = excerpt.next + EXCERPT_BYTES
    with log.open("rb") as file:
        first, start, latest = file.readline(), None, None
        excerpt.log = digest(first + str(os.fstat(file.fileno()).st_ino).encode())
        file.seek(excerpt.next)
        for line in file:
            if not line.endswith(b"\n") and not is_summary(line):
                return
            start, event = start or parse(first), parse(line)
            if not isinstance(start, events.Start):
                raise DamagedLog("it does not begin with a start event")
            if isinstance(event, events.Step):  # a piece begins with one, which the events after it refer to
                if excerpt.next >= limit:
                    excerpt.more = True
                    return
                latest = event
            excerpt.add(migrations.migrate_event(event, start, latest))
            excerpt.next += len(line)
