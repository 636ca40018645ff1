"""The spending cap."""

from dataclasses import dataclass, field


@dataclass
class Budget:
    """A call may start if the dollars spent, plus the highest cost of every call already in flight, are under the cap.

    The new call's own cost is not in that sum, so the cap is passed by at most the last call to start.
    """

    cap: float | None
    spent: float = 0
    reserved: dict[str, float] = field(default_factory=dict)  # by episode

    @property
    def exhausted(self) -> bool:
        return self.cap is not None and self.spent >= self.cap

    def reserve(self, episode: str, usd: float) -> bool:
        self.release(episode)
        if self.cap is not None and self.spent + sum(self.reserved.values()) >= self.cap:
            return False
        self.reserved[episode] = usd
        return True

    def release(self, episode: str) -> None:
        self.reserved.pop(episode, None)
