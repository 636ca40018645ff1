"""One episode, from its folder to its summary, whoever plays it."""

import asyncio
import errno
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from vista_cli.agent.asking import Asker
from vista_cli.agent.loop import Agent
from vista_cli.agent.prompts import system_prompt
from vista_cli.agent.watch import ADVICE
from vista_cli.config.plan import EpisodeSpec
from vista_cli.environments.base import GameError
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import Halt, UserError
from vista_cli.harness.harness import Harness
from vista_cli.models.registry import make_model
from vista_cli.results.events import Event, Failure, FinalEnd, Note, Start, Stop, Summary, Upgrade
from vista_cli.results.log import DamagedLog, EventLog, read_start
from vista_cli.results.runs import earlier_attempts
from vista_cli.results.tally import Tally
from vista_cli.runner.control import Control
from vista_cli.runner.progress import Reporter

TRACEBACK = "traceback.txt"
BROWSER = "chromium"  # among the versions; it updates itself, and another build draws other pixels
DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.EMFILE)


class Episode:
    """A game, its tools and its log. Making one writes no file and starts no game."""

    def __init__(self, spec: EpisodeSpec, shared: Shared) -> None:
        self.spec = spec
        self.benchmark = get_benchmark(spec.config.benchmark)
        self.log, self.tally = EventLog(spec.folder), Tally()
        self.log.follow(self.tally.apply)
        self.log.follow(self._apply)
        self._versions: list[dict[str, str]] = []  # each set that has played a part
        game = self.benchmark.game(spec.task, spec.options, shared)
        self.harness = Harness(game, self.log, self.tally, spec.config.agent, spec.options.actions)
        self.instructions = [system_prompt(role, spec.config.agent) for role in game.roles]
        self.tools = [self.harness.tools(role) for role in range(len(game.roles))]

    def _apply(self, event: Event) -> None:
        if isinstance(event, Start | Upgrade):
            self._versions.append(event.versions)

    def keep_wording(self) -> None:
        """A started episode keeps the prompt and tools in its log: the model's reasoning is signed over them."""
        if start := read_start(self.spec.folder):
            self.instructions, self.tools = start.instructions, start.tools

    async def open(self, versions: dict[str, str]) -> None:
        """Read back what the log holds, and bring a fresh game to the same point."""
        spec, log = self.spec, self.log
        log.open()
        with log.untimed():
            if log.empty:
                log.append(self._start(versions))
            for role, guide in enumerate(() if self.tally.turns else spec.guides[: len(self.tools)]):
                log.append(Note(role=role, name="guide", content=guide))
            self._charge_lost_request()
            same_browser = all(each.get(BROWSER) == versions.get(BROWSER) for each in self._versions)
            await self.harness.open(same_pixels=same_browser)
            if versions != self._versions[-1]:
                log.append(Upgrade(versions=versions))

    def _start(self, versions: dict[str, str]) -> Start:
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
        if usd := self.tally.unanswered:
            self.log.append(Failure(role=0, kind="dropped", cause="the command stopped during this call", usd=usd))

    def finish(self, end: FinalEnd) -> None:
        task, repeat = self.spec.task, self.spec.options.repeat
        if fault := self.benchmark.fault(task, self.tally.turns):
            raise GameError(fault)
        outcome = self.benchmark.outcome(task, self.tally.turns)
        self.log.append(Summary(task=task.id, repeat=repeat, end=end, outcome=outcome, totals=self.tally.totals))

    def halt(self, halt: Halt) -> None:
        with suppress(OSError):  # a full or damaged log takes nothing more
            if not self.log.empty:
                self._charge_lost_request()
                miswired = halt.miswired and not self.tally.acted
                self.log.append(Stop(end=halt.end, cause=halt.cause, suspect=halt.suspect, miswired=miswired))

    async def close(self) -> None:
        self.log.close()
        with suppress(Exception):  # the result is already in the log
            await self.harness.close()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def as_halt(error: BaseException, folder: Path) -> Halt:
    """Why the error stops the episode in `folder`, where the traceback of an unexpected one is kept."""
    halt = explained(error)
    if halt.traceback:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with (folder / TRACEBACK).open("a", encoding="utf-8", errors="replace") as file:
                file.write(f"{now()}\n{halt.traceback}\n")
            halt.cause += f" (see {folder.name}/{TRACEBACK})"
    return halt


def explained(error: BaseException) -> Halt:
    match error:
        case Halt():
            return error
        case asyncio.CancelledError() | KeyboardInterrupt():
            return Halt("interrupted", "interrupted")
        case DamagedLog():
            return Halt("error", f"the log is damaged ({error}). It is kept; see --redo")
        case GameError() | UserError():
            return Halt("error", str(error))
        case OSError() if error.errno in DISK_FAULTS:
            return Halt("paused", f"the results cannot be written: {error.strerror}", whole_run=True)
    return Halt("error", f"unexpected {error!r}", traceback="".join(traceback.format_exception(error)))


async def run_episode(spec: EpisodeSpec, shared: Shared, control: Control, versions: dict[str, str]) -> None:
    """Play or continue an episode with the config's model. Its failure is recorded and reported, never raised."""
    reporter = Reporter(spec, control)
    episode = model = None
    try:
        episode = Episode(spec, shared)
        episode.keep_wording()
        agent = Agent(episode.harness, episode.log, spec.config, episode.instructions, episode.tools)
        model = make_model(spec)
        await episode.open(versions)
        reporter.follow(episode.log, episode.tally)
        if episode.tally.totals.suspect and spec.config.model.watch:
            raise Halt("error", f"it was played while the server was dropping images or history. {ADVICE}")
        end = await agent.play(Asker(model, spec.config, episode.log, reporter))
        episode.finish(end)
        reporter.ended(end)
    except (Exception, asyncio.CancelledError) as error:
        halt = as_halt(error, spec.folder)
        if halt.miswired and earlier_attempts(spec.folder):
            halt.whole_run = False  # it may be this game alone, which must not keep the others from their turn
        if halt.whole_run:
            control.stop(halt)
        if episode:
            episode.halt(halt)
        reporter.ended(halt.end, halt.cause, halt.unanswered)
        if isinstance(error, asyncio.CancelledError):
            raise
    finally:
        if episode:
            await episode.close()
        if model:
            await model.close()
