"""What a reader must know before quoting a score, in sentences."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator

from vista_cli.config.limits import LIMITS
from vista_cli.config.model_names import bare_name, is_gemini
from vista_cli.config.model_section import LOGGED_FIELDS, ModelConfig
from vista_cli.config.parts import CLIENTS, OUTSIDE_CLIENT, is_reference
from vista_cli.config.stored import address_of
from vista_cli.data import total
from vista_cli.harness.arguments import PLAY
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.run_result import RunResult
from vista_cli.report.statistics import MIN_GAMES
from vista_cli.results import migrations
from vista_cli.results.record import ADDRESS_CHANGED
from vista_cli.results.totals import Charge
from vista_cli.terminal import count, listed

SNAPSHOT = r"(-latest|[-@]\d{4}(-?\d\d){0,2})?"
PLAYER_NOTES = {
    "explorer": "Played by the keyless explorer: it checks the pipeline, and is no evidence about frames or any model.",
    "reference": "Played by the benchmark's reference solver: a script that knows the rules, and not a model.",
    "replay": "A replay of recorded actions, not a model's play.",
    "mcp": "Played by an outside client through MCP; its model, tokens and dollars are not known here.",
}
CLIENT_TITLES = {"claude-code": "Claude Code", "codex": "Codex"}
CLIENT_ADDITIONS = {
    "claude-code": "It adds a line about itself to the prompt, and a note of the date and the machine.",
    "codex": "It adds three tools for MCP resources, which cannot be switched off and reach nothing, and a time to "
    "each tool's answer.",
}


def notes(run: RunResult) -> list[str]:
    return [*scope(run), *completeness(run), *history(run), *settings(run), *filter(None, [run.replay])]


def notes_for_comparison(run: RunResult) -> list[str]:
    """A comparison has its own words for what is missing, and lists the settings that differ."""
    return [*scope(run), *history(run)]


def history(run: RunResult) -> list[str]:
    return [*inheritance(run), *play(run), *server(run), *money(run), *limits(run)]


def scope(run: RunResult) -> Iterator[str]:
    """Who played, and how much of the benchmark."""
    record, provider = run.record, run.config.model.provider
    if provider in PLAYER_NOTES:
        yield PLAYER_NOTES[provider]
    elif provider in CLIENTS:
        yield from client(run)
    elif is_reference(provider):
        yield f"Played by the user's own player, {provider}."
    if (games := run.games) < record.games:
        yield f"A subset: {games} of {record.games} games."
    if record.left_out:
        yield f"A subset: {len(record.tasks)} of the {len(record.tasks) + record.left_out} tasks of its games."
    yield from run.scoring.cautions
    if run.left_out:
        kept = f"{len(record.tasks)} of the {len(record.tasks) + len(run.left_out)} tasks that it planned"
        yield f"Chosen after the run: {kept}, without {listed(run.left_out)}."
    yield from allowance(run)
    yield from recordings(run)
    if run.without_baselines:
        yield (
            f"No {run.scorer.metric}: there is no baseline for each level of {listed(run.without_baselines)}. "
            "Every game is scored by the share of its levels completed, from 0 to 100."
        )


def allowance(run: RunResult) -> Iterator[str]:
    if not run.allowance:
        return
    yield f"Scored as if each episode had stopped at {run.allowance}. The player was not told of that limit."
    if run.allowance.measure == "calls" and run.config.model.provider == OUTSIDE_CLIENT:
        yield "The outside client's model calls are not known, so its tool calls were counted."
    ends = {limit.end for limit in LIMITS}
    if sooner := [each.folder.name for each in run.episodes if each.end in ends and each.stopped_after is None]:
        yield f"A limit of the run's own ended these before that, and they count as they ended: {listed(sooner)}."


def client(run: RunResult) -> Iterator[str]:
    model, versions = run.config.model, ", ".join(run.counts(lambda totals: totals.clients))
    yield f"Played through {f'{CLIENT_TITLES[model.provider]} {versions}'.strip()}. {CLIENT_ADDITIONS[model.provider]}"
    if run.usd_basis == "api_equivalent":
        yield "Played on a subscription: the dollars are what the API would have charged."
    billed = run.total(lambda totals: totals.charge.billed)
    if billed > 1e-9 and (run.usd_basis == "api_equivalent" or not model.api_key_env):
        yield f"${billed:,.2f} of the dollars were billed, to a key or as the plan's paid extra usage."
    if restarts := run.total(lambda totals: totals.restarts):
        yield f"{count(restarts, 'context')} ended with no checkpoint, when the client or the run stopped."
    if recoded := run.total(lambda totals: totals.recoded_images):
        yield f"The client compressed {count(recoded, 'image')} again, at the same size."


def recordings(run: RunResult) -> Iterator[str]:
    """Where the replay of an ARC recording may not be the play that was recorded."""
    versions, levels, unplayed, restarts = [], [], [], []
    for episode in run.episodes:
        recorded = run.record.recordings.get(episode.task.id)
        if recorded is None or episode.repeat:
            continue
        version = (recorded.game_id or "").lower().partition("-")[2]
        if version and version != episode.task.version.lower().partition("+")[0]:
            versions.append(episode.task.id)
        completed = (episode.outcome.levels or (None,))[0]
        if episode.final and recorded.levels_completed not in (None, completed):
            levels.append(f"{episode.task.id} ({completed} here, {recorded.levels_completed} recorded)")
        rest = recorded.actions - episode.totals.tools.get(PLAY, 0)
        if episode.final and rest > 0:
            unplayed.append(f"{episode.task.id} ({count(rest, 'action')} left)")
        if recorded.left_out:
            restarts.append(f"{episode.task.id} ({count(recorded.left_out, 'action')} left out)")
    if versions:
        yield f"Recorded on another version of the game, so the score may not be the player's: {', '.join(versions)}."
    if levels:
        yield f"The replay did not complete the levels that the recording did: {', '.join(levels)}."
    if unplayed:
        yield f"The episode ended before the recording did: {', '.join(unplayed)}."
    if restarts:
        yield f"The recording starts the whole game again, and only its first play is replayed: {', '.join(restarts)}."


def completeness(run: RunResult) -> Iterator[str]:
    if missing := sum(not episode.final for episode in run.episodes):
        yield f"Incomplete: {missing} of {count(len(run.episodes), 'episode')} missing."
    if unscored := [task for task, repeats in run.by_task().items() if run.task_score(repeats) is None]:
        yield f"No {run.scoring.metric}: there is no baseline for each level of {listed(unscored)}."
    elif run.complete and run.games < MIN_GAMES:
        yield f"Too few games for an interval, which needs {MIN_GAMES}."


def inheritance(run: RunResult) -> Iterator[str]:
    taken = [episode.totals.inherited for episode in run.episodes if episode.totals.inherited]
    if not taken:
        return
    actions: Counter[str] = Counter()
    for player, times in (stretch for each in taken for stretch in migrations.players_of(each)):
        actions[player] += times
    players = next(iter(actions), taken[0].player)
    if len(actions) > 1:
        players = " and ".join(f"{player} ({times:,})" for player, times in actions.items())
    calls, usd = total(each.model_calls for each in taken), total(each.usd for each in taken)
    cost = "What that play cost is not known"
    if calls is not None and usd is not None:
        cost = f"Their {count(calls, 'call')} cost ${usd:,.2f}, which this run's cost leaves out"
    yield (
        f"Branched from {taken[0].source}: {len(taken)} of {count(len(run.episodes), 'episode')} inherited "
        f"{count(actions.total(), 'action')} played by {players}, which the score includes. {cost}."
    )
    if fresh := sum(each.fresh_context for each in taken):
        yield f"{count(fresh, 'episode')} went on in a fresh context, with the notes as they were then."


def play(run: RunResult) -> Iterator[str]:
    """What happened in play that bears on the score."""
    agent, provider = run.config.agent, run.config.model.provider

    def names(test: Callable[[EpisodeResult], object]) -> str:
        return ", ".join(episode.folder.name for episode in run.episodes if test(episode))

    if provider == "replay" and (refused := [episode for episode in run.episodes if episode.totals.mistakes]):
        counts = listed(f"{episode.totals.mistakes} in {episode.folder.name}" for episode in refused)
        yield f"Some of the trace's entries were refused as invalid: {counts}."
    if provider == OUTSIDE_CLIENT and run.total(lambda totals: totals.handoffs):
        yield "The game called for a fresh context, and nothing here can show that the outside client gave up its own."
    if provider == OUTSIDE_CLIENT and (agent.context == "window" or not agent.reasoning):
        yield "The outside client kept its own context and reasoning, whatever agent.context and agent.reasoning say."
    own_tools = [tool.rpartition(":")[2] for tool in agent.tools]
    unrecorded = [each for each in run.episodes if each.start and not migrations.records_own_looks(each.start)]
    if calls := sum(episode.totals.tools.get(tool, 0) for episode in unrecorded for tool in own_tools):
        yield f"The looks may leave out {count(calls, 'call')} to the user's own tools, which older logs do not follow."
    if agent.guides:
        yield "Not a first encounter: each game started from its guide in an earlier run."
    if attempts := [charge for episode in run.episodes for charge in episode.attempts]:
        usd = sum(attempts, Charge()).usd
        cost = "an unknown amount" if usd is None else f"${usd:,.2f}, which the run's cost includes"
        yield f"Redone: {names(lambda each: each.attempts)}. The {count(len(attempts), 'earlier attempt')} cost {cost}."
    yield from doubtful_scores(run)
    if suspect := names(lambda episode: episode.totals.suspect):
        yield f"The server seemed to be dropping images or history during: {suspect}."
    if stalled := names(lambda episode: episode.end == "stalled"):
        yield f"Stalled, with replies that led to no action, and scored as far as played: {stalled}."


def doubtful_scores(run: RunResult) -> Iterator[str]:
    """Where a game's own verdict and its count of levels disagree, so that the score by levels cannot be right."""
    early, overcounted = [], []
    for episode in run.episodes:
        completed, levels = episode.outcome.levels or (0, 0)
        most = levels if episode.end == "won" else levels - 1
        if episode.end == "won" and completed < levels:
            early.append(f"{episode.folder.name} ({completed} of {levels})")
        elif levels and completed > most and "level_actions" in episode.outcome.details:
            overcounted.append(f"{episode.folder.name} ({completed} of {levels})")
    if early:
        yield f"The game declared a win without completing its levels, and only those are scored: {listed(early)}."
    if overcounted:
        yield f"The game's count of completed levels cannot be right, and so nor can its score: {listed(overcounted)}."


