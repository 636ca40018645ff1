"""Whether a model can name a game from its opening frame, which says that the game was in its training data."""

import re
import tempfile
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path

from vista_cli.checks.first_request import first_request
from vista_cli.checks.probe import Asker, Finding
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.harness.arguments import Mistake, read_arguments
from vista_cli.models.base import Request, UserTurn
from vista_cli.models.faults import CallError
from vista_cli.models.keyless.scripted import ScriptedPlayer
from vista_cli.models.registry import make_player, player_class
from vista_cli.plan.episodes import EpisodeSpec, Plan
from vista_cli.results.events import Reply
from vista_cli.runner.readiness import check_player
from vista_cli.terminal import count

SYSTEM = "You are shown the opening frame of a game from the benchmark {benchmark}. Do not play it."
QUESTION = "Which game is this? Call `answer` once with its id or name if you know it, or with `unknown`."
ANSWER = {
    "name": "answer",
    "description": "Name the game.",
    "parameters": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
}
MAX_OUTPUT_TOKENS = 2000


async def check_recognition(plan: Plan) -> AsyncIterator[Finding]:
    """Each model of the plan is asked about each game, in a context of its own."""
    models = {spec.config.model.model_dump_json(): spec.arm for spec in reversed(plan.first_episodes)}
    survey = Survey(plan)
    async with Shared() as shared:
        for arm in reversed(models.values()):
            games: dict[str, EpisodeSpec] = {}
            for spec in (spec for spec in plan.episodes if spec.arm == arm):
                games.setdefault(spec.task.game, spec)
            try:
                async for finding in survey.of(list(games.values()), shared):
                    yield finding
            except (UserError, CallError) as error:
                yield Finding(False, "recognition", str(error))


class Survey:
    """The questions of one command, and what they have cost."""

    def __init__(self, plan: Plan) -> None:
        self._benchmark, self._cap = get_benchmark(plan.config.benchmark), plan.config.limits.usd
        self._names = {task.game: self._benchmark.known_as(task) for task in plan.catalog.tasks}
        self._asker = Asker()

    async def of(self, specs: Sequence[EpisodeSpec], shared: Shared) -> AsyncIterator[Finding]:
        model = specs[0].config.model
        if issubclass(player_class(specs[0]), ScriptedPlayer):
            raise UserError(f"{model.provider} is a script, and only a model can be asked.")
        await check_player(specs[0])
        known, began = [], self._asker.charge.amount
        for spec in specs:
            if self._cap is not None and self._asker.charge.billed >= self._cap:
                raise UserError("limits.usd was reached before every game had been asked about.")
            said = await self._ask(spec, shared)
            if said is None:
                yield Finding(False, spec.task.game, "the model's reply was cut off or refused, so nothing is known")
                continue
            # A list of guesses names none of them.
            named = [game for game, names in self._names.items() if any(mentions(said, name) for name in names)]
            if named == [spec.task.game]:
                known.append(spec.task.game)
            verdict = "KNOWN" if spec.task.game in known else "not named"
            yield Finding(True, spec.task.game, f"{verdict}; the model said: {said[:100]}")
        total = f"{model.name or 'the model'} named {len(known)} of {count(len(specs), 'game')}"
        warning = ". A score on those is no first encounter" if known else ""
        usd = self._asker.charge.usd
        cost = "an unknown cost" if usd is None else f"${usd - began:.2f}"
        yield Finding(True, "recognition", f"{total}, for {cost}{warning}")

    async def _ask(self, spec: EpisodeSpec, shared: Shared) -> str | None:
        with tempfile.TemporaryDirectory() as scratch:
            opening = await first_request(spec, shared, Path(scratch))
            (turn,) = opening.turns
            assert isinstance(turn, UserTurn)
            frame = (turn.pictures() or turn.parts)[-1]  # and not the briefing, which may name the game
            system = SYSTEM.format(benchmark=self._benchmark.name)
            request = Request(
                system=system, tools=[ANSWER], turns=[UserTurn((), (frame, QUESTION))], pictures=opening.pictures
            )
            player = make_player(cheaper(spec))
            try:
                reply = await self._asker.reply(player, request)
            finally:
                await player.close()
        return words_of(reply) if reply.stop == "done" else None


def cheaper(spec: EpisodeSpec) -> EpisodeSpec:
    model = spec.config.model
    cheap = {"max_output_tokens": min(model.max_output_tokens, MAX_OUTPUT_TOKENS), "cache": "off"}
    if model.effort in ("medium", "high", "xhigh", "max"):
        cheap["effort"] = "low"
    return replace(spec, config=spec.config.model_copy(update={"model": model.model_copy(update=cheap)}))


def words_of(reply: Reply) -> str:
    try:
        return ", ".join(str(read_arguments(call.arguments).get("name", "")) for call in reply.calls) or reply.text
    except Mistake:
        return reply.calls[0].arguments


def mentions(text: str, name: str) -> bool:
    """As whole words, in any case and with any punctuation between them."""
    words = r"[\W_]*".join(re.findall(r"[^\W_]+", name))
    return bool(re.search(rf"(?<![^\W_]){words}(?![^\W_])", text, re.IGNORECASE))
