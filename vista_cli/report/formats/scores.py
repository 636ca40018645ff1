"""Scores as tables and lines, and as CSV rows."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vista_cli.data import Json
from vista_cli.report.formats.blocks import (
    EQUIVALENT,
    LOOKED_AT,
    Block,
    Column,
    Heading,
    Table,
    allowance_text,
    dollars,
    number,
    span,
    with_allowance,
)
from vista_cli.report.rows import spread
from vista_cli.report.scores import EpisodeScore, RunScore
from vista_cli.terminal import brief, count, listed

MAX_EPISODE_ROWS = 200
DETAILS = ("progress", "raw_score")  # of a benchmark's own figures, those that get a column
# What each arm keeps when it stands beside others, and which of those go first when there is no room.
BESIDE_OTHERS = {"score": 0, "refused": 1, "levels": 2, "progress": 2, "raw score": 2, "actions": 3, "$": 4}


@dataclass(frozen=True, slots=True)
class Count:
    """A column that both an episode's row and a run's have. A table with no value for it leaves it out."""

    heading: str
    cell: Callable[[EpisodeScore | RunScore], str]
    spare: int  # as a `Column` has it


COUNTS = (
    Count("calls", lambda row: number(row.model_calls), spare=2),
    Count("tokens", lambda row: brief(row.tokens.input + row.tokens.output) if row.tokens else "-", spare=3),
)


def count_columns(rows: Sequence[EpisodeScore | RunScore]) -> list[Column]:
    return with_values([Column(each.heading, [each.cell(row) for row in rows], spare=each.spare) for each in COUNTS])


def with_values(columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if set(column.cells) != {"-"}]


def grouped[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def families(runs: Sequence[RunScore]) -> list[list[RunScore]]:
    """The arms of each run that can share a table. Two copies of a run have one name, and are kept apart."""

    def plan_of(run: RunScore) -> list[str]:
        return [run.name, run.benchmark, run.metric, *(episode.folder for episode in run.episodes)]

    found: list[list[RunScore]] = []
    for run in runs:
        family = found[-1] if found else []
        names = [other.arm for other in family]
        if family and run.arm and all(names) and run.arm not in names and plan_of(run) == plan_of(family[0]):
            family.append(run)
        else:
            found.append([run])
    return found


def score_blocks(runs: Sequence[RunScore], problems: Sequence[str]) -> Iterator[Block]:
    every = families(runs)
    rows = sum(len(arms[0].episodes) for arms in every)
    for arms in every:
        yield from family_blocks(arms, with_episodes=rows <= MAX_EPISODE_ROWS)
    if rows > MAX_EPISODE_ROWS:
        episodes = count(sum(len(run.episodes) for run in runs), "episode")
        yield f"The {episodes} are not listed here; --format csv has a row for each."
    for alike in grouped(runs, lambda run: (run.benchmark, run.metric)):
        yield from summary_blocks(alike, by_arm=len(every) == 1 and len(alike) > 1)
    if any(run.usd_basis == "api_equivalent" for run in runs):
        yield EQUIVALENT
    yield from (f"Not scored: {problem}" for problem in problems)


def summary_blocks(runs: Sequence[RunScore], by_arm: bool) -> Iterator[Block]:
    def column(heading: str, cell: Callable[[RunScore], str], spare: int = 0) -> Column:
        return Column(heading, [cell(run) for run in runs], spare=spare)

    def headline(run: RunScore) -> str:
        return number(run.score) if run.lower_bound is None else f">= {run.lower_bound:,.2f} (lower bound)"

    yield with_allowance(f"Scores on {runs[0].benchmark}: {runs[0].metric}", runs[0].at)
    names = column("arm", lambda run: str(run.arm)) if by_arm else column("run", lambda run: run.label)
    figures = [
        column("95% interval", lambda run: span(run.interval)),
        column("actions", lambda run: f"{run.actions:,}", spare=1),
        *count_columns(runs),
        column("cache", lambda run: number(run.cache_rate, ".0%"), spare=4),
        column("$", lambda run: dollars(run.usd, run.usd_basis)),
    ]
    yield Table([names, column("score", headline), *with_values(figures)])
    comparable = [run for run in runs if run.published]
    if comparable:
        if len(comparable) < len(runs):
            labels = listed(run.label for run in comparable)
            yield f"The published figures can be compared with {labels}, and not the rest."
        published = [(figure.label, number(figure.score)) for figure in comparable[0].published]
        yield Table.of(("published by others", "score"), published)
        yield from (f"Departure from their protocol: {departure}" for departure in comparable[0].departures)


def family_blocks(arms: Sequence[RunScore], with_episodes: bool) -> Iterator[Block]:
    first = arms[0]
    title = f"{first.name if len(arms) > 1 else first.label}: {first.benchmark}"
    one_player = len({player(arm) for arm in arms}) == 1
    yield Heading(f"{title}, {player(first)}" if one_player else title)
    if with_episodes:
        yield episode_table(arms)
    yield from breakdown_tables(arms)
    arms_by_line: dict[str, list[str]] = {}
    for arm in arms:
        for line in dict.fromkeys(run_lines(arm, with_player=not one_player)):
            arms_by_line.setdefault(line, []).append(str(arm.arm))
    yield from (line for line, names in arms_by_line.items() if len(names) == len(arms))
    yield from (f"{', '.join(names)}: {line}" for line, names in arms_by_line.items() if len(names) < len(arms))


def episode_table(arms: Sequence[RunScore]) -> Table:
    """The arms have planned the same episodes, and stand side by side."""
    columns = [Column("episode", [episode.folder for episode in arms[0].episodes])]
    if len(arms) == 1:
        return Table([*columns, *episode_columns(arms[0])])
    for arm in arms:
        kept = [column for column in episode_columns(arm) if column.heading in BESIDE_OTHERS]
        columns += [replace(column, group=str(arm.arm), spare=BESIDE_OTHERS[column.heading]) for column in kept]
    return Table(columns)


def episode_columns(run: RunScore) -> Iterator[Column]:
    episodes = run.episodes

    def column(heading: str, cell: Callable[[EpisodeScore], str], spare: int = 0) -> Column:
        return Column(heading, [cell(episode) for episode in episodes], spare=spare)

    yield column("end", lambda e: e.end)
    yield column("score", lambda e: number(e.score) if e.score_so_far is None else f">= {number(e.score_so_far)}")
    for name in (name for name in DETAILS if name in episodes[0].details):
        yield Column(name.replace("_", " "), [number(episode.details.get(name)) for episode in episodes])
    if all(isinstance(episode.details.get(key), int) for episode in episodes for key in ("levels", "levels_completed")):
        yield column("levels", lambda e: f"{e.details['levels_completed']}/{e.details['levels']}")
    yield column("actions", lambda e: f"{e.actions:,}")
    if run.baseline:
        yield column(run.baseline, lambda e: f"{sum(e.details['baseline_actions']):,}", spare=1)
    if run.provider == "replay" and any(episode.mistakes for episode in episodes):
        yield column("refused", lambda e: f"{e.mistakes:,}")
    yield from count_columns(episodes)
    yield column("$", lambda e: dollars(e.usd, run.usd_basis))


def player(run: RunScore) -> str:
    return f"{run.model or run.provider}, {run.preset} preset"


def run_lines(run: RunScore, with_player: bool) -> Iterator[str]:
    if with_player:
        yield f"{player(run)}."
    figures = {name: value for name, value in run.breakdown.items() if not isinstance(value, dict)}
    if figures:
        yield f"Overall: {', '.join(f'{name.replace("_", " ")} {number(value)}' for name, value in figures.items())}."
    if run.baseline_actions:
        yield f"For all levels, the {run.baseline} count is {count(run.baseline_actions, 'action')}."
    yield f"Ends: {', '.join(f'{name} {times:,}' for name, times in run.ends.items())}."
    if run.tools:
        tools = (tool_text(name, times, run.tool_errors.get(name)) for name, times in run.tools.items())
        yield f"Tools: {', '.join(tools)}."
        yield looks_line(run)
    yield from run.notes
    for episodes in grouped((episode for episode in run.episodes if episode.cause), lambda episode: episode.cause):
        yield f"{listed(episode.folder for episode in episodes)}: {episodes[0].cause}"


def tool_text(name: str, times: int, errors: int | None) -> str:
    return f"{name} {times:,}" + (f" ({count(errors, 'error')})" if errors else "")


def looks_line(run: RunScore) -> str:
    if not any(run.looks.values()):
        return "Looks: none."
    line = f"Looks: {', '.join(f'{run.looks[kind]:,} at {place}' for kind, place in LOOKED_AT.items())}."
    if run.looks_beyond_context is None:
        return f"{line} How many of those turns the client's context had lost is not known."
    if run.looks["earlier"]:
        return f"{line} Of the last, {run.looks_beyond_context:,} reached a turn that the context no longer held."
    return line


def breakdown_tables(arms: Sequence[RunScore]) -> Iterator[Table]:
    """Each of the benchmark's own tables, with the arms side by side."""
    tables: dict[str, dict[str, Json]] = {}
    for arm in arms:
        for name, value in arm.breakdown.items():
            if value and isinstance(value, dict):
                tables.setdefault(name, {})[str(arm.arm) if len(arms) > 1 else ""] = value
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


def score_rows(runs: Sequence[RunScore]) -> Iterator[Json]:
    """One row an episode, with its run's figures repeated."""
    for run in runs:
        low, high = run.interval or (None, None)
        shared: Json = {key: getattr(run, key) for key in ("name", "arm", "benchmark", "metric", "complete")}
        shared |= {"run_score": run.score, "run_low": low, "run_high": high}
        for episode in run.episodes:
            entry = spread(episode.as_json())
            flat: Json = {k: " ".join(map(str, v)) if isinstance(v, list) else v for k, v in entry.items()}
            first = {key: flat[key] for key in ("game", "task", "repeat", "score", "actions", "end")}
            yield shared | first | flat | {"usd_basis": run.usd_basis, "at": allowance_text(run.at)}
