"""What `vista score` and `vista compare` print, in each format."""

from collections.abc import Callable, Iterator

from vista_cli.data import Json
from vista_cli.report.notes import setting
from vista_cli.report.render import Block, Heading, Table, as_csv, as_markdown, as_text
from vista_cli.report.scores import as_json
from vista_cli.terminal import brief, count

MAX_EPISODE_ROWS = 200
DETAILS = ("progress", "raw_score")


def format_scores(scores: Json, format: str) -> str:
    return formatted(scores, format, score_blocks, score_rows)


def format_comparison(comparison: Json, format: str) -> str:
    return formatted(comparison, format, comparison_blocks, comparison_rows)


def formatted(
    data: Json, format: str, blocks: Callable[[Json], Iterator[Block]], rows: Callable[[Json], Iterator[Json]]
) -> str:
    if format == "json":
        return as_json(data)
    if format == "csv":
        return as_csv(list(rows(data)))
    return (as_markdown if format == "markdown" else as_text)(list(blocks(data)))


def number(value: float | None, style: str = ",.2f") -> str:
    return "-" if value is None else format(value, ",d" if isinstance(value, int) and style == ",.2f" else style)


def span(interval: tuple[float, float] | None, style: str = ",.2f") -> str:
    return "-" if interval is None else f"{interval[0]:{style}} to {interval[1]:{style}}"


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
    for name, value in run["breakdown"].items():
        if isinstance(value, dict) and value:
            columns = list(next(iter(value.values())))
            yield Table((name, *columns), [(row, *(number(cells[c]) for c in columns)) for row, cells in value.items()])
    if figures := [
        f"{k.replace('_', ' ')} {number(v)}" for k, v in run["breakdown"].items() if not isinstance(v, dict)
    ]:
        yield f"Overall: {', '.join(figures)}."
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


def episode_table(run: Json) -> Table:
    episodes = run["episodes"]
    columns: dict[str, Callable[[Json], str]] = {
        "episode": lambda e: e["folder"],
        "end": lambda e: e["end"],
        "score": lambda e: number(e["score"]) if e.get("score_so_far") is None else f">= {e['score_so_far']:,.2f}",
    }
    for name in (name for name in DETAILS if name in episodes[0]):
        columns[name.replace("_", " ")] = lambda e, name=name: number(e.get(name))  # type: ignore[misc]
    if "levels" in episodes[0]:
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


def comparison_blocks(comparison: Json) -> Iterator[Block]:
    names = {"score": comparison["metric"], "actions": "actions an episode", "usd": "dollars an episode"}
    yield Heading(
        f"{comparison['b']} (B) minus {comparison['a']} (A), paired over {count(comparison['games'], 'game')}"
    )
    yield Table(
        ("", "A", "B", "B - A", "95% interval"),
        [
            (
                name,
                number(row["a"]),
                number(row["b"]),
                number(row["difference"], "+,.2f"),
                span(row["interval"], "+,.2f"),
            )
            for key, name in names.items()
            if (row := comparison[key])
        ],
    )
    for result in ("won", "lost"):
        games = comparison[result]
        yield f"B {result} {count(len(games), 'game')}" + (f": {', '.join(games)}." if games else ".")
    yield from comparison["notes"]
    if comparison["config"]:
        keys = comparison["config"].items()
        yield Table(("config key", "A", "B"), [(key, setting(pair["a"]), setting(pair["b"])) for key, pair in keys])


def comparison_rows(comparison: Json) -> Iterator[Json]:
    for measure in ("score", "actions", "usd"):
        row = comparison[measure]
        low, high = row["interval"] or (None, None)
        shared = {"run_a": comparison["a"], "run_b": comparison["b"], "complete": comparison["complete"]}
        yield shared | {
            "measure": measure,
            "a": row["a"],
            "b": row["b"],
            "difference": row["difference"],
            "low": low,
            "high": high,
        }
