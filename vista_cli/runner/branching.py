"""Starting an episode from where it stood in another run: its log so far is copied, and play goes on from there."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vista_cli.agent.episode import Episode
from vista_cli.config.fit import check_fit
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.config.stored import FREE_KEYS, shown_values
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.files import write_atomic
from vista_cli.harness.screen import to_shown
from vista_cli.results.confined import read_picture
from vista_cli.results.events import (
    Branch,
    Event,
    Inherited,
    Legend,
    Note,
    Picture,
    Reply,
    Start,
    Step,
    Summary,
    Upgrade,
)
from vista_cli.results.layout import RECORD
from vista_cli.results.log import LOG, DamagedLog, codec, read_events
from vista_cli.results.pictures import Pictures, frame_path
from vista_cli.results.record import RunRecord, read_record
from vista_cli.results.tally import Tally
from vista_cli.terminal import listed

SAME_GAME = ("benchmark", "seed", "clock")


@dataclass(frozen=True, slots=True)
class Cut:
    """How much of a source's log an episode inherits. The events are read again when they are copied."""

    spec: EpisodeSpec
    source: Path
    events: int
    actions: int
    levels_completed: int


def plan_cuts(plan: Plan, specs: Sequence[EpisodeSpec]) -> list[Cut]:
    """For those of `specs` that the source has begun. Every fault is found before anything is written."""
    if plan.config.branch.source is None:
        return []
    cuts, problems = [], []
    sources = {arm: source_folder(plan, arm) for arm in {spec.arm for spec in specs}}
    records = {arm: read_record(folder) for arm, folder in sources.items()}
    for spec in specs:
        source = sources[spec.arm] / spec.folder.name
        try:
            if events := inherited_events(spec, source, records[spec.arm]):
                cuts.append(checked_cut(spec, source, events))
        except (UserError, DamagedLog) as problem:
            problems.append(f"{spec.folder.name}: {problem}")
    if problems:
        raise UserError(f"branch: not every episode can start there. {listed(list(dict.fromkeys(problems)))}.")
    return cuts


def source_folder(plan: Plan, arm: str | None) -> Path:
    """A path, or a name under `--out`. Of a run with arms, each arm takes the one of its own name."""
    given = plan.config.branch.source
    assert given is not None
    folder = given if given.is_dir() else plan.folder.parent / given.name
    if arm and (folder / arm / RECORD).is_file():
        folder = folder / arm
    if not (folder / RECORD).is_file():
        raise UserError(f"branch.from: {given} is not a run. For a run with other arms, name one arm's folder.")
    if folder.resolve().is_relative_to(plan.folder.resolve()):
        raise UserError("branch.from: a run cannot branch from itself. Give this one another name.")
    return folder


def inherited_events(spec: EpisodeSpec, source: Path, record: RunRecord) -> list[Event]:
    """Empty where the episode simply starts from the opening."""
    branch, ours, theirs = spec.config.branch, shown_values(spec.config.as_json()), shown_values(record.config)
    for key in SAME_GAME:
        if ours[key] != theirs[key]:
            raise UserError(f"the source has {key} {json.dumps(theirs[key])}, which makes another game")
    task = next((task for task in record.tasks if task.id == spec.task.id), spec.task)
    if task.version not in (spec.task.version, *spec.task.former_versions):
        raise UserError("the source played another version of the game")
    events = list(read_events(source)) if check_fit(source, record, task, spec.options.repeat) else []
    events = [event for event in events if not isinstance(event, Summary)]
    steps = {index: event for index, event in enumerate(events) if isinstance(event, Step)}
    if branch.level is None and branch.turn is None:
        events = events[: length_at_the_end(events, max(steps))] if steps else []
    else:
        events = events[: length_at(steps, branch.level, branch.turn)]
    limits_differ = any(ours[key] != theirs[key] for key in ("limits.actions", "limits.level_cutoff"))
    if events and isinstance(last := events[-1], Step) and last.end not in (None, "won") and limits_differ:
        events.pop()  # the game may have ended there for its limit, so that action is played again
    return events


def checked_cut(spec: EpisodeSpec, source: Path, events: list[Event]) -> Cut:
    steps = [event for event in events if isinstance(event, Step)]
    actions = sum(step.turn > 0 and step.counted for step in steps)
    levels = steps[-1].levels_completed if steps else 0
    if actions > spec.options.actions:
        raise UserError(f"it has had {actions} actions by then, and limits.actions counts those too")
    if levels > (spec.config.limits.levels or levels):
        raise UserError(f"it has completed {levels} levels by then, and limits.levels counts those too")
    return Cut(spec, source, len(events), actions, levels)


