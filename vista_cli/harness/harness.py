"""One episode's tools behind one method, `call`. The built-in loop and the MCP server both drive this."""

from vista_cli.config.schema import AgentConfig
from vista_cli.data import Json
from vista_cli.environments.base import Game
from vista_cli.errors import suggest
from vista_cli.harness.history import History
from vista_cli.harness.looking import Looking
from vista_cli.harness.memory import Memory
from vista_cli.harness.notes import Notes
from vista_cli.harness.playing import Playing
from vista_cli.harness.scanning import Decoded
from vista_cli.harness.search import Search
from vista_cli.harness.table import Table
from vista_cli.harness.tools import PLAY, Mistake, Tool, describe, read_arguments, validate
from vista_cli.results.events import Call, FinalEnd, Part, Result
from vista_cli.results.log import EventLog
from vista_cli.results.pictures import Pictures
from vista_cli.results.tally import Tally


class Harness:
    """All of its state follows the log. Results are handed back, and the driver logs what it passes on."""

    def __init__(self, game: Game, log: EventLog, tally: Tally, settings: AgentConfig, actions: int) -> None:
        self.roles, self.settings, self.turns = game.roles, settings, tally.turns
        self.pictures = Pictures(log.folder)
        self._totals, self._actions = tally.totals, actions
        self._memory = memory = Memory(self.pictures, self.turns, settings)
        self.table = Table(game, log, memory)
        self._decoded = Decoded(memory)
        self._history = History(self.turns)
        self.playing = Playing(self.table, memory, log, lambda: self.end is not None)
        self.notes = [Notes(role, log) for role in range(len(game.roles))]
        common = list(Looking(memory, log).tools())
        common += Search(memory, self._decoded).tools() if settings.search else ()
        common += [self._history.tool()] if settings.history else ()
        self._free: list[dict[str, Tool]] = [
            {tool.name: tool for tool in (*common, *(notes.tools() if settings.notes else ()))} for notes in self.notes
        ]

    async def open(self, same_pixels: bool = True) -> None:
        """Start the game, and replay into it whatever the log already holds."""
        self.pictures.create()
        if not self.turns or not self.end:
            await self.table.open(same_pixels)
        self._keep_up()

    async def close(self) -> None:
        self._decoded.close()
        await self.table.game.close()

    @property
    def end(self) -> FinalEnd | None:
        return self.turns[-1].end or ("action_limit" if self._totals.actions >= self._actions else None)

    @property
    def role(self) -> int:
        """Whose turn it is."""
        return self.turns[-1].next_role

    def tools(self, role: int) -> list[Json]:
        free = self._free[role].values()
        return [self.playing.describe(role), *(describe(tool.name, tool.description, tool.arguments) for tool in free)]

    async def call(self, role: int, call: Call) -> Result:
        try:
            if call.tool == PLAY:
                if self.end and not self.playing.played(call.id):
                    raise Mistake("The game is over.")
                return await self.playing.play(role, call, self.notes[role])
            if (tool := self._free[role].get(call.tool)) is None:
                raise Mistake(f"There is no such tool. {suggest(call.tool, [PLAY, *self._free[role]])}")
            self._keep_up()
            parts = tool.run(validate(tool.arguments, read_arguments(call.arguments)))
            return Result(role=role, call=call, parts=tuple(parts))
        except Mistake as mistake:
            return Result(role=role, call=call, parts=(str(mistake),), error=True)
        finally:
            self._keep_up()

    def _keep_up(self) -> None:
        if self.settings.search:
            self._decoded.catch_up()
        for notes in self.notes:
            notes.copy_to_disk()

    def frame_size(self) -> str:
        width, height = (side * self._memory.scale for side in self._memory.frame(-1).size)
        return f"A frame is {width} wide and {height} high."

    def opening(self, role: int) -> tuple[Part, ...]:
        """What a fresh context starts from."""
        text, sections = self.notes[role].text, []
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
        return ("\n\n".join([f"{heading} {self.frame_size()}", *sections]), *self.playing.observe(role))
