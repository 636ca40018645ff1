"""What a reader must know before quoting a score."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from vista_cli.config.model_names import bare_name, is_gemini
from vista_cli.config.model_section import LOGGED_FIELDS
from vista_cli.config.parts import CLIENTS, is_reference
from vista_cli.data import Json, total
from vista_cli.report.client_play import client_notes
from vista_cli.report.run_result import RunResult
from vista_cli.report.statistics import MIN_GAMES
from vista_cli.results.events import Inherited
from vista_cli.results.record import ADDRESS
from vista_cli.terminal import count, listed

SNAPSHOT = r"(-latest|[-@]\d{4}(-?\d\d){0,2})?"
SAID_APART = ("limits.levels", "limits.episode_usd")
PLAYERS = {
    "explorer": "Played by the keyless explorer: it checks the pipeline, and is no evidence about frames or any model.",
    "reference": "Played by the benchmark's reference solver: a script that knows the rules, and not a model.",
    "replay": "A replay of recorded actions, not a model's play.",
    "mcp": "Played by an outside client through MCP; its model, tokens and dollars are not known here.",
}


def notes(run: RunResult) -> list[str]:
    return [*scope(run), *standing(run), *inheritance(run), *cautions(run), *limits(run), *settings(run)]


def scope(run: RunResult) -> Iterator[str]:
    """Who played, and how much of the benchmark."""
    record = run.record
    if player := PLAYERS.get(record.config["model"]["provider"]):
        yield player
    elif record.config["model"]["provider"] in CLIENTS:
        yield from client_notes(run)
    elif is_reference(record.config["model"]["provider"]):
        yield f"Played by the user's own player, {record.config['model']['provider']}."
    if (games := run.games) < record.games:
        yield f"A subset: {games} of {record.games} games."
    if record.left_out:
        yield f"A subset: {len(record.tasks)} of the {len(record.tasks) + record.left_out} tasks of its games."
    yield from run.benchmark.cautions(record.tasks)


def standing(run: RunResult) -> Iterator[str]:
    if missing := sum(not episode.final for episode in run.episodes):
        yield f"Incomplete: {missing} of {count(len(run.episodes), 'episode')} missing."
    if unscored := [task for task, repeats in run.by_task().items() if run.task_score(repeats) is None]:
        yield f"No {run.benchmark.metric}: there is no baseline for each level of {listed(unscored)}."
    elif run.complete and run.games < MIN_GAMES:
        yield f"Too few games for an interval, which needs {MIN_GAMES}."


def inheritance(run: RunResult) -> Iterator[str]:
    taken = [episode.totals.inherited for episode in run.episodes if episode.totals.inherited]
    if not taken:
        return
    calls, usd = total(each.model_calls for each in taken), total(each.usd for each in taken)
    cost = "What that play cost is not known"
    if calls is not None and usd is not None:
        cost = f"Their {count(calls, 'call')} cost ${usd:,.2f}, which this run's cost leaves out"
    yield (
        f"Branched from {taken[0].source}: {len(taken)} of {count(len(run.episodes), 'episode')} inherited "
        f"{count(sum(each.actions for each in taken), 'action')} played by {players_of(taken)}, which the score "
        f"includes. {cost}."
    )
    if fresh := sum(each.fresh_context for each in taken):
        yield f"{count(fresh, 'episode')} went on in a fresh context, with the notes as they were then."


def players_of(taken: list[Inherited]) -> str:
    if not all(each.players for each in taken if each.actions):  # before format 3, only the last one was recorded
        return f"{taken[0].player}, or by whoever played before if that run was a branch too"
    actions: Counter[str] = Counter()
    for player, times in (stretch for each in taken for stretch in each.players):
        actions[player] += times
    if len(actions) < 2:
        return next(iter(actions), taken[0].player)
    return " and ".join(f"{player} ({times:,})" for player, times in actions.items())


def limits(run: RunResult) -> Iterator[str]:
    chosen, ends = run.record.config["limits"], Counter(episode.end for episode in run.episodes)
    if levels := chosen["levels"]:
        yield (
            f"Limited to {count(levels, 'level')} an episode, which ended {ends['level_limit']} of them. "
            "Later levels count as not completed."
        )
    if usd := chosen["episode_usd"]:
        yield f"Limited to ${usd:,.2f} an episode, which ended {ends['cost_limit']} of them."
    if ends["time_limit"]:
        yield f"Limited to {chosen['hours']:g} hours an episode, which ended {ends['time_limit']} of them."


def cautions(run: RunResult) -> Iterator[str]:
    """What happened in play that bears on the score."""
    config, episodes = run.record.config, run.episodes
    if config["model"]["provider"] == "replay" and (refused := [e for e in episodes if e.totals.mistakes]):
        counts = listed(f"{episode.totals.mistakes} in {episode.folder.name}" for episode in refused)
        yield f"Some of the trace's entries were refused as invalid: {counts}."
    if config["model"]["provider"] == "mcp" and any(episode.totals.handoffs for episode in episodes):
        yield "The game called for a fresh context, and nothing here can show that the outside client gave up its own."
    if config["model"]["provider"] == "mcp" and (
        config["agent"]["context"] == "window" or not config["agent"]["reasoning"]
    ):
        yield "The outside client kept its own context and reasoning, whatever agent.context and agent.reasoning say."
    if config["agent"]["guides"]:
        yield "Not a first encounter: each game started from its guide in an earlier run."
    if redone := [episode for episode in episodes if episode.redone]:
        names, usd = ", ".join(episode.folder.name for episode in redone), total(e.redone_usd for e in redone)
        attempts = count(sum(episode.redone for episode in redone), "earlier attempt")
        cost = "an unknown amount" if usd is None else f"${usd:,.2f}, which the run's cost includes"
        yield f"Redone: {names}. The {attempts} cost {cost}."
    yield from doubtful_scores(run)
    if suspect := [episode.folder.name for episode in episodes if episode.totals.suspect]:
        yield f"The server seemed to be dropping images or history during: {', '.join(suspect)}."
    if stalled := [episode.folder.name for episode in episodes if episode.end == "stalled"]:
        yield f"Stalled, with replies that led to no action, and scored as far as played: {', '.join(stalled)}."
    yield from other_models(run)
    yield from mixing(run)
    if refusals := sum((Counter(episode.totals.refusals) for episode in episodes), Counter[str]()):
        categories = ", ".join(f"{name} {times:,}" for name, times in refusals.items())
        yield f"Each refusal ended its context with no checkpoint. By category: {categories}."
    if note := image_placement(config["model"]):
        yield note
    discarded = sum(episode.totals.usd_discarded for episode in episodes)
    if discarded and all(episode.priced for episode in episodes):
        share = discarded / sum(episode.totals.usd for episode in episodes)
        yield f"{share:.1%} of the dollars (${discarded:,.3f}) went on replies that were discarded or broke off."
    if failures := sum(episode.totals.tool_failures for episode in episodes):
        yield f"The user's own tools failed on {count(failures, 'call')}, and the player was told so."
    if overflows := sum(episode.totals.overflows for episode in episodes):
        yield f"The server found {count(overflows, 'request')} too large, so some contexts ended early."
    if abandoned := sum(episode.totals.abandoned for episode in episodes):
        yield f"{count(abandoned, 'context')} ended early, since the server would not take the history."
    conceded = sum((Counter(episode.totals.concessions) for episode in episodes), Counter[str]())
    del conceded["enum for const"]  # of format 2, where no server had refused anything
    if conceded:
        changes = ", ".join(f"{name} ({count(calls, 'call')})" for name, calls in conceded.items())
        yield f"Requests were changed so that the server would take them: {changes}."
    if any(not episode.priced and not episode.outside for episode in episodes):
        yield "The model had no price, so what it cost is not known."
    if estimated := sum(episode.totals.usd_estimated for episode in episodes):
        yield f"${estimated:,.3f} of the cost is an estimate, for calls that reported no usage."


def doubtful_scores(run: RunResult) -> Iterator[str]:
    """Where a game's own verdict and its count of levels disagree, so that the score by levels cannot be right."""
    early, endless = [], []
    for episode in run.episodes:
        completed, levels = episode.outcome.levels or (0, 0)
        shown = f"{episode.folder.name} ({completed} of {levels})"
        if episode.end == "won" and completed < levels:
            early.append(shown)
        elif "level_actions" in episode.outcome.details and levels and completed >= levels + (episode.end == "won"):
            endless.append(shown)
    if early:
        yield f"The game declared a win without completing its levels, and only those are scored: {listed(early)}."
    if endless:
        yield f"The game's count of completed levels cannot be right, and so nor can its score: {listed(endless)}."


