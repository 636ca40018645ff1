"""A user's function as a tool: checked before the run, given only the frames, and kept off the event loop."""

import asyncio
import inspect
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from PIL import Image

from vista_cli.config.user_code import UserCode, blame
from vista_cli.data import Json
from vista_cli.environments.frame import Frame
from vista_cli.harness.arguments import Mistake, schema_of
from vista_cli.harness.frames import Frames, Workbench
from vista_cli.harness.tools.base import Answer, Tool, Unfit, arguments_of, description_of

MAX_SIDE = 2000  # the most that every provider takes in a long conversation
MAX_CHARS = 100_000
MAX_PARTS = 64

_one_at_a_time = threading.Lock()  # a plain function need not be thread-safe


class ToolFailed(Exception):
    """The user's tool raised an exception, or returned what cannot be shown."""


def own_tool(code: UserCode) -> Tool:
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

    async def run(bench: Workbench, given: Json) -> Answer:
        try:
            answer = await in_a_thread(lambda: function(Frames(bench.store), **given))
            if inspect.isawaitable(answer):
                answer = await answer
            return checked(answer)
        except Mistake:
            raise
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, Unfit) else repr(error)
            raise ToolFailed(blame(error) or str(code.fault(cause))) from error

    return Tool(code.name, description, arguments, run)


async def in_a_thread(work: Callable[[], Any]) -> Any:
    """A slow tool must not hold up the other episodes' replies, nor one that never returns the command's exit."""
    future: Future[Any] = Future()

    def run() -> None:
        with _one_at_a_time:
            if not future.set_running_or_notify_cancel():
                return
            try:
                future.set_result(work())
            except StopIteration as error:  # which a future cannot carry
                future.set_exception(RuntimeError("StopIteration").with_traceback(error.__traceback__))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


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
