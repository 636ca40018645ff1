"""Dollars for tokens. A `Pricer` prices every call: for the log, the cap, the estimate and `vista check`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

from vista_cli.config.model_names import BEDROCK_ID, bare_name
from vista_cli.config.model_section import ModelConfig, Price
from vista_cli.config.parts import PLAYERS
from vista_cli.results.events import Reply
from vista_cli.results.totals import NO_USAGE, Charge, Usage

type Pricing = Callable[[Usage], float]

SAMPLE = Usage(input=1000, output=1000)
# By how a gateway's prefix begins, as in vertex_ai/claude-opus-5.
CLOUDS = {"azure": "azure", "bedrock": "aws", "vertex": "google", "gemini": "google", "google": "google"}
TIER_FACTORS = {"flex": 0.5, "priority": 2, "fast": 2, "ultrafast": 6}  # where the table has no rates for a tier
PROMPT_MARGIN = 1.25  # over our own count of a prompt's tokens
OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")  # as the protocols name it


class Pricer:
    """Prices one player's calls, at the service tier of its latest reply. The tier None is the standard one."""

    def __init__(
        self,
        config: ModelConfig,
        *,
        billed: bool = True,
        longest_reply: int | None = None,
        unasked_tiers: Iterable[str] = (),
        surcharge: float = 1,
    ) -> None:
        """Calls that are not `billed` are covered by a subscription. `longest_reply` replaces the config's limit."""
        self.billed, self._config, self._surcharge = billed, config, surcharge
        limits = [config.max_output_tokens, *(config.extra_body.get(name) for name in OUTPUT_LIMITS)]
        self._longest_reply = (
            max(limit for limit in limits if isinstance(limit, int)) if longest_reply is None else longest_reply
        )
        self._pricing = cache(partial(pricing_for, config))
        self.known = self._pricing(None) is not None
        self._tier: str | None = None
        self._dearest_tier: str | None = None
        fields = (
            config.extra_body if config.provider in PLAYERS else {}
        )  # a user's own player gives them its own meaning
        asked = fields.get("service_tier") or fields.get("speed") or config.tier
        # The cheaper `flex` tier is used only for a reply that says that it was served there.
        self._tier_unless_told = None if asked in (None, "flex") else str(asked)
        for tier in (*unasked_tiers, asked):
            self.served_at(tier)

    @property
    def paid(self) -> bool:
        """Whether a call is known to cost the user money."""
        return self.billed and self.known and self._config.price != "free"

    def served_at(self, tier: object) -> None:
        self._tier = str(tier) if tier else self._tier_unless_told
        if self._tier != self._dearest_tier and self._usd(SAMPLE, self._tier) > self._usd(SAMPLE, self._dearest_tier):
            self._dearest_tier = self._tier

    def charge(self, usage: Usage) -> Charge:
        usd = self._usd(usage, self._tier)
        return Charge(usd, 0 if self.billed else usd, self.known)

    def priced(self, reply: Reply) -> Reply:
        """The reply with its cost. A figure that it brings, as a router's does, is kept."""
        if not self.billed:
            reply = replace(reply, billed=False)
        if reply.usd or reply.served.get("free") or (reply.usage == NO_USAGE and not reply.estimated):
            return reply
        return replace(reply, usd=self.charge(reply.usage).amount, priced=self.known)

    def highest_cost(self, prompt_tokens: int) -> Charge:
        """What to set aside under the cap: the longest reply, after a prompt that misses the cache."""
        if not self.billed or not self._longest_reply:
            return Charge()
        tokens = round(prompt_tokens * PROMPT_MARGIN)
        uncached = Usage(input=tokens, output=self._longest_reply)
        written = replace(uncached, cache_write=tokens, cache_write_1h=tokens if self._config.cache == "1h" else 0)
        return Charge(max(self._usd(usage, self._dearest_tier) for usage in (uncached, written)), known=self.known)

    def _usd(self, usage: Usage, tier: str | None) -> float:
        pricing = self._pricing(tier)
        return pricing(usage) * self._surcharge if pricing else 0


def pricing_for(config: ModelConfig, tier: str | None = None) -> Pricing | None:
    """The config's price, else the table's, at a service tier. None where neither knows the model."""
    standard = listed_pricing(config, None)
    if standard is None or tier is None:
        return standard
    listed = listed_pricing(config, tier)
    if listed and listed(SAMPLE) != standard(SAMPLE):
        return listed
    if tier == "flex" and config.tier != "flex":  # some servers have a tier of that name at the usual price
        return standard
    return lambda usage: standard(usage) * TIER_FACTORS.get(tier, 1)


def listed_pricing(config: ModelConfig, tier: str | None) -> Pricing | None:
    if config.price == "free":
        return lambda _: 0
    if config.price:
        return partial(stated_cost, config.price)
    for name, source in listings(config):
        pricing = partial(table_cost, name, source, tier)
        with suppress(LookupError):
            # Only the server's own list may say that a model is free.
            if pricing(SAMPLE) > 0 or "provider_api_url" in source:
                return pricing
    return None


def listings(config: ModelConfig) -> Iterator[tuple[str, dict[str, str]]]:
    """Each name and list under which to look for the model, from whoever sends the bill to whoever made it."""
    if not config.name:
        return
    if config.base_url:
        yield config.name, {"provider_api_url": config.base_url}
    *prefixes, last = config.name.lower().split("/")
    bare = bare_name(config.name)
    lists = [cloud for prefix in prefixes for word, cloud in CLOUDS.items() if prefix.startswith(word)]
    if BEDROCK_ID.fullmatch(last):
        lists.append("aws")
    vendor = PLAYERS[config.provider].vendor if config.provider in PLAYERS else None
    if vendor:
        lists.append(vendor)
    if bare.startswith("gemini"):
        lists.append("google")
    if "oss" not in bare:  # open weights run anywhere, at any price
        lists += ["anthropic", "openai"]
    for price_list in lists:
        yield last, {"provider_id": price_list}
        yield bare, {"provider_id": price_list}


def whole_prompt(usage: Usage) -> Usage:
    """Some proxies count the cached tokens apart from the prompt."""
    cached = usage.cache_read + usage.cache_write
    if cached > usage.input:
        return replace(usage, input=usage.input + cached)
    return usage


def stated_cost(price: Price, usage: Usage) -> float:
    usage = whole_prompt(usage)
    reads = usage.cache_read * (price.input if price.cache_read is None else price.cache_read)
    if price.cache_write is None:
        writes = price.input * (1.25 * (usage.cache_write - usage.cache_write_1h) + 2 * usage.cache_write_1h)
    else:
        writes = price.cache_write * usage.cache_write
    fresh = usage.input - usage.cache_read - usage.cache_write
    return (fresh * price.input + reads + writes + usage.output * price.output) / 1e6


def table_cost(model: str, source: dict[str, Any], tier: str | None, usage: Usage) -> float:
    import genai_prices

    usage = whole_prompt(usage)
    context = {"service_tier": tier, "speed": tier} if tier else None  # OpenAI's word for it, and Anthropic's
    counted = genai_prices.Usage(
        input_tokens=usage.input,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=usage.cache_write_1h,
        output_tokens=usage.output,
    )
    return float(genai_prices.calc_price(counted, model, price_context=context, **source).total_price)


def no_price(config: ModelConfig) -> str:
    return (
        f"No price is known for {config.name or 'this player'}, so limits.usd cannot be kept. Give model.price (input "
        "and output, in dollars per million tokens), set it to `free` for a server of your own, or lift the cap with "
        "limits.usd: null. If that name is a deployment or an alias, give it as model.deployment, and the model as "
        "model.name."
    )
