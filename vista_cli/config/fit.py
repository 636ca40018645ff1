"""Whether an episode belongs to a run. Its own start record decides, wherever the folder came from."""

from pathlib import Path

from vista_cli.config.stored import changes_of_meaning
from vista_cli.data import flatten
from vista_cli.environments.base import Task
from vista_cli.results.events import Start
from vista_cli.results.log import DamagedLog, read_start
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
        changes += changed_inputs(record.inputs[task.id], start.inputs)
    elif bool(flatten(start.config).get("agent.guides")) != bool(record.config["agent"]["guides"]):
        changes.append("the guide")
    return f"it was played with other settings than this run's: {listed(changes, 8, '; ')}" if changes else None


def changed_inputs(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [f"the {name}" for name in before | after if before.get(name) != after.get(name)]
