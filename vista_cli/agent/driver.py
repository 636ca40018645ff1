"""The contract between a run and whatever plays one of its episodes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

from vista_cli.agent.episode import Episode
from vista_cli.results.events import FinalEnd


class Supervisor(Protocol):
    """What the run gives each episode."""

    @property
    def answered(self) -> bool:
        """Whether any model call has succeeded since the command began."""

    def arm_has_acted(self) -> bool:
        """Whether any episode of this run or arm has ever played a valid action."""

    async def admit(self, reserve: float | None) -> None:
        """Return when a call that may cost this much can start, or raise `Halt`. None is a cost not known."""

    async def wait(self, seconds: float, why: str) -> None:
        """Sleep, with the reason on show, but not past the run's stop."""

    def warn(self, message: str) -> None: ...


class Driver(ABC):
    """Plays an episode through its harness. The run opens the episode before that, and records how it ended."""

    @abstractmethod
    async def play(self) -> FinalEnd:
        """From wherever the log stands, until the end. Raises `Halt` to stop without a result."""

    async def close(self) -> None:
        return


type MakeDriver = Callable[[Episode, Supervisor], Driver]  # called before the log is read, so that it can follow it
