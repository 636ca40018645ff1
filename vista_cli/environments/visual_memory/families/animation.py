"""What the games about unseen frames share."""

from collections.abc import Mapping

from vista_cli.environments.visual_memory.drawing import layout
from vista_cli.environments.visual_memory.drawing.marks import Scene

FRAMES = range(1, 12)  # between a title card and the question
# Only these depend on the answer. Five or fewer evenly spaced frames of the thirteen never include one.
HIDDEN = (1, 2, 5, 7, 10, 11)

RULES = (
    f"Each turn plays a new animation in its frames {FRAMES[0]} to {FRAMES[-1]}, and its last frame asks about that "
    "animation."
)


def animation(stages: Mapping[int, Scene]) -> list[Scene]:
    """The frames before a question, each marked with its number."""
    scenes = [layout.notice("Watch", "A question follows.")]
    for frame in FRAMES:
        scenes.append([*stages[frame], layout.corner(f"frame {frame}"), *layout.progress(frame, len(FRAMES))])
    return scenes