def image_placement(model: Json) -> str | None:
    if model["provider"] != "openai-compatible" or not is_gemini(model["name"]):
        return None
    return (
        "Google advises giving Gemini an image inside the tool's answer. Its Chat Completions endpoint refuses that, "
        "so each image follows in a user message."
    )


def other_models(run: RunResult) -> Iterator[str]:
    asked, deployment = (run.record.config["model"][key] for key in ("name", "deployment"))
    served = sum((Counter(episode.totals.served) for episode in run.episodes), Counter[str]())
    del served[deployment]
    others = [f"{name} ({count(calls, 'call')})" for name, calls in served.items() if not same_model(asked, name)]
    if asked and others:
        yield f"The model asked for was {asked}, but the server said that it used {', '.join(others)}."


def same_model(asked: str | None, served: str) -> bool:
    """A server may put its vendor before a name, and the date of a snapshot after it."""
    asked, served = (bare_name(name).removesuffix(":latest") for name in (asked or "", served))
    return bool(re.fullmatch(re.escape(asked.removesuffix("-latest")) + SNAPSHOT, served))


def mixing(run: RunResult) -> Iterator[str]:
    """What was not the same for the whole run."""
    changes = [f"{name} {text}" for name, text in run.versions.items() if ", " in text]
    changes += [f"{what} changed" for what in run.record.mixed if what != ADDRESS]
    if changes:
        yield f"Versions were mixed: {'; '.join(changes)}. Each episode kept the prompt and tools that it began with."
    addresses = {episode.address for episode in run.episodes if episode.versions}
    if ADDRESS in run.record.mixed or len(addresses) > 1:
        yield "Played at more than one model.base_url."


def settings(run: RunResult) -> Iterator[str]:
    config, usual = run.record.config, run.benchmark.actions
    if (limit := config["limits"]["actions"]) not in (None, usual):
        yield f"Limited to {count(limit, 'action')} an episode; the benchmark's limit is {usual:,}."
    if changed := {key: value for key, value in run.record.changed.items() if key not in SAID_APART}:
        yield f"Unlike the preset: {', '.join(f'{key} {setting(value)}' for key, value in changed.items())}."
    if files := run.record.own_files:
        yield f"The user's own files, by SHA-256: {', '.join(f'{name} {value}' for name, value in files.items())}."
    if replaced := [key for key in config["model"]["extra_body"] if key in LOGGED_FIELDS]:
        yield f"model.extra_body set {', '.join(replaced)}, so the model may not have been sent what the log records."
    if run.benchmark.clocked:
        yield f"Played on the {config['clock']} clock."


def setting(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return value if isinstance(value, str) else json.dumps(value)
