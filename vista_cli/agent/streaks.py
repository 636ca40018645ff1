"""Runs of replies that get nowhere."""

from vista_cli.harness.tools import PLAY
from vista_cli.results.events import Event, Reply, Result, Step, Stop

MAX_IDLE = 100
MAX_SILENT = 10
MAX_SPOILED = 5


class Streaks:
    def __init__(self) -> None:
        self.idle = 0  # replies since the game last moved
        self.silent = 0  # in a row with no tool call
        self.spoiled = 0  # in a row refused or cut off
        self.plays = 0

    def apply(self, event: Event) -> None:
        match event:
            case Step():
                self.idle = 0
            case Reply(stop="done"):
                self.idle, self.spoiled = self.idle + 1, 0
                self.silent = 0 if event.calls else self.silent + 1
            case Reply():
                self.spoiled += 1
            case Result():
                self.plays += event.call.tool == PLAY
            case Stop(end="error"):
                self.spoiled = 0  # the user has seen the error and asks for another try

    @property
    def stalled(self) -> bool:
        return self.idle >= MAX_IDLE or self.silent >= MAX_SILENT
