"""Results as lists of flat dicts, which pandas and Polars take directly."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from vista_cli.data import Json
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.log_rows import LogRows
from vista_cli.report.run_result import RunResult
from vista_cli.report.scores import score_episode, score_run

FLOATS = ("score", "score_so_far", "lower_bound", "seconds", "usd", "usd_estimated", "usd_discarded", "usd_inherited")
SPREAD = ("tokens", "looks")


class Results:
    """Six tables. Each row of one has the same keys, and `name`, `arm` and `episode` join them."""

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
        return self._from_logs(lambda log: log.levels)

    @cached_property
    def calls(self) -> list[Json]:
        """A row for each model call, failed ones included."""
        return self._from_logs(lambda log: log.calls)

    @cached_property
    def tool_calls(self) -> list[Json]:
        """A row for each tool call that was answered."""
        return self._from_logs(lambda log: log.tool_calls)

    @cached_property
    def turns(self) -> list[Json]:
        """A row for each turn, the opening included."""
        return self._from_logs(lambda log: log.turns)

    def _from_logs(self, table: Callable[[LogRows], list[Json]]) -> list[Json]:
        return [keys | row for keys, log in self._logs for row in table(log)]

    @cached_property
    def _logs(self) -> list[tuple[Json, LogRows]]:
        return [(keys, LogRows(episode)) for keys, episode in self._episodes()]

    def _episodes(self) -> Iterator[tuple[Json, EpisodeResult]]:
        for run in self._runs:
            for episode in run.episodes:
                keys = {"name": run.record.name, "arm": run.record.arm, "episode": episode.folder.name}
                yield keys | {"game": episode.task.game, "repeat": episode.repeat}, episode


def spread(entry: Json) -> Json:
    """With a column for each kind of token and of look, after the others."""
    row = {key: value for key, value in entry.items() if key not in SPREAD}
    return row | {f"{key}_{kind}": amount for key in SPREAD for kind, amount in entry[key].items()}


def flat(entry: Json) -> Json:
    """Any list or mapping that is not spread becomes JSON text."""
    row: Json = {}
    for key, value in spread(entry).items():
        if isinstance(value, dict | list | tuple):
            row[key] = json.dumps(value)
        else:
            row[key] = float(value) if key in FLOATS and value is not None else value
    return row


def with_the_same_keys(rows: list[Json]) -> list[Json]:
    blank = dict.fromkeys(key for row in rows for key in row)
    return [blank | row for row in rows]
