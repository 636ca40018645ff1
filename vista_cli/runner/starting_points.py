"""Where each episode of a branch starts. It is decided for all the arms together, and only once.

The logs are the record of that decision: once any arm has played from a point, every later arm and every redone
episode takes the same point from that arm's log, whatever has become of the source.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vista_cli.agent.episode import Episode
from vista_cli.config.limits import LIMITS
from vista_cli.config.stored import FREE_KEYS, read_config, shown_values
from vista_cli.data import Json
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.plan.episodes import EpisodeSpec, Plan
from vista_cli.report.episode_result import misfit
from vista_cli.results import migrations
from vista_cli.results.events import Branch, Event, Note, Reply, Start, Step, Summary
from vista_cli.results.layout import RECORD, earlier_attempts, episode_name, subfolders
from vista_cli.results.log import DamagedLog, read_events
from vista_cli.results.record import RunRecord, read_record
from vista_cli.results.totals import Inherited, Tally
from vista_cli.runner.branching import StartingPoint
from vista_cli.terminal import listed

SAME_GAME = ("benchmark", "seed", "clock")
GAME_LIMITS = ("limits.actions", "limits.level_cutoff")  # which a game itself is told
SHAPE_PLAY = ("model.base_url", "model.traces", "agent.guides")  # although a paused run may change them
RENAME = "Branch again with all the arms, under another name"


@dataclass(frozen=True, slots=True)
class Origin:
    """The play that an episode would inherit: in the source, or in an episode of this run that has inherited it."""

    folder: Path
    record: RunRecord
    events: list[Event]  # from the start event to the branch point; none if it starts from the opening
    fixed: Branch | None = None  # as this run has already logged it
    finished: bool = False

    @property
    def start(self) -> Start:
        assert isinstance(self.events[0], Start)
        return self.events[0]

    @property
    def steps(self) -> list[Step]:
        return [event for event in self.events if isinstance(event, Step)]

    @property
    def play(self) -> str:
        """Equal for two origins that give a fresh context the same game and notes."""
        notes = [event.content for event in self.events if isinstance(event, Note)]
        return repr(([(step.action, step.frames) for step in self.steps], notes))


def find_starting_points(plan: Plan, specs: Sequence[EpisodeSpec], played: Sequence[Path]) -> list[StartingPoint]:
    """For those of `specs` that inherit any play. `played` are the arms' folders whose starting points stand.

    Every fault is found before anything is written.
    """
    if plan.config.branch.source is None:
        return []
    finder = Finder(plan, played)
    wanted = {spec.name for spec in specs}
    by_episode: dict[str, list[EpisodeSpec]] = {spec.folder.name: [] for spec in specs}
    for spec in plan.episodes:
        by_episode.get(spec.folder.name, []).append(spec)
    points: list[StartingPoint] = []
    problems = []
    for name, arms in by_episode.items():
        try:
            points += equal_points([(spec, finder.origin(spec)) for spec in arms], wanted, finder)
        except NoSource:
            raise
        except (UserError, DamagedLog) as problem:
            problems.append(f"{name}: {problem}")
    if problems:
        raise UserError(f"branch: not every episode can start there. {listed(problems)}.")
    return points


class NoSource(UserError):
    """`branch.from` itself is wrong, for every episode alike."""


class Finder:
    """Finds each episode's origin."""

    def __init__(self, plan: Plan, played: Sequence[Path]) -> None:
        self._plan = plan
        ours = shown_values(plan.config.as_json())
        keys = [key for key in ours if key.startswith("branch.") or key in ("benchmark", "seed")]
        records = {folder: read_record(folder) for folder in played}
        self._played = {
            folder: record
            for folder, record in records.items()
            if all(shown_values(record.config)[key] == ours[key] for key in keys)
        }
        self._sources: dict[str | None, tuple[Path, RunRecord]] = {}

    def origin(self, spec: EpisodeSpec) -> Origin:
        return self._fixed(spec) or self._in_source(spec)

    def is_whole(self, spec: EpisodeSpec, origin: Origin) -> bool:
        """Whether the origin holds all the play of a source that has finished."""
        now = self._in_source(spec)
        return now.finished and len(origin.steps) >= len(now.steps) - 1  # the last action may be played again

    def _fixed(self, spec: EpisodeSpec) -> Origin | None:
        opening = None
        for folder, record in sorted(self._played.items(), key=lambda pair: pair[1].arm != spec.arm):
            episode = folder / spec.folder.name
            for attempt in (episode, *earlier_attempts(episode)):
                events = inherited_part(attempt)
                if events and isinstance(branch := events.pop(), Branch):
                    if record.arm == spec.arm or not self._is_its_own(branch, record):
                        return Origin(attempt, record, events, branch)
                    break
            else:
                planned = spec.options.repeat < record.repeats and any(t.id == spec.task.id for t in record.tasks)
                if planned:
                    opening = Origin(episode, record, [])
        return opening

    def _is_its_own(self, branch: Branch, record: RunRecord) -> bool:
        """Whether that arm took the source's arm of its own name, which no other arm shares."""
        named = self._plan.config.branch.source
        return named is not None and named.name != record.arm and branch.inherited.is_from_arm(record.arm)

    def source_of(self, arm: str | None) -> tuple[Path, RunRecord]:
        if arm not in self._sources:
            folder = source_folder(self._plan, arm)
            self._sources[arm] = (folder, read_record(folder))
        return self._sources[arm]

    def _in_source(self, spec: EpisodeSpec) -> Origin:
        (folder, record), branch = self.source_of(spec.arm), spec.config.branch
        at_the_end, repeat = branch.level is None and branch.turn is None, spec.options.repeat
        if repeat >= record.repeats and not at_the_end:  # more plays from the points that there are
            repeat %= record.repeats
            earlier = replace(spec, folder=spec.folder.with_name(episode_name(spec.task.id, repeat)))
            if fixed := self._fixed(replace(earlier, options=replace(spec.options, repeat=repeat))):
                return fixed
        episode = folder / episode_name(spec.task.id, repeat)
        task = next((task for task in record.tasks if task.id == spec.task.id), spec.task)
        events = list(read_events(episode))
        if events and isinstance(events[0], Start) and (reason := misfit(events[0], record, task, repeat)):
            raise DamagedLog(reason)
        finished = bool(events) and isinstance(events[-1], Summary)
        events = events[:-1] if finished else events
        length = length_at_the_end(events) if at_the_end else length_at(events, branch.level, branch.turn)
        return Origin(episode, record, events[:length], finished=finished)


