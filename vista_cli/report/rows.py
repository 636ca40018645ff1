"""Results as lists of flat dicts, which pandas and Polars take directly."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from vista_cli.data import Json, total
from vista_cli.harness.history import level_of
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.run_result import RunResult
from vista_cli.report.scores import score_episode, score_run, tokens_json
from vista_cli.results.events import Branch, Failure, Reply, Step
from vista_cli.results.log import DamagedLog, read_events
from vista_cli.results.totals import Usage

FLOATS = ("score", "score_so_far", "lower_bound", "seconds", "usd", "usd_estimated", "usd_discarded", "usd_inherited")


class Results:
    """Four tables. Each row of one has the same keys, and `name`, `arm` and `episode` join them."""

    def __init__(self, runs: Sequence[RunResult], problems: Sequence[str] = ()) -> None:
        self._runs = runs
        self.problems = list(problems)  # a message for each run that could not be read

    @cached_property
    def runs(self) -> list[Json]:
        """A row for each run or arm."""
        rows = []
        for run in self._runs:
            entry = score_run(run).as_json()
            entry["interval_low"], entry["interval_high"] = entry.pop("interval") or (None, None)
            entry["episodes"], entry["notes"] = len(run.episodes), "\n".join(entry["notes"])
            rows.append(flat(entry))
        return with_the_same_keys(rows)

    @cached_property
    def episodes(self) -> list[Json]:
        unfinished = {"score_so_far": None, "cause": None, "damaged": False}
        rows = [flat(unfinished | score_episode(episode).as_json()) | keys for keys, episode in self._episodes()]
        return with_the_same_keys(rows)

    @cached_property
    def levels(self) -> list[Json]:
        """A row for each level of each episode that has begun, reached or not."""
        return [keys | row for keys, episode in self._episodes() for row in level_rows(episode)]

    @cached_property
    def calls(self) -> list[Json]:
        """A row for each model call, failed ones included."""
        return [keys | row for keys, episode in self._episodes() for row in call_rows(episode)]

    def _episodes(self) -> Iterator[tuple[Json, EpisodeResult]]:
        for run in self._runs:
            for episode in run.episodes:
                keys = {"name": run.record.name, "arm": run.record.arm, "episode": episode.folder.name}
                yield keys | {"game": episode.task.game, "repeat": episode.repeat}, episode


def flat(entry: Json) -> Json:
    """Token counts get a column each. Any other list or mapping becomes JSON text."""
    row: Json = {}
    for key, value in entry.items():
        if key == "tokens":
            row |= {f"tokens_{kind}": amount for kind, amount in value.items()}
        elif isinstance(value, dict | list | tuple):
            row[key] = json.dumps(value)
        else:
            row[key] = float(value) if key in FLOATS and value is not None else value
    return row


def with_the_same_keys(rows: list[Json]) -> list[Json]:
    blank = dict.fromkeys(key for row in rows for key in row)
    return [blank | row for row in rows]


def events_by_turn(episode: EpisodeResult) -> Iterator[tuple[Step, Step | Reply | Failure]]:
    """Each action and call, with the turn that stood when it was made. A damaged episode gives none."""
    latest, inherited = None, episode.totals.inherited
    with suppress(DamagedLog):
        for event in () if episode.damaged else read_events(episode.folder):
            if isinstance(event, Branch) and event.inherited == inherited:
                inherited = None  # the calls before it were another run's
            if latest and (isinstance(event, Step) or (isinstance(event, Reply | Failure) and not inherited)):
                yield latest, event
            if isinstance(event, Step):
                latest = event
                if event.turn == 0:
                    yield event, event


def cost_of(call: Reply | Failure, episode: EpisodeResult) -> float | None:
    return call.usd if call.usd or episode.own_charge.known else None


def call_rows(episode: EpisodeResult) -> Iterator[Json]:
    for step, event in events_by_turn(episode):
        if isinstance(event, Step):
            continue
        reply = event if isinstance(event, Reply) else Reply(usage=Usage())
        row = {
            "turn": step.turn,
            "level": level_of(step),
            "role": event.role,
            "stop": event.stop if isinstance(event, Reply) else "failed",
            "tools": ",".join(call.tool for call in reply.calls),
            "tokens": tokens_json(None if reply.estimated and reply.usage == Usage() else reply.usage),
            "usd": cost_of(event, episode),
            "seconds": event.t,
        }
        yield flat(row)


def level_rows(episode: EpisodeResult) -> list[Json]:
    rows: list[Json] = []
    baselines, last = episode.outcome.baselines or [], None
    for step, event in events_by_turn(episode):
        while len(rows) < max(1, step.levels):
            baseline = baselines[len(rows)] if len(rows) < len(baselines) else None
            rows.append(
                {"level": len(rows) + 1, "baseline_actions": baseline, "actions": 0, "model_calls": 0, "usd": 0.0}
            )
        row = rows[level_of(step) - 1]
        if isinstance(event, Step):
            last = event
            row["actions"] += event.turn > 0 and event.counted
        else:
            row["model_calls"] += isinstance(event, Reply)
            row["usd"] = total([row["usd"], cost_of(event, episode)])
    for row in rows:
        assert last
        if episode.outside:
            row |= {"model_calls": None, "usd": None}
        row["reached"] = row["level"] <= level_of(last)
        row["completed"] = row["level"] <= last.levels_completed or last.end == "won"
    return rows