def server(run: RunResult) -> Iterator[str]:
    """What was not the same for the whole run, or not as the config asked."""
    model, served = run.config.model, run.counts(lambda totals: totals.served)
    others = {
        name: calls for name, calls in served.items() if name != model.deployment and not is_model(model.name, name)
    }
    if model.name and others:
        yield f"The model asked for was {model.name}, but the server said that it used {with_calls(others)}."
    changes = [f"{name} {', '.join(values)}" for name, values in run.versions.items() if len(values) > 1]
    changes += [f"{what} changed" for what in run.record.mixed if what != ADDRESS_CHANGED]
    if changes:
        yield f"Versions were mixed: {'; '.join(changes)}. Each episode kept the prompt and tools that it began with."
    addresses = {address_of(episode.start.config) for episode in run.episodes if episode.start}
    if ADDRESS_CHANGED in run.record.mixed or len(addresses) > 1:
        yield "Played at more than one model.base_url."
    if refusals := run.counts(lambda totals: totals.refusals):
        categories = ", ".join(f"{name} {times:,}" for name, times in refusals.items())
        yield f"Each refusal ended its context with no checkpoint. By category: {categories}."
    if note := image_placement(model):
        yield note


def is_model(asked: str | None, served: str) -> bool:
    """A server may put its vendor before a name, and the date of a snapshot after it."""
    asked, served = (bare_name(name).removesuffix(":latest") for name in (asked or "", served))
    return bool(re.fullmatch(re.escape(asked.removesuffix("-latest")) + SNAPSHOT, served))


