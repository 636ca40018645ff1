"""The symbol of each colour, which stays the same through an episode."""

import string
from collections.abc import Iterable

from vista_cli.results.events import Event, Legend
from vista_cli.results.log import EventLog

SYMBOLS = string.ascii_uppercase + string.ascii_lowercase + string.digits


class ColourLegend:
    """Follows the log, so that a continued episode keeps its symbols."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self.symbols: dict[int, str] = {}
        log.follow(self._apply)

    def _apply(self, event: Event) -> None:
        if isinstance(event, Legend):
            self.symbols.update(zip(event.colours, SYMBOLS[len(self.symbols) :], strict=False))

    def add(self, colours: Iterable[int]) -> None:
        """Give each new colour a symbol, while there are any left."""
        new = [colour for colour in colours if colour not in self.symbols]
        new = new[: len(SYMBOLS) - len(self.symbols)]
        if new:
            self._log.append(Legend(colours=tuple(new)))
