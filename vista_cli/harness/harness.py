"""One episode's tools behind one method, `call`. The built-in loop and the MCP server both drive this."""

from collections.abc import Sequence

from vista_cli.config.limits import ACTION_LIMITS, Limits, limit_reached
from vista_cli.config.schema import AgentConfig
from vista_cli.data import Json
from vista_cli.environments.base import Game
from vista_cli.environments.frame import Frame
from vista_cli.errors import suggest
from vista_cli.harness.accounts.listing import Listing
from vista_cli.harness.accounts.narration import Narration
from vista_cli.harness.arguments import PLAY, Mistake, describe, read_arguments, validate
from vista_cli.harness.changes.watcher import Watcher
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.frames import ColourLegend, DecodedFrames, Workbench
from vista_cli.harness.history import History
from vista_cli.harness.notebook import Notebook
from vista_cli.harness.presenter import Presenter
from vista_cli.harness.recorded_game import RecordedGame
from vista_cli.harness.tools import offered_tools
from vista_cli.harness.tools.base import by_parameter
from vista_cli.harness.tools.own import ToolFailed
from vista_cli.harness.tools.play import PlayTool
from vista_cli.plan.user_code import UserCode
from vista_cli.results.events import Call, Part, Result
from vista_cli.results.log import EventLog
from vista_cli.results.looks import look_at
from vista_cli.results.pictures import Pictures
from vista_cli.results.totals import Tally
from vista_cli.stops import FinalEnd


class Harness:
    """All of its state follows the log. Results are handed back, and the driver logs what it passes on."""

    def __init__(
        self,
        game: Game,
        log: EventLog,
        tally: Tally,
        settings: AgentConfig,
        limits: Limits,
        own_tools: Sequence[UserCode] = (),
        accepts_tool_failures: bool = False,
    ) -> None:
        self.roles, self.settings, self.limits, self.turns = game.roles, settings, limits, tally.turns
        self.pictures = Pictures(log.folder)
        self._log, self._tally, self._accepts_tool_failures = log, tally, accepts_tool_failures
        self.store = FrameStore(self.pictures, self.turns, settings)
        self.recorded = RecordedGame(game, log, self.store)
        watcher = Watcher(self.store)
        teller = Narration(self.store, watcher) if settings.describe else Listing(self.store)
        self.presenter = Presenter(self.store, teller, lambda: self.end, self._actions_left)
        self.play_tool = PlayTool(self.recorded, self.store, self.presenter, watcher, log)
        self._decoded, self._history, self._legend = DecodedFrames(self.store), History(self.turns), ColourLegend(log)
        self.notebooks = [Notebook(role, log) for role in range(len(game.roles))]
        self._tools = offered_tools(settings, own_tools, min(limits.step_seconds, limits.hours * 3600))

    async def open(self, same_pixels: bool = True) -> None:
        """Start the game, and replay into it whatever the log already holds."""
        self.pictures.create()
        if not self.turns or not self.end:
            await self.recorded.open(same_pixels)
        self._keep_up()

    async def close(self) -> None:
        self._decoded.close()
        await self.recorded.game.close()

    @property
    def end(self) -> FinalEnd | None:
        """By the game, or by a limit that the player is told of."""
        return self.turns[-1].end or limit_reached(self.limits, self._tally, self._log.seconds, ACTION_LIMITS)

    @property
    def role(self) -> int:
        """Whose turn it is."""
        return self.turns[-1].next_role

    def _actions_left(self) -> int:
        return (self.limits.actions or 0) - self._tally.totals.actions

    def tools(self, role: int) -> list[Json]:
        others = [describe(tool.name, tool.description, tool.arguments) for tool in self._tools.values()]
        return [self.play_tool.describe(role), *others]

    async def call(self, role: int, call: Call) -> Result:
        began = self._log.seconds
        try:
            if call.tool != PLAY:
                return await self._run_tool(role, call)
            if self.end and not self.play_tool.played(call.id):
                raise Mistake("The game is over.")
            return await self.play_tool.play(role, call, self.notebooks[role])
        except Mistake as mistake:
            return Result(role=role, call=call, parts=(str(mistake).strip() or "That was refused.",), error=True)
        except ToolFailed:
            self._log.discount(self._log.seconds - began)  # a fault must not bring on the time limit
            if not self._accepts_tool_failures:
                raise
            return Result(role=role, call=call, parts=("The tool failed. Do without it.",), error=True, failed=True)
        finally:
            self._keep_up()

    async def _run_tool(self, role: int, call: Call) -> Result:
        if call.tool not in self._tools:
            raise Mistake(f"There is no such tool. {suggest(call.tool, [PLAY, *self._tools])}")
        tool = self._tools[call.tool]
        arguments = validate(tool.arguments, read_arguments(call.arguments))
        self._keep_up()
        bench = Workbench(self.store, self._decoded, self._legend, self._history, self.notebooks[role])
        answer = await tool.run(bench, by_parameter(arguments))
        parts = [answer] if isinstance(answer, str | Frame) else answer
        shown = tuple(self.store.present(part) if isinstance(part, Frame) else part for part in parts)
        return Result(role=role, call=call, parts=shown, look=look_at(bench.viewed, self.turns[-1].last_frame))

    def _keep_up(self) -> None:
        if self.settings.search:
            self._decoded.catch_up()
        for notebook in self.notebooks:
            notebook.copy_to_disk()

    def frame_size(self) -> str:
        width, height = (side * self.store.scale for side in self.store.frame(-1).size)
        return f"A frame is {width} wide and {height} high."

    def opening(self, role: int) -> tuple[Part, ...]:
        """What a fresh context starts from."""
        text, sections = self.notebooks[role].text, []
        underway = self.turns[-1].turn > 0
        if self.settings.notes and (underway or any(text.values())):
            sections += [f"{name.upper()}.md:\n{content or '(empty)'}" for name, content in text.items()]
        if self.settings.scratchpad:
            sections.append(f"Your scratchpad:\n{text['working'] or '(empty)'}")
        if underway and self.settings.history:
            sections.append(f"Attempts at this level:\n{self._history.attempts()}")
        if underway:
            sections.append(f"The last action:\n{self._history.event(self.turns[-1])}")
        heading = "The game is under way." if underway else "The game begins."
        return ("\n\n".join([f"{heading} {self.frame_size()}", *sections]), *self.presenter.whole(role))
