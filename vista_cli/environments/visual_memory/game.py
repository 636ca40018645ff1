"""Playing one game: its turns are fixed by the seed, and an answer changes only the hidden count."""

import pkgutil
from random import Random
from typing import Literal

from pydantic import Field

from vista_cli.api import Arguments, Game, InvalidAction, Observation, Options, Role
from vista_cli.environments.visual_memory.catalog import GAMES, OPTIONS, QUESTIONS
from vista_cli.environments.visual_memory.drawing import layout
from vista_cli.environments.visual_memory.drawing.marks import paint
from vista_cli.environments.visual_memory.families.base import Family, Turn

BRIEFING = (
    'This is a short visual quiz, "{name}". {rules}\n\n'
    f"There are {QUESTIONS} questions, one a turn. Each is written in `state` and on its turn's last frame. It has "
    f"options 1 to {OPTIONS}, and exactly one is right. An answer is final, and its result brings the next question. "
    "You are never told whether an answer was right. Your score is the share of right answers, so guess when you "
    "cannot tell."
)
CONTROLS = "Answer the question with the number of an option. Where no question is asked, go on with `next`."


class Move(Arguments):
    action: Literal["answer", "next"]
    option: int | None = Field(default=None, ge=1, le=OPTIONS, description="For `answer`.")


def family_of(name: str) -> Family:
    family: Family = pkgutil.resolve_name(f"{__package__}.families.{GAMES[name].family}")
    return family


def deal(name: str, seed: int, repeat: int) -> list[Turn]:
    """Answers are drawn first, evenly and apart from each other, so that no habit of a generator can favour one."""
    rng = Random(f"visual-memory/{name}/{seed}/{repeat}")
    answers = [rng.randint(1, OPTIONS) for _ in range(QUESTIONS)]
    return family_of(name).turns(rng, answers)


class Quiz(Game):
    """Goes through a family's turns in order, whatever is answered."""

    def __init__(self, name: str, options: Options) -> None:
        self._name, self._options, self._family = name, options, family_of(name)
        briefing = BRIEFING.format(name=name, rules=self._family.rules)
        self.roles = [Role(briefing=briefing, action=Move, controls=CONTROLS)]
        self._turns: list[Turn] = []
        self._played = 0
        self._correct = 0

    async def start(self) -> Observation:
        self._turns = deal(self._name, self._options.seed, self._options.repeat)
        self._turns.append(Turn("finished", [layout.notice("The end", "There are no more questions.")]))
        return self._observe()

    async def step(self, action: Move) -> Observation:
        answer = self._turns[self._played].answer
        if answer is None:
            if action.action != "next":
                raise InvalidAction("No question has been asked yet: play `next`.")
        elif action.action != "answer" or action.option is None:
            raise InvalidAction(f"A question is open: play `answer` with an `option` from 1 to {OPTIONS}.")
        elif action.option == answer:
            self._correct += 1
        self._played += 1
        return self._observe()

    def _observe(self) -> Observation:
        turn = self._turns[self._played]
        over = turn is self._turns[-1]
        return Observation(
            frames=[paint([*layout.backdrop(self._name), *scene], self._family.scale) for scene in turn.scenes],
            state=turn.state,
            available=("next",) if turn.answer is None else ("answer(option)",),
            ends_context=turn.ends_context,
            end="finished" if over else None,  # `won` or `lost` would read as a verdict on the answers
            measures={"correct": self._correct},
        )
