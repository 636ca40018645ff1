"""A closed scorecard's figures beside the run's own."""

from collections.abc import Iterator, Sequence

from vista_cli.submit.plays import Play
from vista_cli.submit.scorecard_api import Attempt, Card

TOLERANCE = 1e-6  # the same sums, added in another order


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