def source_folder(plan: Plan, arm: str | None) -> Path:
    """Of a run with arms, each arm takes the one of its own name."""
    assert plan.config.branch.source is not None
    folder = plan.folder.parent / plan.config.branch.source
    if not (folder / RECORD).is_file():
        holder = folder if folder.is_dir() else folder.parent
        arms = arms_in(holder) if holder != plan.folder.parent else []
        if not arms:
            raise NoSource(f"branch.from: {folder} is not a run.")
        if holder != folder or arm not in arms:
            lacked = f"no arm {arm if holder == folder else folder.name}" if arm or holder != folder else "arms"
            raise NoSource(
                f"branch.from: {holder} has {lacked}. Its arms are {listed(arms)}. "
                f"To start from one of them, write it as in {holder.name}/{arms[0]}."
            )
        folder = folder / str(arm)
    if folder.resolve().is_relative_to(plan.folder.resolve()):
        raise NoSource("branch.from: a run cannot branch from itself. Give this one another name.")
    return folder


def arms_in(run: Path) -> list[str]:
    names = subfolders(run, follow_links=True) if run.is_dir() else []
    return [name for name in names if (run / name / RECORD).is_file() and read_record(run / name).arm]


def inherited_part(episode: Path) -> list[Event]:
    """The log up to its own branch event, which comes last. Damage after that does not matter."""
    events: list[Event] = []
    length = 0
    try:
        for event in read_events(episode):
            events.append(event)
            if isinstance(event, Branch):
                length = len(events)
    except DamagedLog:
        if not length:
            raise
    return events[:length]


