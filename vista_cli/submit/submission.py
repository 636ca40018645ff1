"""One submission, from opening a scorecard to the record that stays with the run."""

import json
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Literal

from vista_cli import __version__
from vista_cli.data import Json
from vista_cli.environments.arc.fetch import connect
from vista_cli.errors import UserError
from vista_cli.files import write_atomic
from vista_cli.report.run_result import RunResult
from vista_cli.submit.plays import Play
from vista_cli.submit.resend import differences, replay
from vista_cli.submit.scorecard_api import BrokenOff, ScorecardApi
from vista_cli.terminal import count, listed, tell

TAGS = ["vista", "replay", "local-play"]


@dataclass(kw_only=True)
class Submission:
    """The record of one scorecard, saved as it goes."""

    card_id: str
    url: str
    date: str
    competition: bool
    repeat: int
    games: list[str]
    status: Literal["open", "agrees", "differs", "broken_off", "interrupted"] = "open"
    closed: bool = False
    replayed: int = 0  # how many of `games` were sent whole
    local_score: float | None
    server_score: float | None = None
    problems: list[str] = field(default_factory=list)
    boards_differ: dict[str, int] = field(default_factory=dict)  # the first such turn, by game
    server_games: list[Json] = field(default_factory=list)

    def path(self, run: RunResult) -> Path:
        return run.folder / f"scorecard-{self.card_id}.json"

    def save(self, run: RunResult) -> None:
        write_atomic(self.path(run), json.dumps(asdict(self), indent=1).encode() + b"\n")


def submit_run(run: RunResult, plays: Sequence[Play], competition: bool, base_url: str | None) -> Submission:
    tempfile.TemporaryFile(dir=run.folder).close()  # a folder that cannot take the record fails now
    announce(run, plays)
    with connect(base_url) as client:
        server = ScorecardApi(client)
        submission = open_card(server, run, plays, competition)
        try:
            tell(f"Opened {submission.url}")
            submission.save(run)
            send(server, run, plays, submission)
        except BrokenOff as error:
            submission.status, submission.problems = "broken_off", [str(error)]
        except KeyboardInterrupt:
            submission.status = "interrupted"
        finally:
            try:
                submission.save(run)
            finally:
                abandon(server, run, submission)
    return submission


def announce(run: RunResult, plays: Sequence[Play]) -> None:
    if run.record.repeats > 1:
        repeat, last = plays[0].episode.repeat, run.record.repeats - 1
        tell(f"A scorecard holds one play of each game. This is repeat {repeat} of 0 to {last}; see --repeat.")
    if seeded := [play.game_id for play in plays if play.other_seed]:
        tell(f"Warning: the server plays seed 0, and may not deal {listed(seeded)} as seed {plays[0].seed} did.")


def open_card(server: ScorecardApi, run: RunResult, plays: Sequence[Play], competition: bool) -> Submission:
    try:
        offered = server.games()
        if missing := [play for play in plays if play.game_id not in offered]:
            others = [name for name in offered if name.partition("-")[0] in {play.episode.task.id for play in missing}]
            raise UserError(
                f"{server.address} does not offer {listed(play.game_id for play in missing)}."
                + (f" It has other versions ({listed(others)}), and the actions hold for one only." if others else "")
            )
        card_id = server.open(TAGS, provenance(run, plays), competition)
    except BrokenOff as error:
        raise UserError(f"Could not open a scorecard: {error}") from None
    scores = [score for play in plays if (score := play.episode.outcome.score) is not None]
    return Submission(
        card_id=card_id,
        url=f"{server.address}/scorecards/{card_id}",
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        competition=competition,
        repeat=plays[0].episode.repeat,
        games=[play.game_id for play in plays],
        local_score=fmean(scores) if len(scores) == len(plays) else None,
    )


def provenance(run: RunResult, plays: Sequence[Play]) -> Json:
    """What a reader of the scorecard needs to judge it. It may be public, so it has no path or address."""
    model, agent = run.config.model, run.config.agent
    inherited = [play.episode.totals.inherited for play in plays]
    return {
        "note": "A replay of actions that were played locally.",
        "vista": ", ".join(run.record.versions.get("vista", [__version__])),
        "run": run.label,
        "model": {"provider": model.provider, "name": model.name, "effort": model.effort},
        "preset": agent.preset,
        "guides_from_an_earlier_run": bool(agent.guides),
        "repeat": plays[0].episode.repeat,
        "repeats": run.record.repeats,
        "actions_from_an_earlier_run": sum(each.actions for each in inherited if each),
        "redone_episodes": sum(bool(play.episode.attempts) for play in plays),
    }


def send(server: ScorecardApi, run: RunResult, plays: Sequence[Play], submission: Submission) -> None:
    for number, play in enumerate(plays, 1):
        tell(f"Replaying {play.game_id}, {count(play.actions, 'action')} ({number} of {len(plays)})")
        if (turn := replay(server, submission.card_id, play)) is not None:
            submission.boards_differ[play.game_id] = turn
            tell(f"Warning: {play.game_id}: the server's board first differs from the log's at turn {turn}.")
        submission.replayed = number
        submission.save(run)
    card = server.close(submission.card_id)
    submission.closed, submission.server_score = True, card.score
    submission.server_games = [game.model_dump() for game in card.environments]
    submission.problems = list(differences(card, plays, submission.competition))
    submission.status = "differs" if submission.problems else "agrees"


def abandon(server: ScorecardApi, run: RunResult, submission: Submission) -> None:
    """One try at closing a card that broke off. The server closes an idle one by itself."""
    if submission.replayed < len(submission.games):
        with suppress(BrokenOff, KeyboardInterrupt):
            submission.server_score = server.close(submission.card_id, patience=0).score
            submission.closed = True
            submission.save(run)
