"""What a family is, and how a question becomes a turn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from vista_cli.environments.visual_memory.catalog import QUESTIONS
from vista_cli.environments.visual_memory.drawing import layout
from vista_cli.environments.visual_memory.drawing.marks import Box, Scene
from vista_cli.environments.visual_memory.drawing.palette import COLOURS, SHAPES, Colour

FRAMES = range(1, 12)  # between a title card and the question
# Only these depend on the answer. Five or fewer evenly spaced frames of the thirteen never include one.
HIDDEN = (1, 2, 5, 7, 10, 11)

RULES = (
    f"Each turn plays a new animation in its frames {FRAMES[0]} to {FRAMES[-1]}, and its last frame asks about that "
    "animation."
)

type Choices = Sequence[tuple[str, str, Colour]]  # each option's name, and the shape and colour that stand for it

SHAPE_NAMES = list(SHAPES)
SHAPE_CHOICES = [(name, name, colour) for name, colour in SHAPES.items()]
COLOUR_CHOICES = [(name, "circle", colour) for name, colour in COLOURS.items()]


@dataclass(frozen=True, slots=True)
class Turn:
    state: str
    scenes: Sequence[Scene]
    answer: int | None = None  # the right option, if the turn asks a question
    ends_context: bool = False


@dataclass(frozen=True, slots=True)
class Question:
    words: str
    stage: Scene  # shown with the words, in the turn's last frame
    choices: Choices = ()  # none where the options are just the numbers
    before: Sequence[Scene] = ()  # the turn's other frames

    def turn(self, number: int, answer: int) -> Turn:
        heading = f"question {number} of {QUESTIONS}"
        state, chips = f"{heading}: {self.words}", layout.number_chips()
        if self.choices:
            listed = ", ".join(f"{option} {choice[0]}" for option, choice in enumerate(self.choices, 1))
            state, chips = f"{state} Options: {listed}.", layout.picture_chips(self.choices)
        card = [*self.stage, layout.corner(heading), layout.caption(self.words), *chips]
        return Turn(state, [*self.before, card], answer)


type Generator = Callable[[Random, Sequence[int]], list[Turn]]


@dataclass(frozen=True, slots=True)
class Family:
    """A game's rules, and the generator that builds its turns around the answers that it is given.

    A generator draws the same random numbers whatever the answers are. So whatever does not show an answer is
    identical for all six, and cannot hint at it.
    """

    rules: str
    turns: Generator
    scale: int = 1  # pixels for each unit of the layout


def one_a_turn(ask: Callable[[Random, int], Question]) -> Generator:
    """For questions that have nothing to do with each other."""

    def turns(rng: Random, answers: Sequence[int]) -> list[Turn]:
        return [ask(rng, answer).turn(number, answer) for number, answer in enumerate(answers, 1)]

    return turns


def box_words(box: Box) -> str:
    return f"x={box.x}, y={box.y}, width={box.width}, height={box.height}"


def animation(stages: Mapping[int, Scene]) -> list[Scene]:
    """The frames before a question, each marked with its number."""
    scenes = [layout.notice("Watch", "A question follows.")]
    for frame in FRAMES:
        scenes.append([*stages[frame], layout.corner(f"frame {frame}"), *layout.progress(frame, len(FRAMES))])
    return scenes
