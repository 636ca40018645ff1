"""Plans: several actions in one `play`. This is their form, and `play.py` follows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import Field, create_model

from vista_cli.data import Json
from vista_cli.environments.base import Arguments, Role
from vista_cli.harness.arguments import Mistake, validate
from vista_cli.harness.tools.checks import Checks, Expect

SHORT, LONG = 32, 128  # the most actions, without and with `agent.long_plans`
REPEATS_UNTIL = 16  # for an entry that has `until` and no `repeat`


@dataclass(frozen=True, slots=True)
class Entry:
    action: Arguments
    times: int = 1  # at most, with `until`
    expect: Sequence[Expect] = ()  # after the last time
    until: Sequence[Expect] = ()  # after each


@dataclass(frozen=True, slots=True)
class Plan:
    entries: Sequence[Entry]
    stops_if_idle: bool = False  # when a repeated action has no effect

    @property
    def actions(self) -> int:
        return sum(entry.times for entry in self.entries)

    @property
    def checks(self) -> list[Expect]:
        return [check for entry in self.entries for check in (*entry.expect, *entry.until)]


def description(role: Role, long: bool) -> str:
    if not long:
        return (
            f"Give up to {SHORT} actions, repeats included; each one counts, and gets a line in the result. They stop "
            "at the first failed `expect` or unavailable action. Keep a checked region clear of anything that changes "
            f"by itself, such as a counter. {role.plan_stops}"
        ).strip()
    return (
        f"Give up to {LONG} actions, repeats included; each one that is played counts. `repeat` plays an entry that "
        f"many times. `until` ends its repeats (at most `repeat`, or else {REPEATS_UNTIL}) as soon as its checks hold, "
        "and `expect` is checked after the last. A check is a region, by default one pixel, that has some pixel of "
        "`color` (exact, #RRGGBB), has none of `no_color`, or was `changed` (or not) by that one action. The plan "
        "stops at a failed `expect`, an `until` that is never met, an unavailable action, and a repeat that changes "
        f"nothing but counters. {role.plan_stops}"
    ).strip()


@cache
def added_fields(action: type[Arguments], long: bool) -> dict[str, Any]:
    """What an entry has beyond its action. A game whose action has a field of one of these names keeps its own."""
    fields: dict[str, Any]
    if long:
        fields = {
            "repeat": (int | None, Field(default=None, ge=1, le=LONG)),
            "until": (Checks | None, None),
            "expect": (Checks | None, None),
        }
    else:
        about = "Play it this many times; `expect` is checked after the last."
        fields = {
            "expect": (Expect | None, None),
            "repeat": (int | None, Field(default=None, ge=1, le=SHORT, description=about)),
        }
    return {name: field for name, field in fields.items() if name not in action.model_fields}


@cache
def plan_of(action: type[Arguments], long: bool) -> type[Arguments]:
    entry: Any = create_model("Planned", __base__=action, **added_fields(action, long))
    fields: dict[str, Any] = {"actions": (list[entry], Field(min_length=1, max_length=LONG if long else SHORT))}
    if long:
        about = "True plays on through repeats that change nothing, as when you are waiting."
        fields["keep_going"] = (bool | None, Field(default=None, description=about))
    return create_model("Plan", __base__=Arguments, **fields)


def read_plan(arguments: Json, action: type[Arguments], long: bool) -> Plan:
    """One entry may be given bare."""
    if "actions" not in arguments:
        switches = {name: value for name, value in arguments.items() if long and name == "keep_going"}
        arguments = switches | {"actions": [{name: arguments[name] for name in arguments if name not in switches}]}
    given: Any = validate(plan_of(action, long), arguments)
    entries = []
    for item in given.actions:
        added = {name: getattr(item, name) for name in added_fields(action, long)}
        expect, until = added.get("expect") or [], added.get("until") or []
        times = added.get("repeat") or (REPEATS_UNTIL if until else 1)
        entries.append(Entry(item, times, expect if isinstance(expect, list) else [expect], until))
    plan, most = Plan(entries, stops_if_idle=long and not given.keep_going), LONG if long else SHORT
    if plan.actions > most:
        raise Mistake(f"With its repeats that is {plan.actions} actions, and a plan has up to {most}.")
    return plan