def with_calls(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ({count(calls, 'call')})" for name, calls in counts.items())


def image_placement(model: ModelConfig) -> str | None:
    if model.provider != "openai-compatible" or not is_gemini(model.name):
        return None
    return (
        "Google advises giving Gemini an image inside the tool's answer. Its Chat Completions endpoint refuses that, "
        "so each image follows in a user message."
    )


def money(run: RunResult) -> Iterator[str]:
    """What faults cost, in dollars and in contexts, and how sure the dollars are."""
    priced = all(episode.own_charge.known for episode in run.episodes)
    if priced and (discarded := run.total(lambda totals: totals.usd_discarded)):
        share = discarded / run.total(lambda totals: totals.usd)
        yield f"{share:.1%} of the dollars (${discarded:,.3f}) went on replies that were discarded or broke off."
    if failures := run.total(lambda totals: totals.tool_failures):
        yield f"The user's own tools failed on {count(failures, 'call')}, and the player was told so."
    if overflows := run.total(lambda totals: totals.overflows):
        yield f"The server found {count(overflows, 'request')} too large, so some contexts ended early."
    if abandoned := run.total(lambda totals: totals.abandoned):
        yield f"{count(abandoned, 'context')} ended early, since the server would not take the history."
    if conceded := run.counts(lambda totals: totals.concessions):
        yield f"Requests were changed so that the server would take them: {with_calls(conceded)}."
    if run.total(lambda totals: totals.unpriced_calls):
        yield "The model had no price, so what it cost is not known."
    if estimated := run.total(lambda totals: totals.usd_estimated):
        yield f"${estimated:,.3f} of the cost is an estimate, for calls that reported no usage."


def limits(run: RunResult) -> Iterator[str]:
    ends = Counter(episode.end for episode in run.episodes if episode.stopped_after is None)
    for limit in LIMITS:
        value = limit.value(run.config.limits)
        if limit.note and value and (ends[limit.end] or limit.is_chosen(run.config.limits)):
            yield limit.note(value, ends[limit.end])


def settings(run: RunResult) -> Iterator[str]:
    config, usual = run.config, run.scoring.actions
    if config.limits.actions and config.limits.actions != usual:
        yield f"Limited to {count(config.limits.actions, 'action')} an episode; the benchmark's limit is {usual:,}."
    noted = [f"limits.{limit.key}" for limit in LIMITS if limit.is_chosen(config.limits)]
    if changed := {key: value for key, value in run.record.changed.items() if key not in noted}:
        yield f"Unlike the preset: {', '.join(f'{key} {setting(value)}' for key, value in changed.items())}."
    if files := run.record.own_files:
        yield f"The user's own files, by SHA-256: {', '.join(f'{name} {value}' for name, value in files.items())}."
    if replaced := [key for key in config.model.extra_body if key in LOGGED_FIELDS]:
        yield f"model.extra_body set {', '.join(replaced)}, so the model may not have been sent what the log records."
    if run.scoring.protocol:
        yield f"Played under the {run.scoring.protocol} protocol."
    if run.scoring.clocked:
        yield f"Played on the {config.clock} clock."


def setting(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return value if isinstance(value, str) else json.dumps(value)
