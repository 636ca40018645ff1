"""An episode from its folder to its summary or its stop, whichever driver plays it."""

import asyncio
import errno
import traceback
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vista_cli.agent.driver import Driver, MakeDriver, Supervisor
from vista_cli.agent.episode import Episode, now
from vista_cli.agent.loop import Agent
from vista_cli.config.parts import CLIENTS
from vista_cli.config.plan import EpisodeSpec
from vista_cli.config.user_code import blame
from vista_cli.environments.base import GameError
from vista_cli.environments.shared import Shared
from vista_cli.errors import Halt, UserError
from vista_cli.harness.tools.own import ToolFailed, ToolTimedOut
from vista_cli.results.layout import earlier_attempts
from vista_cli.results.log import DamagedLog, read_start
from vista_cli.runner.control import Control
from vista_cli.runner.supervisor import RunSupervisor

TRACEBACK = "traceback.txt"
DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.EMFILE)
TOOL_ADVICE = "Mend it and use another name; or run again as it is, and the player is told whenever the tool fails"


@dataclass(frozen=True, slots=True)
class Stage:
    """What the episodes of one process play on."""

    shared: Shared
    control: Control
    versions: dict[str, str]


def driver_for(episode: Episode, supervisor: Supervisor) -> Driver:
    if episode.spec.config.model.provider in CLIENTS:
        from vista_cli.clients.driver import ClientAgent  # the MCP SDK is slow to load

        return ClientAgent(episode, supervisor)
    return Agent(episode, supervisor)


async def run_episode(spec: EpisodeSpec, stage: Stage, make_driver: MakeDriver = driver_for) -> None:
    """Play or continue an episode. Its failure is recorded and reported, never raised."""
    supervisor = RunSupervisor(spec, stage.control)
    episode = driver = None
    try:
        episode = Episode(spec, stage.shared, read_start(spec.folder))
        driver = make_driver(episode, supervisor)
        await episode.open(stage.versions)
        supervisor.follow(episode.log, episode.tally)
        end = await driver.play()
        episode.finish(end)
        supervisor.ended(end)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        halt = as_halt(error)
        keep_traceback(halt, spec.folder)
        if halt.miswired and earlier_attempts(spec.folder):
            halt.whole_run = False  # it may be this game alone, which must not keep the others from their turn
        if halt.whole_run:
            stage.control.stop(halt)
        if episode:
            episode.halt(halt)
        supervisor.ended(halt.end, halt.cause, halt.unanswered)
        if isinstance(error, asyncio.CancelledError):
            raise
    finally:
        if episode:
            await episode.close()
        if driver:
            with suppress(Exception):  # the result is already in the log
                await driver.close()


def as_halt(error: BaseException) -> Halt:
    match error:
        case Halt():
            return error
        case asyncio.CancelledError():
            return Halt("interrupted", "interrupted")
        case DamagedLog():
            return Halt("error", f"the log is damaged ({error}). It is kept; see --redo")
        case GameError() | UserError():
            return Halt("error", str(error))
        case OSError() if error.errno in DISK_FAULTS:
            return Halt("paused", f"the results cannot be written: {error.strerror}", whole_run=True)
    details = "".join(traceback.format_exception(error))
    # The other episodes run the same code of the user's, and would pay to meet the same fault.
    if isinstance(error, ToolFailed):
        advised = f"{str(error).rstrip('.')}. {TOOL_ADVICE}"
        if isinstance(error, ToolTimedOut):
            return Halt("error", advised, tool_failed=True)
        return Halt("error", advised, whole_run=True, tool_failed=True, traceback=details)
    if cause := blame(error):
        return Halt("error", cause, whole_run=True, traceback=details)
    return Halt("error", f"unexpected {error!r}", traceback=details)


def keep_traceback(halt: Halt, folder: Path) -> None:
    if not halt.traceback:
        return
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / TRACEBACK).open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{now()}\n{halt.traceback}\n")
        halt.cause += f" (see {folder.name}/{TRACEBACK})"
