"""Dollars for tokens."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from vista_cli.config.layers import VENDORS
from vista_cli.config.model_section import ModelConfig, Price
from vista_cli.results.events import Usage

type Pricing = Callable[[Usage], float]


def pricing_for(config: ModelConfig) -> Pricing | None:
    """The config's price, else the table's. None where neither knows the model."""
    if config.price == "free":
        return lambda _: 0
    if config.price:
        return partial(stated_cost, config.price)
    if not config.name:
        return None
    for source in price_sources(config):
        pricing = partial(table_cost, config.name.removeprefix(f"{source.get('provider_id')}/"), source)
        with suppress(LookupError):
            # Only the server's own list may say that a model is free.
            if pricing(Usage(input=1000, output=1000)) > 0 or "provider_api_url" in source:
                return pricing
    return None


def price_sources(config: ModelConfig) -> list[dict[str, str]]:
    """The lists in which to look for the model, in order."""
    if config.provider in VENDORS:
        return [{"provider_id": config.provider}]
    own_list = {"provider_api_url": config.base_url or ""}
    if "oss" in str(config.name):  # open weights run anywhere, at any price
        return [own_list]
    return [own_list, *({"provider_id": vendor} for vendor in VENDORS)]  # a proxy bills at the vendor's price


def stated_cost(price: Price, usage: Usage) -> float:
    reads = usage.cache_read * (price.input if price.cache_read is None else price.cache_read)
    if price.cache_write is None:
        writes = price.input * (1.25 * (usage.cache_write - usage.cache_write_1h) + 2 * usage.cache_write_1h)
    else:
        writes = price.cache_write * usage.cache_write
    fresh = usage.input - usage.cache_read - usage.cache_write
    return (fresh * price.input + reads + writes + usage.output * price.output) / 1e6


def table_cost(model: str, source: dict[str, Any], usage: Usage) -> float:
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.input,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=usage.cache_write_1h,
        output_tokens=usage.output,
    )
    return float(genai_prices.calc_price(counted, model, **source).total_price)


def no_price(config: ModelConfig) -> str:
    return (
        f"No price is known for {config.name or 'this player'}, so limits.usd cannot be kept. Give model.price (input "
        "and output, in dollars per million tokens), set it to `free` for a server of your own, or lift the cap with "
        "limits.usd: null."
    )
