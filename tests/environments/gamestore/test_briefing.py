"""Every word that an AI GameStore player is told is stored, since a changed one can change scores."""

from pathlib import Path

from tests.support.browser_games import decision, gamestore_assets, needs_browser
from vista_cli.environments.base import Options
from vista_cli.environments.gamestore.benchmark import GameStore
from vista_cli.environments.gamestore.public import GAMES
from vista_cli.environments.shared import Shared

STORED = Path(__file__).with_name("briefings.txt")


def told():
    assets, store = Path(gamestore_assets(**dict.fromkeys(GAMES, ""))), GameStore()
    options = Options(assets=assets, actions=store.actions)
    roles = {task.id: store.game(task, options, Shared()).roles[0] for task in store.catalog(assets, None).tasks}
    (play,) = {role.controls for role in roles.values()}
    sections = {"play": play} | {name: role.briefing for name, role in roles.items()}
    return "\n".join(f"# {name}\n\n{text}\n" for name, text in sections.items())


def test_the_texts_are_the_stored_ones():
    """After a change, check it in test_real_games.py, and then change briefings.txt to match."""
    assert told() == STORED.read_text(encoding="utf-8")


@needs_browser
def test_a_key_is_pressed_once_in_a_segment_and_again_in_the_next(lab):
    seat = lab.seat("ai-gamestore", gamestore_assets())
    seat.play(decision("Z Z", "Z HOLD_Z", "NOOP Z", "HOLD_Z", "HOLD_Z"))
    assert seat.read("state.score") == 500


@needs_browser
def test_a_games_known_freeze_ends_the_attempt_and_not_the_episode(lab):
    script = "onFrame = () => state.score > 99 && null.position"
    seat = lab.seat("ai-gamestore", gamestore_assets(game2=script))
    turns = [seat.play(move) for move in (decision("Z"), decision(), {"restart": True})]
    assert [(turn.state, turn.attempt_end, turn.measures["best"]) for turn in turns] == [
        ("game over", "death", 100),
        ("game over", None, 100),
        ("playing", "reset", 0),
    ]
