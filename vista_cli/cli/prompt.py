from typing import TYPE_CHECKING, Annotated

import typer

from vista_cli.cli.common import RESULTS, ConfigOption, OutOption, SetOption, load_plan, output_to_stderr
from vista_cli.data import Json
from vista_cli.terminal import plain

if TYPE_CHECKING:
    from vista_cli.plan.episodes import EpisodeSpec
    from vista_cli.runner.branching import StartingPoint


def prompt(
    config: ConfigOption = None,
    overrides: SetOption = None,
    out: OutOption = RESULTS,
    episode: Annotated[str | None, typer.Option(help="The episode to show. Default: the first of each arm.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Print what the model will be sent first: the prompt, the tools, the opening and their tokens."""
    import asyncio
    import json

    from vista_cli.runner.folder import find_episode, starting_points_of

    with output_to_stderr():
        plan = load_plan(config, overrides, out)
        specs = [find_episode(plan, episode, "--episode")] if episode else plan.first_episodes
        requests = asyncio.run(first_requests(specs, starting_points_of(plan, specs)))
    print(json.dumps(requests, indent=1) if as_json else plain("\n\n".join(map(as_text, requests))))


async def first_requests(specs: "list[EpisodeSpec]", points: "list[StartingPoint]") -> list[Json]:
    import tempfile
    from pathlib import Path

    from vista_cli.checks.first_request import first_request
    from vista_cli.environments.shared import Shared

    found = []
    with tempfile.TemporaryDirectory() as scratch:
        async with Shared() as shared:
            for spec in specs:
                point = next((point for point in points if point.spec.name == spec.name), None)
                request = await first_request(spec, shared, Path(scratch), point)
                opening = [part if isinstance(part, str) else {"image": part.size} for part in request.latest]
                sent = {"system": request.system, "tools": request.tools, "opening": opening}
                found.append({"episode": spec.name, **sent, "tokens": request.tokens})
    return found


def as_text(request: Json) -> str:
    import json

    name = request["episode"]
    lines = [f"==== {name}: system prompt ====", request["system"], "", f"==== {name}: tools ===="]
    for tool in request["tools"]:
        lines += [f"{tool['name']}: {tool['description']}", f"  {json.dumps(tool['parameters'], ensure_ascii=False)}"]
    lines += ["", f"==== {name}: first message ===="]
    for part in request["opening"]:
        lines.append(part if isinstance(part, str) else "[an image of {}x{}]".format(*part["image"]))
    lines += ["", f"About {request['tokens']:,} tokens, by our own count. Each model's tokeniser differs a little."]
    return "\n".join(lines)
