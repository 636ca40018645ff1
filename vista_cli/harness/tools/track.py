"""`track`."""

from collections.abc import Sequence

from vista_cli.harness.frames import Workbench
from vista_cli.harness.screen import Region, stored_box

MAX_SPANS = 40


def track(frames: Workbench, region: Region, end_turn: int | None = None) -> str:
    """The turns in which a region changed, and those when it looked as now."""
    turns, alike = frames.store.turns, frames.decoded.alike
    box = stored_box(region, frames.store.frame(-1), frames.scale)
    now, before = turns[-1].frames[-1], turns[0].frames[-1]
    changed, flickered, as_now = [], [], []
    for step in turns[: frames.locate(end_turn)[0] + 1]:
        last = step.frames[-1]
        if not alike(before, last, box):
            changed.append(step.turn)
        elif not all(alike(key, last, box) for key in set(step.frames)):
            flickered.append(step.turn)
        if alike(last, now, box):
            as_now.append(step.turn)
        before = last
    return f"changed: {spans(changed)}\nchanged only mid-animation: {spans(flickered)}\nas now: {spans(as_now)}"


def spans(turns: Sequence[int]) -> str:
    """Turn numbers as `3, 7-9`, the latest few."""
    groups: list[list[int]] = []
    for turn in turns:
        if not groups or groups[-1][-1] != turn - 1:
            groups.append([])
        groups[-1].append(turn)
    listed = [str(group[0]) if len(group) == 1 else f"{group[0]}-{group[-1]}" for group in groups[-MAX_SPANS:]]
    if earlier := sum(map(len, groups[:-MAX_SPANS])):
        listed.insert(0, f"({earlier} earlier)")
    return ", ".join(listed) or "none"
