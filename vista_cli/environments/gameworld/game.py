"""One GameWorld task: the roles take turns, the first is judged, and a death starts a new try."""

from collections.abc import Sequence
from pathlib import Path

from vista_cli.environments.base import GameError, Observation, Options, Role, Task
from vista_cli.environments.browser.game import BrowserGame
from vista_cli.environments.browser.tab import GameFiles
from vista_cli.environments.frame import Frame
from vista_cli.environments.gameworld import actions
from vista_cli.environments.gameworld.bridge import Bridge
from vista_cli.environments.gameworld.catalog import read_spec
from vista_cli.environments.gameworld.evaluator import Evaluator, Verdict, ending
from vista_cli.environments.gameworld.protocols import rules_of
from vista_cli.environments.gameworld.specs import Controls, GameSpec, RoleSpec, TaskSpec, address
from vista_cli.environments.shared import Shared

ENDING = "Play ends by itself once the task is done."
TWO_ROLES = "The other player moves after each of your actions, so only the first is played."


def role_of(game: GameSpec, task: TaskSpec, role: RoleSpec, controls: Controls) -> Role:
    prompt = role.prompt
    goal = f"Task: {task.task_prompt.strip()} {ENDING}"
    sections = (game.game_rules, prompt.role_section, prompt.computer_use_controls_section, goal)
    return Role(
        name=role.name,
        briefing="\n\n".join(section.strip() for section in sections if section.strip()),
        action=actions.action_type(actions.offered(controls), controls.allowed_keys),
        controls=actions.description(controls),
        plan_stops="A death that starts the game again ends it too." if len(game.game_roles) == 1 else TWO_ROLES,
    )


class WorldGame(BrowserGame):
    """Plays one primitive a step through the page's bridge, and has the evaluator judge the state after it."""

    def __init__(self, task: Task, options: Options, shared: Shared) -> None:
        assert options.assets is not None
        self._game = game = read_spec(options.assets / task.info["game_file"], GameSpec)
        self._task = read_spec(options.assets / task.info["task_file"], TaskSpec)
        self._controls = [role.computer_use_controls.under(rules_of(task)) for role in game.game_roles]
        self.roles = [role_of(game, self._task, *pair) for pair in zip(game.game_roles, self._controls, strict=True)]
        files = GameFiles(
            root=options.assets / "benchmark" / task.game,
            address=address(game.url, self._task.game_url_suffix),
            size=(game.width, game.height),
            scripts=(Path(__file__).with_name("page.js"),),
        )
        super().__init__(files, task, options, shared)

    async def begin(self) -> Observation:
        self._bridge = Bridge(self.tab)
        self._evaluator = Evaluator(self._task)
        self._role = self._steps = 0
        self._evaluator.notice(await self._bridge.open())
        return self._observe([await self.tab.screenshot()])

    async def step(self, action: actions.Action) -> Observation:
        actions.check(action, self._controls[self._role], self._game)
        return await super().step(action)

    async def forfeit(self) -> Observation:
        return await super().step(None)

    async def act(self, action: actions.Action | None) -> Observation:
        judged, verdict = self._role == 0, None
        if action:
            await self._bridge.send(actions.inputs(action, self._controls[self._role], self._game))
        state = await self._bridge.state()
        frames = [await self.tab.screenshot()]
        if judged:
            self._steps += 1
            verdict = self._evaluator.judge(state, last=self._steps >= self.options.actions)
        if verdict != "won" and not ending(state):  # some games throw as they end, and a reset mends them
            self._check_page(frames[0])
        if verdict == "reset" or (verdict is None and self.tab.health.leaving):
            self._evaluator.notice(await (self._bridge.reset() if verdict else self._bridge.ready()))
            frames.append(await self.tab.screenshot())
        self._role = (self._role + 1) % len(self.roles)
        return self._observe(frames, verdict, counted=judged)

    def _check_page(self, frame: Frame) -> None:
        """Many pages throw harmlessly. One that has thrown and stopped must not be scored as the player's failure."""
        health = self.tab.health
        if health.dead or (health.throwing and self.last and frame.same_pixels(self.last.frames[-1])):
            raise GameError(f"the game threw {health.error}")

    def _observe(self, frames: Sequence[Frame], verdict: Verdict = None, counted: bool = True) -> Observation:
        return Observation(
            frames=frames,
            available=actions.available(self._controls[self._role]),
            next_role=self._role,
            attempt_end="death" if verdict == "reset" else None,
            counted=counted,
            end=None if verdict == "reset" else verdict,
            measures={"progress": 100 * self._evaluator.progress, "unresolved": self._evaluator.unresolved},
        )
