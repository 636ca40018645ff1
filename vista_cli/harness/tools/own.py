"""A user's function as a tool: checked before the run, given only the frames, and kept off the event loop."""

import asyncio
import ctypes
import inspect
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future

from PIL import Image

from vista_cli.clock import awake, until
from vista_cli.data import Json
from vista_cli.environments.frame import Frame
from vista_cli.harness.arguments import Mistake, schema_of
from vista_cli.harness.frames import Frames, Workbench
from vista_cli.harness.tools.base import Tool, ToolOutput, Unfit, arguments_of, description_of
from vista_cli.plan.user_code import UserCode, blame

MAX_SIDE = 2000  # the most that every provider takes in a long conversation
MAX_CHARS = 100_000
MAX_PARTS = 64


class ToolFailed(Exception):
    """The user's tool raised an exception, or returned what cannot be shown."""


class ToolTimedOut(ToolFailed):
    """The user's tool gave no answer in time."""


def own_tool(code: UserCode, seconds: float) -> Tool:
    function = code.load()
    try:
        if not inspect.isfunction(inspect.unwrap(function)):
            raise Unfit("a tool is a plain function.")
        if not re.fullmatch(r"[A-Za-z0-9_]{1,64}", code.name):
            raise Unfit("the APIs take a name of up to 64 ASCII letters, digits and underscores.")
        description, arguments = description_of(function), arguments_of(function)
        schema_of(arguments)
    except Unfit as problem:
        raise code.fault(str(problem)) from None
    except Exception as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise code.fault(f"its parameters' types give no JSON schema ({cause}).") from None

    def call(frames: Frames, given: Json) -> ToolOutput:
        try:
            answer = function(frames, **given)
            return checked(asyncio.run(answer) if inspect.iscoroutine(answer) else answer)
        except Mistake:
            raise
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, Unfit) else repr(error)
            raise ToolFailed(blame(error) or str(code.fault(cause))) from error

    async def run(bench: Workbench, given: Json) -> ToolOutput:
        deadline = awake() + seconds
        try:
            async with until(lambda: deadline):
                return await in_a_thread(lambda: call(Frames(bench.store, bench.viewed), given))
        except TimeoutError:
            cause = f"{code.name} gave no answer in {seconds:g} s. If it is only slow, raise limits.step_seconds"
            raise ToolTimedOut(str(code.fault(cause))) from None

    return Tool(code.name, description, arguments, run)


async def in_a_thread(work: Callable[[], ToolOutput]) -> ToolOutput:
    """A slow tool must not hold up the other episodes, nor one that never returns the command's exit."""
    future: Future[ToolOutput] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        return await asyncio.wrap_future(future)
    finally:
        if not future.done() and thread.ident:  # left to loop, it would slow every other episode for good
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), ctypes.py_object(GeneratorExit))


def checked(answer: object) -> list[str | Frame]:
    items = list(answer) if isinstance(answer, list | tuple) else [answer]
    if len(items) > MAX_PARTS:
        raise Unfit(f"it returned {len(items)} parts, and the limit is {MAX_PARTS}.")
    parts: list[str | Frame] = []
    for item in items:
        part = Frame(item.convert("RGB")) if isinstance(item, Image.Image) else item
        if not isinstance(part, str | Frame):
            raise Unfit(f"it returned {type(part).__name__}, and a tool returns text, frames or a list of those.")
        if isinstance(part, Frame) and not 0 < min(part.size) <= max(part.size) <= MAX_SIDE:
            raise Unfit(f"it returned a frame of size {part.size}, and a side has 1 to {MAX_SIDE} pixels.")
        if isinstance(part, Frame):
            parts.append(part)
        elif len(part) > MAX_CHARS:
            raise Mistake(f"The answer is longer than {MAX_CHARS:,} characters. Ask for less.")
        elif part.strip():  # servers refuse a blank text
            parts.append(part.encode(errors="replace").decode())
    return parts or ["(nothing)"]
