"""Scores as tables and lines, and as CSV rows."""

from collections.abc import Callable, Iterator

from vista_cli.data import Json
from vista_cli.report.formats.render import Block, Heading, Table, number, span
from vista_cli.terminal import brief

MAX_EPISODE_ROWS = 200
DETAILS = ("progress", "raw_score")


def label(run: Json) -> str:
    return f"{run['name']}/{run['arm']}" if run["arm"] else run["name"]


def headline(run: Json) -> str:
    return number(run["score"]) if run["lower_bound"] is None else f">= {run['lower_bound']:,.2f} (lower bound)"


def score_blocks(scores: Json) -> Iterator[Block]:
    runs = scores["runs"]
    listed = sum(len(run["episodes"]) for run in runs) <= MAX_EPISODE_ROWS
    for run in runs:
        yield from run_blocks(run, listed)
    yield Heading("Scores")
    yield Table(
        ("run", "metric", "score", "95% interval", "episodes", "actions", "calls", "tokens", "cache", "$"),
        [
            (
                *(label(run), run["metric"], headline(run), span(run["interval"])),
                f"{len(run['episodes']) - run['missing']}/{len(run['episodes'])}",
                *(f"{run['actions']:,}", f"{run['model_calls']:,}", total_tokens(run)),
                *(number(run["cache_rate"], ".0%"), f"{run['usd']:,.2f}"),
            )
            for run in runs
        ],
    )
    yield from (f"Not scored: {problem}" for problem in scores.get("problems", ()))


def total_tokens(entry: Json) -> str:
    return brief(entry["tokens"]["input"] + entry["tokens"]["output"])


def run_blocks(run: Json, listed: bool) -> Iterator[Block]:
    yield Heading(f"{label(run)}: {run['benchmark']}, {run['model'] or run['provider']}, {run['preset']} preset")
    if listed:
        yield episode_table(run)
    yield from breakdown_blocks(run["breakdown"])
    if run["baseline_actions"]:
        yield f"Actions: {run['actions']:,}; the {run['baseline']} count for all levels is {run['baseline_actions']:,}."
    for title, counts in (("Ends", run["ends"]), ("Tools", run["tools"])):
        if counts:
            yield f"{title}: {', '.join(f'{name} {times:,}' for name, times in counts.items())}."
    yield from run["notes"]
    causes: dict[str, list[str]] = {}
    for episode in (episode for episode in run["episodes"] if episode.get("cause")):
        causes.setdefault(episode["cause"], []).append(episode["folder"])
    yield from (f"{', '.join(names)}: {cause}" for cause, names in causes.items())
    if run["published"]:
        yield Table(
            ("published by others", run["metric"]), [(p["label"], number(p["score"])) for p in run["published"]]
        )
        yield from (f"Departure from their protocol: {departure}" for departure in run["departures"])


def breakdown_blocks(breakdown: Json) -> Iterator[Block]:
    figures = []
    for name, value in breakdown.items():
        if not isinstance(value, dict):
            figures.append(f"{name.replace('_', ' ')} {number(value)}")
        elif value:
            rows = {row: cells if isinstance(cells, dict) else {"": cells} for row, cells in value.items()}
            columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
            lines = [(str(row), *(number(cells.get(column)) for column in columns)) for row, cells in rows.items()]
            yield Table((name, *map(str, columns)), lines)
    if figures:
        yield f"Overall: {', '.join(figures)}."


def episode_table(run: Json) -> Table:
    episodes = run["episodes"]
    columns: dict[str, Callable[[Json], str]] = {
        "episode": lambda e: e["folder"],
        "end": lambda e: e["end"],
        "score": lambda e: number(e["score"]) if e.get("score_so_far") is None else f">= {e['score_so_far']:,.2f}",
    }
    for name in (name for name in DETAILS if name in episodes[0]):
        columns[name.replace("_", " ")] = lambda e, name=name: number(e.get(name))  # type: ignore[misc]
    if all("levels" in episode and "levels_completed" in episode for episode in episodes):
        columns["levels"] = lambda e: f"{e['levels_completed']}/{e['levels']}"
    columns["actions"] = lambda e: f"{e['actions']:,}"
    if run["baseline"]:
        columns[run["baseline"]] = lambda e: f"{sum(e['baseline_actions']):,}"
    columns |= {"calls": lambda e: f"{e['model_calls']:,}", "tokens": total_tokens, "$": lambda e: f"{e['usd']:,.2f}"}
    return Table(list(columns), [[cell(episode) for cell in columns.values()] for episode in episodes])


def score_rows(scores: Json) -> Iterator[Json]:
    """One row an episode, with its run's figures repeated."""
    for run in scores["runs"]:
        low, high = run["interval"] or (None, None)
        shared = {key: run[key] for key in ("name", "arm", "benchmark", "metric", "complete")}
        shared |= {"run_score": run["score"], "run_low": low, "run_high": high}
        for episode in run["episodes"]:
            flat = {k: " ".join(map(str, v)) if isinstance(v, list) else v for k, v in episode.items() if k != "tokens"}
            first = {key: flat[key] for key in ("game", "task", "repeat", "score", "actions", "end")}
            yield shared | first | flat | {f"tokens_{kind}": amount for kind, amount in episode["tokens"].items()}
