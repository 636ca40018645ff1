"""Dollars for tokens."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from vista_cli.config.model_names import BEDROCK_ID, bare_name
from vista_cli.config.model_section import ModelConfig, Price
from vista_cli.config.providers import vendor_of
from vista_cli.results.events import Usage

type Pricing = Callable[[Usage], float]

SAMPLE = Usage(input=1000, output=1000)
# By how a gateway's prefix begins, as in vertex_ai/claude-opus-5.
CLOUDS = {"azure": "azure", "bedrock": "aws", "vertex": "google", "gemini": "google", "google": "google"}
TIER_FACTORS = {"flex": 0.5, "priority": 2, "fast": 2, "ultrafast": 6}  # where the table has no rates for a tier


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
    vendor = vendor_of(config.provider)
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