def length_at_the_end(events: list[Event]) -> int:
    """Every paid reply is kept. But the last answer may say that play is over, so it is left to be made again."""
    last_step = max((index for index, event in enumerate(events) if isinstance(event, Step)), default=None)
    if last_step is None:
        return 0
    replies_follow = any(isinstance(event, Reply) for event in events[last_step:])
    return len(events) if replies_follow else last_step + 1


def length_at(events: list[Event], level: int | None, turn: int | None) -> int:
    for index, step in enumerate(events):
        if not isinstance(step, Step):
            continue
        if step.turn == turn or (level is not None and level <= min(step.levels_completed + 1, step.levels)):
            return index + 1
    if level == 1 or turn == 0:
        return 0
    place = f"level {level}" if level else f"turn {turn}"
    raise UserError(f"the source never reached {place}; leave it out of `games`")


def equal_points(arms: list[tuple[EpisodeSpec, Origin]], wanted: set[str], finder: Finder) -> Iterator[StartingPoint]:
    """The points of one episode's arms. If any arm needs a fresh context, all get one."""
    every, arms = arms, [(spec, origin) for spec, origin in arms if origin.events]
    for spec, origin in arms:
        if spec.name in wanted:
            check_same_game(spec, origin)
    fixed = [origin.fixed.inherited.fresh_context for _, origin in arms if origin.fixed]
    newcomers = [spec for spec, origin in arms if spec.name in wanted and not same_agent(spec, origin)]
    fresh = any(fixed) or bool(newcomers)
    if newcomers and fixed and not any(fixed):
        raise UserError(
            f"{newcomers[0].name} needs a fresh context, but the arms that have played kept the source's "
            f"conversation. {RENAME}"
        )
    if len({origin.play for _, origin in every}) > 1 and not all(origin.fixed for _, origin in every):
        check_sources_agree(every, fresh, finder)
    replayed = any(ends_by_a_limit(spec, origin) for spec, origin in arms if spec.name in wanted)
    for spec, origin in arms:
        if spec.name not in wanted:
            continue
        if origin.fixed and ends_by_a_limit(spec, origin):
            raise UserError(f"the arms that have played start where the limits of {spec.name} decide the end. {RENAME}")
        if replayed and not origin.fixed and isinstance(origin.events[-1], Step):
            origin = replace(origin, events=origin.events[:-1])
        yield checked_point(spec, origin, fresh)


def check_same_game(spec: EpisodeSpec, origin: Origin) -> None:
    ours, theirs = shown_values(spec.config.as_json()), shown_values(origin.record.config)
    for key in SAME_GAME:
        if ours[key] != theirs[key]:
            raise UserError(f"the source has {key} {json.dumps(theirs[key])}, which makes another game")
    if origin.start.task.version not in (spec.task.version, *spec.task.former_versions):
        raise UserError("the source played another version of the game")
    if spec.inputs.get("guide") != origin.record.inputs.get(spec.task.id, {}).get("guide"):
        raise UserError("the notes come from the source, so agent.guides must be set as it was there, in every arm")