def length_at_the_end(events: list[Event], last_step: int) -> int:
    """Every paid reply is kept. But the last answer may say that play is over, so it is left to be made again."""
    replies_follow = any(isinstance(event, Reply) for event in events[last_step:])
    return len(events) if replies_follow else last_step + 1


def length_at(steps: dict[int, Step], level: int | None, turn: int | None) -> int:
    for index, step in steps.items():
        if step.turn == turn or (level is not None and level <= min(step.levels_completed + 1, step.levels)):
            return index + 1
    if level == 1 or turn == 0:
        return 0
    place = f"level {level}" if level else f"turn {turn}"
    raise UserError(f"the source never reached {place}; leave it out of `games`")


def inherit(cut: Cut, versions: dict[str, str]) -> None:
    """The log is written last and whole, so a crash leaves an episode that has not begun."""
    spec, episode = cut.spec, Episode(cut.spec, Shared())
    theirs, *events = list(read_events(cut.source))[: cut.events]
    assert isinstance(theirs, Start)
    start = episode.start_event(versions)
    fresh = not same_agent(theirs, start, [role.briefing for role in episode.harness.roles])
    branch = Branch(inherited=summary_of(theirs, events, fresh), t=events[-1].t)
    if fresh:  # another player is given the game and the notes, and none of the conversation
        events = [event for event in events if isinstance(event, Step | Note | Legend | Upgrade)]
    else:
        start = replace(start, instructions=theirs.instructions, tools=theirs.tools)
    if start.config["agent"]["scale"] != theirs.config["agent"]["scale"]:
        events = [rescaled(event, start.config["agent"]["scale"]) for event in events]
    if theirs.versions != versions:  # they drew the inherited frames
        events.insert(0, Upgrade(versions=theirs.versions))
    copy_pictures(events, cut.source, spec.folder)
    write_atomic(spec.folder / LOG, b"".join(codec().dump_json(event) + b"\n" for event in (start, *events, branch)))


def same_agent(theirs: Start, ours: Start, briefings: list[str]) -> bool:
    """Whether the conversation can go on. A briefing may state the limits, so it must be the same too."""
    old, new = shown_values(theirs.config), shown_values(ours.config)
    keys = [key for key in new if key.startswith(("model.", "agent.")) and key not in FREE_KEYS]
    same_files = theirs.format == 1 or without_trace(theirs.inputs) == without_trace(ours.inputs)
    same_briefing = all(map(str.startswith, theirs.instructions, briefings))
    return same_files and same_briefing and all(old[key] == new[key] for key in keys)


def without_trace(inputs: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in inputs.items() if name != "trace"}


def rescaled(event: Event, scale: int) -> Event:
    """The history gives a click in the pixels that the player is shown."""
    if not isinstance(event, Step) or event.action is None:
        return event
    shown = to_shown(event.action, scale)
    return replace(event, asked=shown if shown != event.action else None)


def summary_of(theirs: Start, events: list[Event], fresh: bool) -> Inherited:
    tally = Tally()
    for event in events:
        tally.apply(event)
    totals, model = tally.totals, shown_values(theirs.config)
    earlier = totals.inherited or Inherited()  # the source may be a branch itself
    return Inherited(
        source=f"{theirs.run}/{theirs.arm}" if theirs.arm else theirs.run,
        player=model["model.name"] or model["model.provider"],
        actions=totals.actions,
        model_calls=totals.model_calls + earlier.model_calls,
        usd=totals.usd + earlier.usd,
        fresh_context=fresh,
    )


def copy_pictures(events: list[Event], source: Path, target: Path) -> None:
    """A lost frame is drawn again as the game replays, and a lost image leads to a fresh context."""
    names: set[str] = set()
    for event in events:
        if isinstance(event, Step):
            names.update(frame_path(event.turn, index) for index in range(len(event.frames)))
        names.update(part.path for part in getattr(event, "parts", ()) if isinstance(part, Picture))
    pictures, source = Pictures(target), source.resolve()
    pictures.create()
    for name in names:
        if png := read_picture(source, name):
            pictures.write(name, png)
