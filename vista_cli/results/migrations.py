"""All that is known of formats 1 and 2. Their files are never rewritten, and are read as if they were today's.

Format 1 is release 0.1.0's, and format 2 is 0.2.0's. A log that was continued holds events of more than one.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from vista_cli.data import Json, flatten
from vista_cli.results.events import FORMAT, Call, Event, Header, Reply, Result, Start, Step, Summary
from vista_cli.results.looks import Place, look_at
from vista_cli.results.totals import NO_USAGE, Inherited, Totals
from vista_cli.stops import StopReason

OLD_RELEASES = ("0.1.0", "0.2.0")
STOP_FLAGS = {
    "suspect": StopReason.INPUT_DROPPED,
    "miswired": StopReason.NO_VALID_ACTION,
    "tool_failed": StopReason.TOOL_FAILED,
}
CONST_AS_ENUM = "enum for const"  # format 2 logged this concession with every Chat Completions reply
LOOKING_TOOLS = {"inspect", "read_pixels", "diff", "track", "find", "sheet"}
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


def migrate_line(line: bytes) -> bytes:
    """A line that today's records cannot hold. A stop had flags in place of its reason."""
    try:
        event = json.loads(line)
        if event["type"] != "stop":
            return line
    except (ValueError, LookupError, TypeError):
        return line
    flagged = [reason for flag, reason in STOP_FLAGS.items() if event.get(flag)]
    return json.dumps({"reason": flagged[0] if flagged else StopReason.FAILED} | event).encode()


def migrate_event(event: Event, start: Start, latest: Step | None) -> Event:
    if isinstance(event, Result) and latest and event.call.tool in LOOKING_TOOLS and not (event.error or event.look):
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # a user's own tool may have such a name
            return replace(event, look=look_at(places_viewed(event.call, latest), latest.last_frame))
    if start.format == FORMAT:
        return event
    if isinstance(event, Start) and event.format == 2 and event.config["model"]["provider"] == "openai-compatible":
        return replace(event, tools=with_enums(event.tools))  # as they were sent
    if not isinstance(event, Reply):
        return event
    if CONST_AS_ENUM in event.served.get("concessions", ()):
        others = [name for name in event.served["concessions"] if name != CONST_AS_ENUM]
        event = replace(event, served=event.served | {"concessions": others})
    # A reply with no price was logged as costing nothing.
    unpriced = not event.usd and (event.usage != NO_USAGE or event.estimated) and not event.served.get("free")
    return replace(event, priced=False) if unpriced and start.config["model"]["price"] is None else event


def places_viewed(call: Call, latest: Step) -> list[Place]:
    """The old formats did not record a call's look, but the arguments of their built-in tools tell it."""
    given = json.loads(call.arguments)

    def place(turn: Any, frame: Any) -> Place:
        return int(latest.turn if turn is None else turn), int(latest.last_frame[1] if frame is None else frame)

    match call.tool:
        case "inspect" | "read_pixels":
            return [place(view.get("turn"), view.get("frame")) for view in given["views"]]
        case "diff":
            return [place(given.get(f"{end}_turn"), given.get(f"{end}_frame")) for end in ("from", "to")]
        case "sheet":
            return [place(given["turn"], 0)]
        case "find" if not given.get("everywhere"):
            return [place(given.get("turn"), given.get("frame"))]
    return [(0, 0)]


def records_own_looks(start: Header) -> bool:
    """Whether its log tells which frames the user's own tools viewed."""
    return start.format == FORMAT


