"""Playing an episode's actions on the server, with each turn and the closing figures checked against the log."""

from collections.abc import Iterator, Sequence

import numpy as np

from vista_cli.data import Json
from vista_cli.environments.arc.game import CLICK, board
from vista_cli.environments.frame import Frame
from vista_cli.files import digest
from vista_cli.results.events import Step
from vista_cli.results.pictures import Pictures, frame_path
from vista_cli.submit.plays import RESET, Play
from vista_cli.submit.scorecard_api import Attempt, BrokenOff, Card, ScorecardApi, ServerTurn

TOLERANCE = 1e-6  # the same sums, added in another order


def replay(server: ScorecardApi, card_id: str, play: Play) -> int | None:
    """Stops where the state or the level differs. Gives the first turn whose board alone differs, if any does."""
    pictures = Pictures(play.episode.folder)
    unplayed = set(play.early_resets())  # competition mode counts these, and answers with the turn before
    session: Json = {"game_id": play.game_id}
    redrawn = None
    for step in play.turns:
        action = step.action or {"action": RESET}
        name = action["action"]
        extras: dict[str, Json] = {RESET: {"card_id": card_id}, CLICK: {"x": action.get("x"), "y": action.get("y")}}
        try:
            turn = server.play(name, session | extras.get(name, {}))
            if (turn.state, turn.levels_completed) != (step.state, step.levels_completed):
                raise BrokenOff(f"the server's game is {described(turn)}, and the log's is {described(step)}.")
            if redrawn is None and step.turn not in unplayed and not same_board(turn, step, pictures):
                redrawn = step.turn
            if redrawn == 0 and play.other_seed:
                raise BrokenOff(f"the server deals another game: it plays seed 0, and this was seed {play.seed}.")
        except BrokenOff as error:
            raise BrokenOff(f"{play.game_id}, turn {step.turn}: {error}") from None
        session["guid"] = turn.guid
    return redrawn


def described(turn: ServerTurn | Step) -> str:
    return f"{turn.state[:20]} with {turn.levels_completed} of its levels completed"


def same_board(turn: ServerTurn, step: Step, pictures: Pictures) -> bool:
    """Only a turn's last frame counts, as an animation may be random."""
    try:
        cells = np.array(turn.frame[-1])
    except ValueError:  # ragged rows
        return False
    theirs = board(cells)
    if digest(theirs.png) == step.frames[-1]:
        return True
    path = frame_path(step.turn, len(step.frames) - 1)  # another version of the encoder may have written it
    return pictures.intact(path, step.frames[-1]) and theirs.same_pixels(Frame.from_png(pictures.read(path)))


def differences(card: Card, plays: Sequence[Play], competition: bool) -> Iterator[str]:
    games = {game.id: game.runs for game in card.environments}
    for play in plays:
        attempts = games.get(play.game_id, [])
        if len(attempts) != 1:
            yield f"{play.game_id}: the scorecard has {len(attempts)} plays, and the run has one."
        else:
            yield from (f"{play.game_id}: {found}" for found in game_differences(attempts[0], play))
    if bool(card.competition_mode) != competition and card.competition_mode is not None:
        yield f"the scorecard is {'not in' if competition else 'in'} competition mode."
    # Competition mode averages over all the server's games, and a game without baselines scores 0.
    expected = sum(play.episode.outcome.score or 0 for play in plays) / max(len(plays), len(games))
    if not abs(card.score - expected) <= TOLERANCE:
        yield f"the scorecard's score is {card.score:.6f}, and the run gives {expected:.6f}."


def game_differences(attempt: Attempt, play: Play) -> Iterator[str]:
    outcome = play.episode.outcome
    pairs: dict[str, tuple[object, object]] = {
        "levels completed": (attempt.levels_completed, outcome.details["levels_completed"]),
        "actions": (attempt.actions, play.actions),
    }
    if outcome.score is not None:
        pairs["actions by level"] = (attempt.level_actions, outcome.details["level_actions"])
        if not abs(attempt.score - outcome.score) <= TOLERANCE:
            pairs["score"] = (attempt.score, outcome.score)
            pairs["baselines"] = (attempt.level_baseline_actions, outcome.details["baseline_actions"])
    for name, (theirs, ours) in pairs.items():
        if theirs is not None and theirs != ours:
            yield f"{name} {theirs} on the scorecard, {ours} in the run."
