"""The table of a run's episodes, with its arms side by side."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from vista_cli.data import Json
from vista_cli.report.formats.blocks import Column, Table
from vista_cli.report.formats.figures import dollars, number
from vista_cli.terminal import brief

DETAILS = ("progress", "raw_score")
# What each arm keeps when it stands beside others, and which of those go first when there is no room.
BESIDE_OTHERS = {"score": 0, "refused": 1, "levels": 2, "progress": 2, "raw score": 2, "actions": 3, "$": 4}


def episode_table(arms: Sequence[Json]) -> Table:
    """The arms have planned the same episodes."""
    first = arms[0]
    columns = [Column("episode", [episode["folder"] for episode in first["episodes"]])]
    if len(arms) == 1:
        return Table([*columns, *episode_columns(first)])
    for arm in arms:
        kept = [column for column in episode_columns(arm) if column.heading in BESIDE_OTHERS]
        columns += [replace(column, group=arm["arm"], spare=BESIDE_OTHERS[column.heading]) for column in kept]
    return Table(columns)


def episode_columns(run: Json) -> Iterator[Column]:
    episodes = run["episodes"]

    def column(heading: str, cell: Callable[[Json], str], spare: int = 0) -> Column:
        return Column(heading, [cell(episode) for episode in episodes], spare=spare)

    yield column("end", lambda e: e["end"])
    yield column("score", episode_score)
    for name in (name for name in DETAILS if name in episodes[0]):
        yield Column(name.replace("_", " "), [number(episode.get(name)) for episode in episodes])
    if all(isinstance(episode.get(key), int) for episode in episodes for key in ("levels", "levels_completed")):
        yield column("levels", lambda e: f"{e['levels_completed']}/{e['levels']}")
    yield column("actions", lambda e: f"{e['actions']:,}")
    if run["baseline"]:
        yield column(run["baseline"], lambda e: f"{sum(e['baseline_actions']):,}", spare=1)
    if run["provider"] == "replay" and any(episode["mistakes"] for episode in episodes):
        yield column("refused", lambda e: f"{e['mistakes']:,}")
    if run["model_calls"] is not None:
        yield column("calls", lambda e: f"{e['model_calls']:,}", spare=2)
        yield column("tokens", total_tokens, spare=3)
    yield column("$", lambda e: dollars(e["usd"], run["usd_basis"]))


def episode_score(episode: Json) -> str:
    if episode["score"] is None and episode.get("score_so_far") is not None:
        return f">= {number(episode['score_so_far'])}"
    return number(episode["score"])


def total_tokens(entry: Json) -> str:
    counts = entry["tokens"]
    return "-" if counts["input"] is None else brief(counts["input"] + counts["output"])
