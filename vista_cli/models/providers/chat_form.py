"""What the player is given, as messages of the Chat Completions protocol."""

from collections.abc import Callable, Iterable

from vista_cli.data import Json
from vista_cli.models.base import UserTurn
from vista_cli.results.events import Part, Picture

type ImageUrl = Callable[[Picture], str]


def user_messages(turn: UserTurn, url_of: ImageUrl) -> tuple[list[Json], list[Json]]:
    """A tool message for each result, and then at most one user message.

    Tool messages take only text, so the images follow in the user message, each under its number.
    """
    answers: list[Json] = []
    following: list[Part] = []
    for result in turn.results:
        lines = []
        for part in result.parts:
            if isinstance(part, Picture):
                lines.append(f"[image {len(following) // 2 + 1}]")
                following += [lines[-1], part]
            else:
                lines.append(part)
        answers.append({"role": "tool", "tool_call_id": result.call.id, "content": "\n".join(lines)})
    following += turn.parts
    return answers, [{"role": "user", "content": content(following, url_of)}] if following else []


def content(parts: Iterable[Part], url_of: ImageUrl) -> list[Json]:
    blocks: list[Json] = []
    for part in parts:
        if isinstance(part, str):
            blocks.append({"type": "text", "text": part})
        else:
            blocks.append({"type": "image_url", "image_url": {"url": url_of(part)}})
    return blocks
