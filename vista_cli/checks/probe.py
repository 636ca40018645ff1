"""A few real calls that prove a server passes on tool images and history, and reads its cache."""

import asyncio
import math
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from vista_cli.agent.usage_check import droppable_reasoning, image_floor, said_tokens, text_tokens
from vista_cli.clock import awake
from vista_cli.config.model_section import ModelConfig
from vista_cli.environments.frame import Frame
from vista_cli.models.base import ModelTurn, Player, Request, Seat, Turn, UserTurn
from vista_cli.models.faults import CallError, Retry, Tries, decide
from vista_cli.results.events import Part, Reply, Result
from vista_cli.results.pictures import Pictures
from vista_cli.results.totals import Charge

COLOURS = {"red": "#FF0000", "green": "#00B000", "blue": "#0000FF", "yellow": "#FFFF00", "black": "#000000"}
LOOK = {"name": "look", "description": "Show the next picture.", "parameters": {"type": "object", "properties": {}}}
FILLER = "This sentence only fills the prompt, so that it is long enough to test. "
SYSTEM = "This is a test of the connection. Answer briefly.\n\n" + FILLER * 110
ASK = "Call `look`. When you have seen its picture, name the picture's colour in one word."
MAX_OUTPUT_TOKENS = 4000
LONG_HISTORY = 260  # sentences: past 4,096 tokens, where some servers cut a prompt and some models begin to cache
MOST_TRIES = 3
LONGEST_WAIT = 30  # seconds


@dataclass(frozen=True)
class Finding:
    """One line of `vista check`."""

    ok: bool
    subject: str
    detail: str
    note: bool = False  # nothing is wrong, but it bears on what the score will mean


class Probe:
    """A short conversation with the model, outside any game."""

    def __init__(self, model: Player, pictures: Pictures) -> None:
        self.model, self.pictures, self.asker = model, pictures, Asker()
        self.turns: list[Turn] = []
        self.replies: list[Reply] = []

    async def say(self, *parts: Part, answer: tuple[Part, ...] = ("Not now.",)) -> ModelTurn:
        """Send a user turn, answering any calls in the last reply with `answer`."""
        last = self.turns[-1] if self.turns else None
        calls = last.calls if isinstance(last, ModelTurn) else ()
        self.turns.append(UserTurn(tuple(Result(role=0, call=call, parts=answer) for call in calls), parts))
        request = Request(system=SYSTEM, tools=[LOOK], turns=tuple(self.turns), pictures=self.pictures)
        self.replies.append(await self.asker.reply(self.model, request))
        self.turns.append(turn := ModelTurn(self.replies[-1], reasoning=True))
        return turn

    async def sees(self, colour: str) -> str | None:
        """What went wrong, if the model cannot name the colour of a picture that a tool returns."""
        asked = await self.say(ASK)
        if not asked.calls:
            return "the model called no tool; the server may need tool calling switched on"
        frame = Frame(Image.new("RGB", (512, 512), COLOURS[colour]))
        said = await self.say(answer=("The picture:", self.pictures.keep(frame.png, frame.size)))
        shown = self.turns[-2]
        assert isinstance(shown, UserTurn)
        growth = said.reply.usage.input - asked.reply.usage.input
        if asked.reply.usage.input and growth - said_tokens(asked) - text_tokens(shown) < image_floor(shown):
            return f"the picture added only {growth} tokens to the prompt, so the server drops images"
        if [name for name in COLOURS if name in said.text.lower()] != [colour]:
            return f"shown a {colour} picture, the model said: {said.text[:120]}"
        return None

    async def forgets(self) -> str | None:
        """What went wrong, if a longer history does not make a longer prompt."""
        before = self.replies[-1].usage.input
        await self.say(FILLER * LONG_HISTORY + "Reply with the word OK.")
        prompts = [reply.usage.input for reply in self.replies]
        if not before:
            return "the server reports no token usage, so neither history nor cost can be checked"
        growth = prompts[-1] - before + droppable_reasoning(self.turns[:-1])
        if growth < len(FILLER) * LONG_HISTORY / 6.5:
            return f"the prompts had {', '.join(map(str, prompts))} tokens, so the server drops old messages"
        return None


async def probe(kind: type[Player], config: ModelConfig) -> list[Finding]:
    capped = config.model_copy(update={"max_output_tokens": min(config.max_output_tokens, MAX_OUTPUT_TOKENS)})
    model = kind(Seat(model=capped, session=f"check-{random.getrandbits(48):x}"))
    findings = []
    with tempfile.TemporaryDirectory() as scratch:
        trial = Probe(model, Pictures(Path(scratch)))
        trial.pictures.create()
        try:
            first, second = random.sample(list(COLOURS), 2)
            blind = await trial.sees(first) or await trial.sees(second)
            findings.append(Finding(not blind, "images", blind or "the model named two pictures that a tool returned"))
            short = await trial.forgets()
            findings.append(Finding(not short, "history", short or "the prompt grows with the history"))
            needs_cache = model.pricer.paid and config.cache != "off"
            if needs_cache:  # only now is the prompt long enough for every model to have kept it
                await trial.say("Reply with the word OK.")
            findings.append(cache_finding(trial.replies[-1], needs_cache))
        except CallError as fault:
            findings.append(Finding(False, "connection", fault.cause))
        finally:
            await model.close()
    usd = trial.asker.charge.usd
    cost = "an unknown amount" if usd is None else f"${usd:.4f}"
    return [*findings, Finding(True, "cost", f"these calls cost {cost}")]


def cache_finding(last: Reply, needed: bool) -> Finding:
    if last.usage.cache_read:
        return Finding(
            True, "cache", f"{last.usage.cache_read:,} of {last.usage.input:,} prompt tokens were read from it"
        )
    return Finding(
        not needed,
        "cache",
        "nothing was read from it" + (", so a run would cost about five times as much" if needed else ""),
    )


class Asker:
    """Follows the policy for faults, with less patience than a run has, and adds up what the calls cost."""

    def __init__(self) -> None:
        self.charge = Charge()

    async def reply(self, player: Player, request: Request) -> Reply:
        tries = Tries(retry_minutes=math.inf)
        while True:
            try:
                reply = player.pricer.priced(await player.reply(request))
            except CallError as fault:
                self.charge += Charge(fault.usd)
                tries = tries.after_fault(fault, awake())
                retry = decide(tries)
                if not isinstance(retry, Retry) or len(tries.faults) == MOST_TRIES or retry.shortest > LONGEST_WAIT:
                    raise
                await asyncio.sleep(retry.random_wait())
            else:
                self.charge += reply.charge
                return reply
