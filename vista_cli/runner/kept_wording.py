"""A run keeps the prompts and tool descriptions that it began with, even where a release has reworded them."""

from collections.abc import Sequence
from dataclasses import replace

from vista_cli.agent.episode import Episode
from vista_cli.data import Json
from vista_cli.environments.shared import Shared
from vista_cli.harness.arguments import compact
from vista_cli.plan.episodes import EpisodeSpec, Wording
from vista_cli.results.events import Start
from vista_cli.results.log import read_events
from vista_cli.results.stored_episode import StoredEpisodes


class Rewording:
    """From today's words to the earlier ones, as far as the episodes that have begun show them."""

    def __init__(self) -> None:
        self._endings: dict[str, str] = {}  # of a system prompt: all of it, or what follows an unchanged briefing
        self._tools: dict[str, Json] = {}

    def learn(self, today: Episode, then: Start) -> None:
        for role, new, old in zip(today.harness.roles, today.instructions, then.instructions, strict=False):
            same = len(role.briefing) if old.startswith(role.briefing) else 0
            self._endings.setdefault(new[same:], old[same:])
        for new_tools, old_tools in zip(today.tools, then.tools, strict=False):
            by_name = {tool["name"]: tool for tool in old_tools}
            self._tools |= {compact(tool): by_name.get(tool["name"], tool) for tool in new_tools}

    def of(self, today: Episode) -> Wording:
        tools = [[self._tools.get(compact(tool), tool) for tool in offered] for offered in today.tools]
        return Wording([self._prompt(prompt) for prompt in today.instructions], tools)

    def _prompt(self, prompt: str) -> str:
        ending = max((ending for ending in self._endings if prompt.endswith(ending)), key=len, default="")
        return prompt.removesuffix(ending) + self._endings.get(ending, "")


def with_first_wording(specs: Sequence[EpisodeSpec], stored: StoredEpisodes) -> list[EpisodeSpec]:
    """The episodes of one arm. One that has begun has its wording in its log, and the others take theirs from those."""
    rewording = Rewording()
    for spec in specs:
        if stored[spec.folder].start and isinstance(start := next(iter(read_events(spec.folder))), Start):
            rewording.learn(Episode(spec, Shared()), start)
    return [replace(spec, wording=rewording.of(Episode(spec, Shared()))) for spec in specs]
