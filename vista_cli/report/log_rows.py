"""An episode's rows for the tables of turns, tool calls, model calls and levels, from one reading of its log."""

from contextlib import suppress

from vista_cli.data import Json, total
from vista_cli.harness.arguments import compact
from vista_cli.harness.history import action_text, level_of
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.scores import tokens_json
from vista_cli.results.events import Branch, Failure, Reply, Result, Step
from vista_cli.results.log import DamagedLog, read_events
from vista_cli.results.totals import NO_USAGE, Tally


class LogRows:
    """A row's `turn` and `level` are those that stood when its call was made. A damaged episode has no rows."""

    def __init__(self, episode: EpisodeResult) -> None:
        self.turns: list[Json] = []
        self.tool_calls: list[Json] = []
        self.calls: list[Json] = []
        self._episode, self._tally = episode, Tally()
        self._own = episode.totals.inherited is None  # the calls before a branch were another run's
        self._unanswered: list[Step] = []  # played by the call in hand
        with suppress(DamagedLog):
            for event in () if episode.damaged else read_events(episode.folder):
                self._tally.apply(event)
                if isinstance(event, Step):
                    self._add_turn(event)
                elif isinstance(event, Result):
                    self._add_tool_call(event)
                elif isinstance(event, Reply | Failure) and self._own and self.turns:
                    self._add_call(event)
                elif isinstance(event, Branch):
                    self._own = event.inherited == episode.totals.inherited

    def _add_turn(self, step: Step) -> None:
        totals, before = self._tally.totals, self._tally.turns[max(0, step.turn - 1)]
        self._unanswered.append(step)
        self.turns.append(
            {
                "turn": step.turn,
                "level": level_of(before),
                "role": step.role,
                "action": None if step.action is None else action_text(step),
                "arguments": None if step.action is None else compact(step.action),
                "state": step.state,
                "level_completed": step.levels_completed > before.levels_completed,
                "death": step.attempt_end == "death",
                "reset": step.attempt_end == "reset",
                "no_effect": step is not before and step.frames[-1] == before.frames[-1],
                "frames": len(step.frames),
                "inherited": not self._own,
                "actions": totals.actions,
                "model_calls": None if self._episode.outside else totals.model_calls if self._own else 0,
                "usd": None if self._episode.outside else (totals.charge.usd if self._own else 0.0),
                "seconds": float(step.t),
            }
        )

    def _add_tool_call(self, result: Result) -> None:
        played = sum(step.turn > 0 and step.call == result.call.id for step in self._unanswered)
        self._unanswered.clear()
        if not (self._own and self.turns):
            return
        step, look = self._tally.turns[-1 - played], result.look
        beyond = self._tally.held.is_beyond(result.role, look) if look else False
        unknown = self._episode.outside and look and look.kind == "earlier" and not beyond
        self.tool_calls.append(
            {
                "turn": step.turn,
                "level": level_of(step),
                "role": result.role,
                "tool": result.call.tool,
                "arguments": result.call.arguments,
                "error": result.error,
                "turns_played": played,
                "look": look.kind if look else None,
                "look_turn": look.turn if look else None,
                "beyond_context": None if unknown else beyond,
                "seconds": float(result.t),
            }
        )

    def _add_call(self, call: Reply | Failure) -> None:
        step, reply = self._tally.turns[-1], call if isinstance(call, Reply) else Reply()
        tokens = tokens_json(None if reply.estimated and reply.usage == NO_USAGE else reply.usage)
        self.calls.append(
            {
                "turn": step.turn,
                "level": level_of(step),
                "role": call.role,
                "stop": reply.stop if call is reply else "failed",
                "tools": ",".join(each.tool for each in reply.calls),
                **{f"tokens_{kind}": amount for kind, amount in tokens.items()},
                "usd": float(call.usd) if call.usd or self._episode.own_charge.known else None,
                "seconds": float(call.t),
            }
        )

    @property
    def levels(self) -> list[Json]:
        turns, episode = self._tally.turns, self._episode
        baselines, rows = episode.outcome.baselines or [], []
        for level in range(1, max((max(1, step.levels) for step in turns), default=0) + 1):
            rows.append(
                {
                    "level": level,
                    "baseline_actions": baselines[level - 1] if level <= len(baselines) else None,
                    "actions": 0,
                    "model_calls": None if episode.outside else 0,
                    "usd": None if episode.outside else 0.0,
                    "reached": level <= level_of(turns[-1]),
                    "completed": level <= turns[-1].levels_completed or turns[-1].end == "won",
                }
            )
        for step, turn in zip(turns[1:], self.turns[1:], strict=True):
            rows[turn["level"] - 1]["actions"] += step.counted
        for call in self.calls:
            row = rows[call["level"] - 1]
            row["model_calls"] = total([row["model_calls"], call["stop"] != "failed"])
            row["usd"] = total([row["usd"], call["usd"]])
        return rows