def check_sources_agree(arms: list[tuple[EpisodeSpec, Origin]], fresh: bool, finder: Finder) -> None:
    """Where each arm goes on from a source arm of its own, any setting that told those apart must tell these apart."""
    advice = "Name one arm's folder in branch.from, to start them all from one place"
    sources = [finder.source_of(spec.arm)[1] for spec, _ in arms]
    then = [settings_of(record.config, record.own_files) for record in sources]
    now = [settings_of(spec.config.as_json(), spec.own.digests) for spec, _ in arms]
    for key in dict.fromkeys(key for settings in then for key in settings):
        before, after = ([settings.get(key) for settings in each] for each in (then, now))
        differed = any(value != before[0] for value in before)
        if differed and before != after:
            raise UserError(f"the source's arms differed in {key}, and these arms do not in the same way. {advice}")
    branch = arms[0][0].config.branch
    # Where the sources paused matters only if something changes there: the context, or a new allowance in dollars.
    place_matters = fresh or any(spec.config.limits.episode_usd for spec, _ in arms)
    at_the_end = (branch.level, branch.turn) == (None, None)
    if place_matters and at_the_end and not all(finder.is_whole(spec, origin) for spec, origin in arms):
        raise UserError(f"the source's arms were paused at different places. {advice}")


def settings_of(config: Json, files: dict[str, str]) -> Json:
    values = shown_values(config)
    return {key: value for key, value in values.items() if key not in FREE_KEYS or key in SHAPE_PLAY} | files


def same_agent(spec: EpisodeSpec, origin: Origin) -> bool:
    """Whether the conversation can go on. A briefing may state the limits, so other limits must leave it as it was."""
    theirs = origin.start
    old, new = shown_values(theirs.config), shown_values(spec.config.as_json())
    keys = [key for key in new if key.startswith(("model.", "agent.")) and key not in FREE_KEYS]
    same_files = migrations.inputs_of_episode(theirs, spec.inputs) | {"trace": ""} == spec.inputs | {"trace": ""}
    briefings = [role.briefing for role in Episode(spec, Shared(), theirs).harness.roles]
    same_limits = all(old[key] == new[key] for key in GAME_LIMITS)
    same_briefing = same_limits or all(map(str.startswith, theirs.instructions, briefings))
    return same_files and same_briefing and all(old[key] == new[key] for key in keys)


def ends_by_a_limit(spec: EpisodeSpec, origin: Origin) -> bool:
    """Whether other limits may give the last action another end, so that it must be played again."""
    ours, theirs = shown_values(spec.config.as_json()), shown_values(origin.start.config)
    last = origin.events[-1]
    return (
        isinstance(last, Step)
        and last.end not in (None, "won")
        and any(ours[key] != theirs[key] for key in GAME_LIMITS)
    )


def checked_point(spec: EpisodeSpec, origin: Origin, fresh: bool) -> StartingPoint:
    tally, limits = Tally(), spec.limits
    for event in (*origin.events, Branch(inherited=Inherited())):  # after which only what is inherited counts
        tally.apply(event)
    for limit in LIMITS:
        used, most = limit.used(tally, origin.events[-1].t), limit.value(limits)
        if most is not None and used > most:
            raise UserError(f"it has used {used:g} {limit.unit} by then, and limits.{limit.key} counts those too")
    if limits.level_cutoff and limits.level_cutoff != read_config(origin.start.config).limits.level_cutoff:
        check_cutoff(spec, tally.turns, limits.level_cutoff)
    levels = tally.turns[-1].levels_completed if tally.turns else 0
    return StartingPoint(spec, origin.folder, len(origin.events), tally.totals.actions, levels, fresh, origin.fixed)


def check_cutoff(spec: EpisodeSpec, steps: list[Step], cutoff: float) -> None:
    baselines = get_benchmark(spec.config.benchmark).outcome(spec.task, steps).baselines or []
    for level, baseline in enumerate(baselines):
        standing_there = sum(step.levels_completed == level for step in steps)  # the turn that began it, and the rest
        if standing_there - 1 >= cutoff * baseline:
            raise UserError(
                f"the source spent more on level {level + 1} than limits.level_cutoff ({cutoff:g}) allows {spec.name}. "
                "Branch from an earlier point, or set limits.level_cutoff: null"
            )
