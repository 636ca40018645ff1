"""Whether an episode belongs to a run. Its own start record decides, wherever the folder came from."""

from contextlib import suppress
from pathlib import Path

from vista_cli.config.parts import OUTSIDE_CLIENT
from vista_cli.config.stored import changes_of_meaning
from vista_cli.data import Json, flatten
from vista_cli.environments.base import Task
from vista_cli.results.events import Start, Totals
from vista_cli.results.log import DamagedLog, read_start
from vista_cli.results.migrations import comparable_inputs, played_without_a_price
from vista_cli.results.record import RunRecord
from vista_cli.terminal import listed


def check_fit(episode: Path, record: RunRecord, task: Task, repeat: int) -> Start | None:
    """The start record, if the episode has begun. Raises `DamagedLog` if it is not this run's."""
    start = read_start(episode)
    if start and (reason := misfit(start, record, task, repeat)):
        raise DamagedLog(reason)
    return start


def misfit(start: Start, record: RunRecord, task: Task, repeat: int) -> str | None:
    """Why the episode cannot count as the run's play of this task and repeat, if it cannot."""
    if (start.task.id, start.repeat) != (task.id, repeat):
        return f"it is the log of {start.task.id}, repeat {start.repeat}"
    changes = changes_of_meaning(record.config, start.config)
    if start.task.version != task.version:
        changes.append("the game's version")
    if start.versions.get("protocol") != record.versions["protocol"]:
        changes.append("the benchmark's protocol version")
    if start.format > 1 and task.id in record.inputs:
        changes += changed_inputs(*comparable_inputs(start.inputs, start.format, record.inputs[task.id]))
    elif bool(flatten(start.config).get("agent.guides")) != bool(record.config["agent"]["guides"]):
        changes.append("the guide")
    return f"it was played with other settings than this run's: {listed(changes, 8, '; ')}" if changes else None


def is_priced(start: Start | None, config: Json, totals: Totals, folder: Path) -> bool:
    """Whether the cost of every call in the episode is known."""
    if totals.unpriced_calls or (start.config if start else config)["model"]["provider"] == OUTSIDE_CLIENT:
        return False
    with suppress(DamagedLog):
        return not (start and played_without_a_price(start, config, totals, folder))
    return True


def changed_inputs(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [f"the {name}" for name in before | after if before.get(name) != after.get(name)]
