"""Dollars for tokens."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from vista_cli.config.schema import ModelConfig, Price
from vista_cli.results.events import Usage

type Pricing = Callable[[Usage], float]


def pricing_for(config: ModelConfig) -> Pricing | None:
    """The config's price, else the table's. None where neither knows the model."""
    if config.price == "free":
        return lambda _: 0
    if config.price:
        return partial(stated_cost, config.price)
    if config.provider != "openai-compatible":
        sources: list[dict[str, str]] = [{"provider_id": config.provider}]
    else:  # a proxy bills a vendor's model at the vendor's price
        sources = [{"provider_api_url": config.base_url or ""}, {"provider_id": "anthropic"}, {"provider_id": "openai"}]
    for source in sources[: 1 if "oss" in (config.name or "") else None]:  # open weights run anywhere, at any price
        name = (config.name or "").removeprefix(f"{source.get('provider_id')}/")
        pricing = partial(table_cost, name, source)
        with suppress(LookupError):
            if pricing(Usage(input=1000, output=1000)) > 0 or "provider_api_url" in source:
                return pricing
    return None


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
