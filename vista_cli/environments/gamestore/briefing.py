"""What the player of an AI GameStore game is told. Whatever holds for only some games is in their listings."""

from vista_cli.environments.gamestore.public import Listing

PLAY = (
    "Play one second: `segments` is five lists of inputs, each lasting 0.2 s and followed by a frame. A bare key is a "
    "short tap at the start of its segment, HOLD_ keeps it down for the whole segment, and NOOP waits. Inputs in one "
    "list act together, and each key is pressed only once: a repeat, a tap beside its HOLD_ and NOOP beside keys add "
    "nothing, so put a second press in a later segment. Or give `restart: true` alone to give up this attempt and "
    "start again from the beginning with no points, which costs one decision."
)


def briefing(listing: Listing, decisions: int) -> str:
    paragraphs = [
        f"You are playing a real-time game, which is frozen while you think. {listing.description}",
        f"Controls: {listing.controls}",
        listing.endings,
        f"You have {decisions} decisions of one game second each. Score as high as you can: the highest score that any "
        "attempt reaches counts. The game is started for you. You cannot press Enter or R, and a screen that asks for "
        "one may go on by itself as you keep playing. Use `restart` only when the game has ended and stays ended, or "
        "to give up an attempt.",
    ]
    return "\n\n".join(paragraphs)
