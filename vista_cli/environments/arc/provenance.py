"""How a task stands to the pinned public games, judged from its record so that stored runs are judged too."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from vista_cli.environments.arc.catalog import official_id, pinned_baselines
from vista_cli.environments.arc.public import CONTENT, PUBLIC
from vista_cli.environments.base import Task
from vista_cli.terminal import listed


class Provenance(Enum):
    PINNED = auto()
    OTHER_SOURCE = auto()
    OTHER_BASELINES = auto()  # only in a run that an earlier release started
    OTHER_VERSION = auto()
    THIRD_PARTY = auto()


CAUTIONS = {
    Provenance.OTHER_SOURCE: "Not comparable: the source differs from the pinned version's in {}.",
    Provenance.OTHER_BASELINES: "Not comparable: scored with other baselines than the pinned ones in {}.",
    Provenance.OTHER_VERSION: "Not comparable: not the pinned version, and scored with the game's own baselines: {}.",
    Provenance.THIRD_PARTY: "Not among the public games, so any baselines are the game's own: {}.",
}
OVERRULED = "Scored with the pinned baselines, though the folder's metadata disagrees: {}."


def provenance(task: Task) -> Provenance:
    game, pinned = task.id.lower(), pinned_baselines(official_id(task))
    if game not in PUBLIC:
        return Provenance.THIRD_PARTY
    if pinned is None:
        return Provenance.OTHER_VERSION
    if task.info["baseline_actions"] != pinned:
        return Provenance.OTHER_BASELINES
    if task.version.partition("+")[2] != CONTENT[game]:
        return Provenance.OTHER_SOURCE
    return Provenance.PINNED


def has_human_baselines(task: Task) -> bool:
    return provenance(task) in (Provenance.PINNED, Provenance.OTHER_SOURCE)


def is_the_public_set(tasks: Sequence[Task]) -> bool:
    return len(tasks) == len(PUBLIC) and all(provenance(task) is Provenance.PINNED for task in tasks)


def cautions(tasks: Sequence[Task]) -> Iterator[str]:
    groups = {text: [task for task in tasks if provenance(task) is kind] for kind, text in CAUTIONS.items()}
    groups[OVERRULED] = [task for task in tasks if "folder_baseline_actions" in task.info]
    for text, group in groups.items():
        if group:
            yield text.format(listed(map(official_id, group)))
