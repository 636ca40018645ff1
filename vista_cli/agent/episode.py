"""One episode's game, tools and log, and the contract with whatever plays it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Protocol

from vista_cli.agent.phase import PhaseTracker
from vista_cli.agent.prompts import system_prompt
from vista_cli.config.limits import limit_reached
from vista_cli.environments.base import GameError
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.harness.harness import Harness
from vista_cli.plan.episodes import EpisodeSpec
from vista_cli.results import migrations
from vista_cli.results.events import Failure, Note, Start, Stop, Summary, Upgrade
from vista_cli.results.log import EventLog
from vista_cli.results.totals import Charge, Tally
from vista_cli.stops import FinalEnd, Halt

BROWSER = "chromium"  # among the versions; it updates itself, and another build draws other pixels


class Episode:
    """A game, its tools and its log. Making one writes no file and starts no game."""

    def __init__(self, spec: EpisodeSpec, shared: Shared, start: Start | None = None) -> None:
        """`start` is the first event of an episode that has begun."""
        self.spec = spec
        self.benchmark = get_benchmark(spec.config.benchmark)
        self.log, self.tally = EventLog(spec.folder), Tally()
        self.log.follow(self.tally.apply)
        options = replace(spec.options, repeat=start.seeded_by) if start else spec.options
        game = self.benchmark.game(spec.task, options, shared)
        self.harness = Harness(
            game, self.log, self.tally, spec.config.agent, spec.limits, spec.own.tools, spec.accepts_tool_failures
        )
        self.phases = [PhaseTracker(role) for role in range(len(game.roles))]
        for tracker in self.phases:
            self.log.follow(tracker.apply)
        self.instructions = [system_prompt(role, spec.config.agent, spec.own.prompt) for role in game.roles]
        self.tools = [self.harness.tools(role) for role in range(len(game.roles))]
        if kept := start or spec.wording:  # the model's reasoning is signed over the words that it began with
            self.instructions, self.tools = kept.instructions, kept.tools

    async def open(self, versions: dict[str, str]) -> None:
        """Read back what the log holds, and bring a fresh game to the same point."""
        spec, log = self.spec, self.log
        log.open()
        with log.untimed():
            if log.empty:
                log.append(self.start_event(versions))
            for role, guide in enumerate(() if self.tally.turns else spec.guides[: len(self.tools)]):
                log.append(Note(role=role, name="guide", content=guide))
            self._charge_lost_request()
            same_browser = all(each.get(BROWSER) == versions.get(BROWSER) for each in self.tally.versions)
            game = self.harness.recorded.game
            game.turns_without_own_resets = migrations.turns_without_own_resets(self.tally.versions_by_turn)
            await self.harness.open(same_pixels=same_browser)
            if versions != self.tally.versions[-1]:
                log.append(Upgrade(versions=versions))

    def start_event(self, versions: dict[str, str]) -> Start:
        spec = self.spec
        return Start(
            run=spec.config.name,
            arm=spec.arm,
            benchmark=spec.config.benchmark,
            task=spec.task,
            repeat=spec.options.repeat,
            games=spec.games,
            config=spec.config.as_json(),
            versions=versions,
            instructions=self.instructions,
            tools=self.tools,
            inputs=spec.inputs,
            date=now(),
        )

    def _charge_lost_request(self) -> None:
        if usd := self.tally.usd_in_flight:
            self.log.append(Failure(role=0, kind="dropped", cause="the command stopped during this call", usd=usd))

    @property
    def end(self) -> FinalEnd | None:
        """By the game or a limit."""
        return self.tally.turns[-1].end or limit_reached(self.harness.limits, self.tally, self.log.seconds)

    def finish(self, end: FinalEnd) -> None:
        task, repeat = self.spec.task, self.spec.options.repeat
        if fault := self.benchmark.fault(task, self.tally.turns):
            raise GameError(fault)
        outcome = self.benchmark.outcome(task, self.tally.turns)
        self.log.append(Summary(task=task.id, repeat=repeat, end=end, outcome=outcome, totals=self.tally.totals))

    def halt(self, halt: Halt) -> None:
        with suppress(OSError):  # the disk may be full, or the log damaged
            if not self.log.empty:
                self._charge_lost_request()
                self.log.append(Stop(end=halt.end, cause=halt.cause, reason=halt.reason))

    async def close(self) -> None:
        self.log.close()
        with suppress(Exception):  # the result is already in the log
            await self.harness.close()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Supervisor(Protocol):
    """What the run gives each episode."""

    @property
    def calls_work(self) -> bool:
        """Whether any model call has succeeded since the command began."""

    def arm_has_acted(self) -> bool:
        """Whether any episode of this run or arm has ever played a valid action."""

    async def admit(self, highest_cost: Charge) -> None:
        """Return when a call that may cost this much can start, or raise `Halt`."""

    async def wait(self, seconds: float, why: str) -> None:
        """Sleep, with the reason on show, but not past the run's stop."""

    def warn(self, message: str) -> None: ...


class Driver(ABC):
    """Plays an episode through its harness. The run opens the episode before that, and records how it ended."""

    @abstractmethod
    async def play(self) -> FinalEnd:
        """From wherever the log stands, until the end. Raises `Halt` to stop without a result."""

    async def close(self) -> None:
        return


type MakeDriver = Callable[[Episode, Supervisor], Driver]  # called before the log is read, so that it can follow it
