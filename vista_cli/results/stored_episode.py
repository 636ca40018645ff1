"""What an episode's folder holds, from one reading of its log. A finished log is read only at its two ends."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from vista_cli.results import migrations
from vista_cli.results.events import FORMAT, Header, Start, Summary
from vista_cli.results.layout import broken_link
from vista_cli.results.log import LOG, DamagedLog, last_line, parse, read_events, read_lines
from vista_cli.results.totals import UNKNOWN, Charge, Tally, Totals
from vista_cli.stops import STARTS_AGAIN

NOTHING_COUNTED = Tally()


@dataclass(frozen=True, slots=True)
class StoredEpisode:
    folder: Path
    exists: bool = False  # whether it has a log that can be opened
    start: Header | None = None
    summary: Summary | None = None
    tally: Tally = NOTHING_COUNTED  # of an unfinished log: every line that can be read
    damage: str | None = None

    @property
    def totals(self) -> Totals:
        return self.summary.totals if self.summary else self.tally.totals

    @property
    def charge(self) -> Charge:
        """With the estimate for a call that a crash left in flight."""
        if self.damage and not self.exists:
            return UNKNOWN
        return self.totals.charge + Charge(self.tally.usd_in_flight)

    @property
    def starts_again(self) -> bool:
        """It stopped because no tool call got through, so the next command begins it anew."""
        stop = self.tally.stop
        return stop is not None and stop.reason in STARTS_AGAIN and not self.tally.acted

    @property
    def only_opened(self) -> bool:
        """Whether it holds nothing of its own that was played or paid for."""
        return not (self.summary or self.damage or self.tally.played or self.charge.amount)


def read_episode(folder: Path) -> StoredEpisode:
    try:
        with open(os.path.join(folder, LOG), "rb") as file:
            first, last = file.readline(), last_line(file)
    except (FileNotFoundError, NotADirectoryError):
        return StoredEpisode(folder, damage=broken_link(folder))
    except OSError as error:
        return StoredEpisode(folder, damage=str(error))
    with suppress(ValidationError):
        start, summary = ends_codec().validate_json(b"[%b,%b]" % (first, last))
        if max(start.format, summary.format) <= FORMAT:
            summary = migrations.migrate_summary(summary, start, lambda: read_whole(folder).tally.totals)
            return StoredEpisode(folder, True, start, summary)
    return read_whole(folder)


@cache
def ends_codec() -> TypeAdapter[tuple[Header, Summary]]:
    """Without the prompt and the tools, which are most of a short log."""
    return TypeAdapter(tuple[Header, Summary])


def read_whole(folder: Path) -> StoredEpisode:
    """Count every event, and ignore the summary if there is one, so that the two can be compared."""
    start, tally = None, Tally()
    try:
        for event in read_events(folder):
            if isinstance(event, Start):
                start = event
            if not isinstance(event, Summary):
                tally.apply(event)
    except DamagedLog as error:
        return StoredEpisode(folder, True, start, tally=tally_of_readable_lines(folder), damage=str(error))
    return StoredEpisode(folder, True, start, tally=tally)


def tally_of_readable_lines(folder: Path) -> Tally:
    """Damage must not make money vanish."""
    tally = Tally()
    for line in read_lines(folder):
        with suppress(DamagedLog):
            tally.apply(parse(line))
    return tally


class StoredEpisodes(dict[Path, StoredEpisode]):
    """The episodes that one command has read, each on first use. Whoever changes a log forgets it here."""

    def __missing__(self, folder: Path) -> StoredEpisode:
        self[folder] = read_episode(folder)
        return self[folder]

    def forget(self, folders: Iterable[Path]) -> None:
        for folder in folders:
            self.pop(folder, None)
