"""What the scores say of a run that Claude Code or Codex played, and of whose dollars they show."""

from collections.abc import Iterator

from vista_cli.config.parts import CLIENTS
from vista_cli.report.run_result import RunResult
from vista_cli.terminal import count

TITLES = {"claude-code": "Claude Code", "codex": "Codex"}
ADDITIONS = {
    "claude-code": "It adds a line about itself to the prompt, and a note of the date and the machine.",
    "codex": "It adds three tools for MCP resources, which cannot be switched off and reach nothing, and a time to "
    "each tool's answer.",
}


def usd_basis(run: RunResult) -> str:
    model, totals = run.record.config["model"], [episode.totals for episode in run.episodes]
    if any(episode.usd is None for episode in run.episodes):
        return "unknown"
    if model["provider"] not in CLIENTS:
        return "billed"
    if any(each.usd_unbilled for each in totals):
        return "api_equivalent"
    if model["api_key_env"] or any(each.usd for each in totals):
        return "billed"
    return "api_equivalent"


def client_versions(run: RunResult) -> dict[str, str]:
    versions = dict.fromkeys(version for episode in run.episodes for version in episode.totals.clients)
    if not versions:
        return {}
    return {run.record.config["model"]["provider"]: ", ".join(versions)}


def client_notes(run: RunResult) -> Iterator[str]:
    provider, totals = run.record.config["model"]["provider"], [episode.totals for episode in run.episodes]
    client = " ".join([TITLES[provider], *client_versions(run).values()])
    yield f"Played through {client}. {ADDITIONS[provider]}"
    if usd_basis(run) == "api_equivalent":
        yield "Played on a subscription: the dollars are what the API would have charged."
    billed = sum(each.usd - each.usd_unbilled for each in totals)
    if billed > 1e-9 and (usd_basis(run) == "api_equivalent" or not run.record.config["model"]["api_key_env"]):
        yield f"${billed:,.2f} of the dollars were billed, to a key or as the plan's paid extra usage."
    if restarts := sum(each.restarts for each in totals):
        yield f"{count(restarts, 'context')} ended with no checkpoint, when the client or the run stopped."
    if recoded := sum(each.recoded_images for each in totals):
        yield f"The client compressed {count(recoded, 'image')} again, at the same size."
