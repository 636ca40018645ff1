"""What one episode's calls cost, at whichever service tier each is served."""

from collections.abc import Iterable

from vista_cli.config.model_section import ModelConfig
from vista_cli.models.prices import SAMPLE, Pricing, pricing_for
from vista_cli.results.events import Usage


class Meter:
    """Knows the tier of the latest reply, and the dearest that the next could have. None is the standard one."""

    def __init__(self, config: ModelConfig, unasked_tiers: Iterable[str], surcharge: float) -> None:
        self._config, self._surcharge = config, surcharge
        self._pricings: dict[str | None, Pricing | None] = {}
        self._dearest: str | None = None
        self._tier: str | None = None
        asked = config.extra_body.get("service_tier") or config.extra_body.get("speed") or config.tier
        self._unless_told = None if asked in (None, "flex") else str(asked)  # a discount needs the server's word
        for tier in (*unasked_tiers, asked):
            self.served_at(tier)

    def served_at(self, tier: object) -> None:
        self._tier = str(tier) if tier else self._unless_told
        if self._tier != self._dearest and self.cost(SAMPLE) > self.highest_cost(SAMPLE):
            self._dearest = self._tier

    def cost(self, usage: Usage) -> float:
        return self._cost_at(self._tier, usage)

    def highest_cost(self, usage: Usage) -> float:
        return self._cost_at(self._dearest, usage)

    def _cost_at(self, tier: str | None, usage: Usage) -> float:
        if tier not in self._pricings:
            self._pricings[tier] = pricing_for(self._config, tier)
        pricing = self._pricings[tier]
        return pricing(usage) * self._surcharge if pricing else 0
