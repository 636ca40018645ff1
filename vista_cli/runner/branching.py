"""Starting an episode from where it stood in another run: its log so far is copied, and play goes on from there."""

from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from vista_cli.agent.episode import Episode
from vista_cli.config.parts import OUTSIDE_CLIENT
from vista_cli.config.stored import read_config
from vista_cli.data import total
from vista_cli.environments.shared import Shared
from vista_cli.files import write_atomic
from vista_cli.harness.screen import to_shown
from vista_cli.plan.episodes import EpisodeSpec
from vista_cli.results.events import Branch, Event, Legend, Note, Picture, Start, Step, Upgrade
from vista_cli.results.log import LOG, codec, read_events
from vista_cli.results.pictures import Pictures, frame_path, read_picture
from vista_cli.results.totals import Inherited, Tally


@dataclass(frozen=True, slots=True)
class StartingPoint:
    """How much of a log an episode inherits. The events are not held, since a run may have thousands of these."""

    spec: EpisodeSpec
    source: Path
    events: int
    actions: int
    levels_completed: int
    fresh: bool  # it gets the game and the notes, and none of the conversation
    fixed: Branch | None  # the branch event that this run has already logged for the point, if it has


def inherit(point: StartingPoint, versions: dict[str, str]) -> None:
    """The log is written last and whole, so a crash leaves an episode that has not begun."""
    spec = point.spec
    theirs, *events = islice(read_events(point.source), point.events)
    assert isinstance(theirs, Start)
    same_game = replace(spec, options=replace(spec.options, repeat=theirs.seeded_by))
    start = replace(Episode(same_game, Shared()).start_event(versions), repeat=spec.options.repeat)
    if theirs.seeded_by != start.repeat:
        start = replace(start, game_repeat=theirs.seeded_by)
    branch = point.fixed or Branch(inherited=inherited_from(theirs, events, point.source), t=events[-1].t)
    branch = replace(
        branch, inherited=replace(branch.inherited, fresh_context=point.fresh, cut_at=spec.config.branch.turn)
    )
    if point.fresh:
        events = [event for event in events if isinstance(event, Step | Note | Legend | Upgrade)]
    else:
        start = replace(start, instructions=theirs.instructions, tools=theirs.tools)
    if spec.config.agent.scale != read_config(theirs.config).agent.scale:
        events = [rescaled(event, spec.config.agent.scale or 1) for event in events]
    if theirs.versions != versions:  # they drew the inherited frames
        events.insert(0, Upgrade(versions=theirs.versions))
    copy_pictures(events, point.source, spec.folder)
    write_atomic(spec.folder / LOG, b"".join(codec().dump_json(event) + b"\n" for event in (start, *events, branch)))


def rescaled(event: Event, scale: int) -> Event:
    """The history gives a click in the pixels that the player is shown."""
    if not isinstance(event, Step) or event.action is None:
        return event
    shown = to_shown(event.action, scale)
    return replace(event, asked=shown if shown != event.action else None)


def inherited_from(theirs: Start, events: list[Event], source: Path) -> Inherited:
    """The source may be a branch itself. The point may even lie within what it inherited."""
    tally = Tally()
    for event in events:
        tally.apply(event)
    totals, config = tally.totals, read_config(theirs.config)
    player, outside = config.model.name or config.model.provider, config.model.provider == OUTSIDE_CLIENT
    chain = (
        [event.inherited for event in read_events(source) if isinstance(event, Branch)] if config.branch.source else []
    )
    earlier = totals.inherited or Inherited()
    calls, usd = (None, None) if outside else (totals.model_calls, totals.charge.usd)
    if chain and totals.inherited != chain[-1] and chain[-1].fresh_context:  # its log has none of those calls
        earlier = chain[-1] if chain[-1].actions == totals.actions else Inherited(model_calls=None, usd=None)
    return Inherited(
        source=f"{theirs.run}/{theirs.arm}" if theirs.arm else theirs.run,
        player=player,
        actions=totals.actions,
        players=first_actions_by_player(chain, player, totals.actions),
        model_calls=total([calls, earlier.model_calls]),
        usd=total([usd, earlier.usd]),
    )


def first_actions_by_player(chain: list[Inherited], last_player: str, actions: int) -> list[tuple[str, int]]:
    stretches: list[tuple[str, int]] = []
    for link in chain:
        played = sum(times for _, times in stretches)
        stretches = link.players or [*stretches, (link.player, link.actions - played)]
    kept = []
    for player, times in (*stretches, (last_player, actions)):
        if min(times, actions):
            kept.append((player, min(times, actions)))
        actions -= min(times, actions)
    return kept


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
