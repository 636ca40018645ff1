"""What an older format did not store, worked out from what it did. The files themselves are never rewritten."""

from dataclasses import replace
from pathlib import Path

from vista_cli.data import Json, flatten
from vista_cli.results.events import Reply, Start, Summary, Totals, Usage
from vista_cli.results.tally import own_events, tally_readable

type Digests = dict[str, dict[str, str]]

FORMAT_1_DEFAULTS: Json = {
    "seed": 0,
    "clock": "virtual",
    "limits.actions": None,
    "model.effort": None,
    "model.max_output_tokens": 64_000,
}
FORMAT_1_PROVIDERS: dict[str, Json] = {
    "anthropic": {"model.max_images": 600, "model.max_request_mb": 32},
    "openai": {"model.max_images": 1500, "model.max_request_mb": 50},
    "openai-compatible": {"model.max_images": 500, "model.max_request_mb": 32},
}


def chosen_in_format_1(config: Json, beyond_preset: Json) -> list[str]:
    """The keys that the user must have set, since their values were not the defaults of the time."""
    values = flatten(config)
    defaults = FORMAT_1_DEFAULTS | FORMAT_1_PROVIDERS.get(values["model.provider"], {})
    unusual = [key for key, default in defaults.items() if values.get(key) != default]
    if config["model"].get("extra_body"):
        unusual.append("model.extra_body")
    return ["model.name", *unusual, *beyond_preset]


def split_inputs_of_format_1(digests: Digests) -> tuple[Digests, Digests]:
    """Those of the user's files, and those of our own wording, which were kept together."""
    files: Digests = {}
    wording: Digests = {}
    for task, named in digests.items():
        files[task] = {name: value for name, value in named.items() if name not in ("prompts", "tools")}
        wording[task] = {name: value for name, value in named.items() if name not in files[task]}
    return files, wording


def comparable_inputs(
    stored: dict[str, str], format: int, now: dict[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Both sets of digests, without the imported files and the plug-in, which had none before format 3."""
    if format >= 3:
        return stored, now
    hashed_then = {name.partition(" file ")[0] for name in stored}
    unknown = [
        name for name in now.keys() - stored.keys() if name.partition(" file ")[0] in {*hashed_then, "benchmark"}
    ]
    return stored, {name: value for name, value in now.items() if name not in unknown}


def played_without_a_price(start: Start, config: Json, totals: Totals, folder: Path) -> bool:
    """Before format 3, a reply with no price was logged as costing nothing. `config` is the run's latest."""
    if start.format >= 3 or start.config["model"]["price"] is not None:
        return False
    if totals.usd and config["model"]["price"] is None:  # so the price table had the model
        return False
    if not (totals.usage.input or totals.usage.output or start.config["model"]["base_url"]):  # a script
        return False
    replies = (event for event in own_events(folder) if isinstance(event, Reply))
    return any(not reply.usd and (reply.usage != Usage() or reply.estimated) for reply in replies)


def migrate_summary(summary: Summary, folder: Path) -> Summary:
    totals = summary.totals
    if summary.format > 1 or not (totals.usd or totals.usage.input):  # a keyless player has neither
        return summary
    counted = tally_readable(folder).totals
    totals = replace(totals, usd_discarded=counted.usd_discarded, served=counted.served, abandoned=counted.abandoned)
    return replace(summary, totals=totals)
