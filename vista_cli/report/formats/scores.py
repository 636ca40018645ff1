"""Scores as tables and lines, and as CSV rows."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from vista_cli.data import Json
from vista_cli.report.formats.blocks import Block, Column, Heading, Table
from vista_cli.report.formats.episodes import episode_table, total_tokens
from vista_cli.report.formats.figures import EQUIVALENT, dollars, number, span
from vista_cli.terminal import count, listed

MAX_EPISODE_ROWS = 200


def label(run: Json) -> str:
    return f"{run['name']}/{run['arm']}" if run["arm"] else run["name"]


def headline(run: Json) -> str:
    return number(run["score"]) if run["lower_bound"] is None else f">= {run['lower_bound']:,.2f} (lower bound)"


def grouped(runs: Iterable[Json], key: Callable[[Json], Hashable]) -> list[list[Json]]:
    groups: dict[Hashable, list[Json]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return list(groups.values())


def families(runs: Sequence[Json]) -> list[list[Json]]:
    """The arms of each run that can share a table. Two copies of a run have one name, and are kept apart."""
    found: list[list[Json]] = []
    for run in runs:
        family = found[-1] if found else []
        names = [other["arm"] for other in family]
        if family and run["arm"] and all(names) and run["arm"] not in names and plan_of(run) == plan_of(family[0]):
            family.append(run)
        else:
            found.append([run])
    return found


def plan_of(run: Json) -> list[str]:
    return [run["name"], run["benchmark"], run["metric"], *(episode["folder"] for episode in run["episodes"])]


def score_blocks(scores: Json) -> Iterator[Block]:
    runs = scores["runs"]
    every = families(runs)
    rows = sum(len(arms[0]["episodes"]) for arms in every)
    for arms in every:
        yield from family_blocks(arms, with_episodes=rows <= MAX_EPISODE_ROWS)
    if rows > MAX_EPISODE_ROWS:
        episodes = count(sum(len(run["episodes"]) for run in runs), "episode")
        yield f"The {episodes} are not listed here; --format csv has a row for each."
    for alike in grouped(runs, lambda run: (run["benchmark"], run["metric"])):
        yield from summary_blocks(alike, by_arm=len(every) == 1)
    if any(run["usd_basis"] == "api_equivalent" for run in runs):
        yield EQUIVALENT
    yield from (f"Not scored: {problem}" for problem in scores.get("problems", ()))


def summary_blocks(runs: Sequence[Json], by_arm: bool) -> Iterator[Block]:
    def column(heading: str, cell: Callable[[Json], str], spare: int = 0) -> Column:
        return Column(heading, [cell(run) for run in runs], spare=spare)

    yield Heading(f"Scores on {runs[0]['benchmark']}: {runs[0]['metric']}")
    columns = [
        column("arm", lambda run: run["arm"]) if by_arm and len(runs) > 1 else column("run", label),
        column("score", headline),
        column("95% interval", lambda run: span(run["interval"])),
        column("actions", lambda run: f"{run['actions']:,}", spare=1),
        column("calls", lambda run: number(run["model_calls"]), spare=2),
        column("tokens", total_tokens, spare=3),
        column("cache", lambda run: number(run["cache_rate"], ".0%"), spare=4),
        column("$", lambda run: dollars(run["usd"], run["usd_basis"])),
    ]
    yield Table([*columns[:2], *(each for each in columns[2:] if set(each.cells) != {"-"})])
    comparable = [run for run in runs if run["published"]]
    if comparable:
        if len(comparable) < len(runs):
            yield f"The published figures can be compared with {listed(map(label, comparable))}, and not the rest."
        figures = [(figure["label"], number(figure["score"])) for figure in comparable[0]["published"]]
        yield Table.of(("published by others", "score"), figures)
        yield from (f"Departure from their protocol: {departure}" for departure in comparable[0]["departures"])


def family_blocks(arms: Sequence[Json], with_episodes: bool) -> Iterator[Block]:
    first = arms[0]
    title = f"{first['name'] if len(arms) > 1 else label(first)}: {first['benchmark']}"
    one_player = len({player(arm) for arm in arms}) == 1
    yield Heading(f"{title}, {player(first)}" if one_player else title)
    if with_episodes:
        yield episode_table(arms)
    yield from breakdown_tables(arms)
    sayers: dict[str, list[str]] = {}
    for arm in arms:
        for line in dict.fromkeys(run_lines(arm, with_player=not one_player)):
            sayers.setdefault(line, []).append(arm["arm"])
    yield from (line for line, names in sayers.items() if len(names) == len(arms))
    yield from (f"{', '.join(names)}: {line}" for line, names in sayers.items() if len(names) < len(arms))


def player(run: Json) -> str:
    return f"{run['model'] or run['provider']}, {run['preset']} preset"


def run_lines(run: Json, with_player: bool) -> Iterator[str]:
    if with_player:
        yield f"{player(run)}."
    figures = {name: value for name, value in run["breakdown"].items() if not isinstance(value, dict)}
    if figures:
        yield f"Overall: {', '.join(f'{name.replace("_", " ")} {number(value)}' for name, value in figures.items())}."
    if run["baseline_actions"]:
        yield f"For all levels, the {run['baseline']} count is {count(run['baseline_actions'], 'action')}."
    for title, counts in (("Ends", run["ends"]), ("Tools", run["tools"])):
        if counts:
            yield f"{title}: {', '.join(f'{name} {times:,}' for name, times in counts.items())}."
    yield from run["notes"]
    broken = [episode for episode in run["episodes"] if episode.get("cause")]
    for episodes in grouped(broken, lambda episode: str(episode["cause"])):
        yield f"{listed(episode['folder'] for episode in episodes)}: {episodes[0]['cause']}"


def breakdown_tables(arms: Sequence[Json]) -> Iterator[Table]:
    """Each of the benchmark's own tables, with the arms side by side."""
    tables: dict[str, dict[str, Json]] = {}
    for arm in arms:
        for name, value in arm["breakdown"].items():
            if value and isinstance(value, dict):
                tables.setdefault(name, {})[arm["arm"] if len(arms) > 1 else ""] = value
    for name, by_arm in tables.items():
        rows = list(dict.fromkeys(row for value in by_arm.values() for row in value))
        columns = [Column(name, [str(row) for row in rows])]
        for arm_name, value in by_arm.items():
            columns += [replace(column, group=arm_name) for column in breakdown_columns([value.get(r) for r in rows])]
        yield Table(columns)


def breakdown_columns(rows: Sequence[object]) -> Iterator[Column]:
    cells = [row if isinstance(row, dict) else {"": row} for row in rows]
    for heading in dict.fromkeys(heading for row in cells for heading in row):
        yield Column(str(heading), [number(row.get(heading)) for row in cells])


def score_rows(scores: Json) -> Iterator[Json]:
    """One row an episode, with its run's figures repeated."""
    for run in scores["runs"]:
        low, high = run["interval"] or (None, None)
        shared = {key: run[key] for key in ("name", "arm", "benchmark", "metric", "complete")}
        shared |= {"run_score": run["score"], "run_low": low, "run_high": high}
        for episode in run["episodes"]:
            flat = {k: " ".join(map(str, v)) if isinstance(v, list) else v for k, v in episode.items() if k != "tokens"}
            first = {key: flat[key] for key in ("game", "task", "repeat", "score", "actions", "end")}
            tokens = {f"tokens_{kind}": amount for kind, amount in episode["tokens"].items()}
            yield shared | first | flat | tokens | {"usd_basis": run["usd_basis"]}