def with_enums(node: Any) -> Any:
    if isinstance(node, list):
        return [with_enums(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: with_enums(value) for key, value in node.items()}
    if "const" in node and not isinstance(node["const"], dict):  # which would be an argument of that name
        node["enum"] = [node.pop("const")]
    return node


def migrate_summary(summary: Summary, start: Header, recount: Callable[[], Totals]) -> Summary:
    """With the totals that its format lacked. `recount` reads the whole log."""
    totals, model = summary.totals, start.config["model"]
    by_a_script = not (totals.usd or totals.usage.input or totals.usage.output or model["base_url"])
    lacking = []
    if summary.format < FORMAT and not by_a_script:
        lacking += ["unpriced_calls", "concessions"]
        lacking += ["usd_discarded", "served", "abandoned"] if summary.format == 1 else []
    if not (totals.looks or totals.tool_errors) and (
        totals.mistakes or totals.tool_failures or LOOKING_TOOLS & totals.tools.keys()
    ):
        lacking += ["tool_errors", "looks", "looks_beyond_context"]
    if not lacking:
        return summary
    counted = recount()
    return replace(summary, totals=replace(totals, **{name: getattr(counted, name) for name in lacking}))


def migrate_record(record: Json) -> Json:
    """`run.json`, whose versions were joined by commas."""
    record = {"format": 1} | record
    if record["format"] == FORMAT:
        return record
    versions = {name: text.split(", ") for name, text in record["versions"].items()}
    record = record | {"versions": versions}
    if record["format"] > 1:
        return record
    inputs, wording = {}, {}
    for task, named in record["inputs"].items():  # the digests of our own wording were among the user's files
        wording[task] = {name: value for name, value in named.items() if name in ("prompts", "tools")}
        inputs[task] = {name: value for name, value in named.items() if name not in wording[task]}
    chosen = chosen_in_format_1(record["config"], record.get("changed", {}))
    return record | {"inputs": inputs, "wording": wording, "chosen": chosen}


def chosen_in_format_1(config: Json, beyond_preset: Json) -> list[str]:
    """The keys that the user must have set, since their values were not the defaults of the time."""
    values = flatten(config)
    defaults = FORMAT_1_DEFAULTS | FORMAT_1_PROVIDERS.get(values["model.provider"], {})
    unusual = [key for key, default in defaults.items() if values.get(key) != default]
    if config["model"].get("extra_body"):
        unusual.append("model.extra_body")
    return ["model.name", *unusual, *beyond_preset]


def inputs_as_known(stored: dict[str, str], format: int, now: dict[str, str]) -> dict[str, str]:
    """The stored digests of the user's files. One that their format did not take is assumed to be as it is now."""
    if format == FORMAT:
        return stored
    # The old formats had a digest of each part's own file, but none of a plug-in or of what a part imported.
    parts = {"benchmark", *(name.partition(" file ")[0] for name in stored)}
    return {name: value for name, value in now.items() if name.partition(" file ")[0] in parts} | stored


def inputs_of_episode(start: Header, now: dict[str, str]) -> dict[str, str]:
    """`inputs_as_known` for one episode. In format 1 it had no digests, but its config says if it had a guide."""
    if start.format > 1:
        return inputs_as_known(start.inputs, start.format, now)
    guide = {"guide": now.get("guide", "?")} if start.config["agent"]["guides"] else {}
    return {name: value for name, value in now.items() if name != "guide"} | guide


def began_in_an_old_release(versions: dict[str, list[str]]) -> bool:
    return versions.get("vista", [""])[0] in OLD_RELEASES


def arms_started_apart(versions: dict[str, list[str]]) -> bool:
    """The old releases gave each arm of a branch a start of its own, which a paused run must be able to keep."""
    return began_in_an_old_release(versions)


def extra_body_as_begun(versions: dict[str, list[str]], config: Json, now: Json, typed: Callable[[str], Any]) -> Json:
    """The old releases sent `.6` and `off` in `model.extra_body` as text. A run that they began goes on so."""

    def as_begun(old: Any, new: Any) -> Any:
        if isinstance(old, dict) and isinstance(new, dict):
            return {key: as_begun(old.get(key), value) for key, value in new.items()}
        if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            return list(map(as_begun, old, new))
        return old if isinstance(old, str) and typed(old) == new else new

    return dict(as_begun(config["model"]["extra_body"], now)) if began_in_an_old_release(versions) else now


def turns_without_own_resets(versions: Sequence[dict[str, str]]) -> int:
    """Given the versions that played each turn. The old releases skipped a grid game's own `handle_reset`."""
    return sum(each.get("vista") in OLD_RELEASES for each in versions)


def players_of(inherited: Inherited) -> list[tuple[str, int]]:
    """Format 2 recorded only the last player of a chain."""
    if inherited.players or not inherited.actions:
        return inherited.players
    return [(f"{inherited.player}, or by whoever played before if that run was a branch too", inherited.actions)]
