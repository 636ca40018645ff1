"""Where the replay of an ARC recording may not be the play that was recorded."""

from collections.abc import Iterator, Sequence

from vista_cli.harness.arguments import PLAY
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.results.record import RunRecord
from vista_cli.terminal import count


def recording_notes(record: RunRecord, episodes: Sequence[EpisodeResult]) -> Iterator[str]:
    versions, levels, unplayed, restarts = [], [], [], []
    for episode in episodes:
        recorded = record.recordings.get(episode.task.id)
        if recorded is None or episode.repeat:
            continue
        version = (recorded.game_id or "").lower().partition("-")[2]
        if version and version != episode.task.version.lower().partition("+")[0]:
            versions.append(episode.task.id)
        completed = (episode.outcome.levels or (None,))[0]
        if episode.final and recorded.levels_completed not in (None, completed):
            levels.append(f"{episode.task.id} ({completed} here, {recorded.levels_completed} recorded)")
        rest = recorded.actions - episode.totals.tools.get(PLAY, 0)
        if episode.final and rest > 0:
            unplayed.append(f"{episode.task.id} ({count(rest, 'action')} left)")
        if recorded.left_out:
            restarts.append(f"{episode.task.id} ({count(recorded.left_out, 'action')} left out)")
    if versions:
        yield f"Recorded on another version of the game, so the score may not be the player's: {', '.join(versions)}."
    if levels:
        yield f"The replay did not complete the levels that the recording did: {', '.join(levels)}."
    if unplayed:
        yield f"The episode ended before the recording did: {', '.join(unplayed)}."
    if restarts:
        yield f"The recording starts the whole game again, and only its first play is replayed: {', '.join(restarts)}."
