"""An episode from its folder to its summary or its stop, whichever driver plays it."""

import asyncio
import errno
import traceback
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vista_cli.agent.episode import Episode, MakeDriver, now
from vista_cli.agent.loop import Agent
from vista_cli.environments.base import GameError
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.harness.tools.own import ToolFailed, ToolTimedOut
from vista_cli.plan.episodes import EpisodeSpec
from vista_cli.plan.user_code import blame
from vista_cli.results.log import DamagedLog, read_start
from vista_cli.runner.control import Control
from vista_cli.runner.supervisor import EpisodeSupervisor
from vista_cli.stops import Halt, Reach, StopReason

TRACEBACK = "traceback.txt"
DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.EMFILE)


@dataclass(frozen=True, slots=True)
class Runtime:
    """What the episodes of one process share."""

    shared: Shared
    control: Control
    versions: dict[str, str]


async def run_episode(spec: EpisodeSpec, runtime: Runtime, make_driver: MakeDriver = Agent) -> None:
    """Play or continue an episode. Its failure is recorded and reported, never raised."""
    supervisor = EpisodeSupervisor(spec, runtime.control)
    episode = driver = None
    try:
        episode = Episode(spec, runtime.shared, read_start(spec.folder))
        driver = make_driver(episode, supervisor)
        await episode.open(runtime.versions)
        supervisor.follow(episode.log, episode.tally)
        end = await driver.play()
        episode.finish(end)
        supervisor.ended(end)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        halt = keep_traceback(as_halt(error), spec.folder)
        if halt.reason.reach is Reach.RUN and not halt.passed_on:
            runtime.control.stop(halt)
        if episode:
            episode.halt(halt)
        supervisor.ended(halt)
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
            return Halt(StopReason.INTERRUPTED, "interrupted", passed_on=True)
        case DamagedLog():
            return Halt(StopReason.DAMAGED_LOG, f"the log is damaged ({error})")
        case GameError() | UserError():
            return Halt(StopReason.FAILED, str(error))
        case OSError() if error.errno in DISK_FAULTS:
            return Halt(StopReason.DISK, f"the results cannot be written: {error.strerror}")
        case ToolTimedOut():
            return Halt(StopReason.TOOL_TIMED_OUT, str(error))
    details = "".join(traceback.format_exception(error))
    if isinstance(error, ToolFailed):
        return Halt(StopReason.TOOL_FAILED, str(error), details)
    if cause := blame(error):
        return Halt(StopReason.OWN_CODE_FAILED, cause, details)
    return Halt(StopReason.FAILED, f"unexpected {error!r}", details)


def keep_traceback(halt: Halt, folder: Path) -> Halt:
    """Write its traceback, if it has one, and give a halt that says where."""
    if not halt.traceback:
        return halt
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / TRACEBACK).open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{now()}\n{halt.traceback}\n")
    except OSError:
        return halt
    return Halt(halt.reason, f"{halt.detail} (see {folder.name}/{TRACEBACK})")
