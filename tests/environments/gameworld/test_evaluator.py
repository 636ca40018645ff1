import pytest

from tests.support.browser_games import objective
from vista_cli.environments.gameworld.evaluator import Evaluator
from vista_cli.environments.gameworld.specs import TaskSpec


def state(outcome=None, **values):
    return {"terminal": {"isTerminal": outcome is not None, "outcome": outcome}, **values}


def evaluator(task):
    return Evaluator(TaskSpec.model_validate(task))


def april(config=(), **more):
    config = {"score_field": "a", "end_field": "terminal.isTerminal", "terminal_status": "success", **dict(config)}
    return evaluator({"task_prompt": "Go.", "task_target_score_field": 10, "evaluator_config": config, **more})


@pytest.mark.parametrize(
    ("outcome", "value", "last", "objective_verdict", "april_verdict"),
    [
        ("fail", 3, False, "reset", "reset"),
        ("fail", 10, False, "reset", "won"),
        ("fail", 3, True, "lost", "lost"),
        ("fail", 10, True, "lost", "won"),
        ("aborted", 10, False, "lost", "won"),
        ("aborted", 3, False, "lost", "lost"),
        ("quit", 3, False, "lost", "lost"),
        (None, 10, False, "won", "won"),
        (None, 10, True, "won", "won"),
        ("success", 10, False, "won", "won"),
        (None, 3, True, "action_limit", "action_limit"),
        ("success", 3, True, "action_limit", "won"),
        ("success", 3, False, "lost", "won"),
        ("unknown", 3, False, "lost", "won"),
        (None, 3, False, None, None),
    ],
)
def test_the_first_rule_that_matches_wins(outcome, value, last, objective_verdict, april_verdict):
    for judge, verdict in ((evaluator(objective({"a": 10})), objective_verdict), (april(), april_verdict)):
        assert judge.judge(state(outcome, a=value), last) == verdict
        assert judge.progress == value / 10


def test_progress_is_the_best_try_and_a_try_is_the_mean_of_its_bests():
    judge = evaluator(objective({"a": {"start": 10, "target": 20}, "b": 4}))
    steps = [state(a=5, b=1), state(a=99, b=0), state("fail", a=0, b=0), state(a=10, b=4), state(a=20, b=0)]
    seen = [(judge.judge(step, False), judge.progress) for step in steps]
    assert seen == [(None, 0.125), (None, 0.625), ("reset", 0.625), (None, 0.625), ("won", 1)]


@pytest.mark.parametrize(
    ("wanted", "value", "verdict"),
    [(True, True, "won"), (True, 1, None), (0, False, None), (2, 2.0, "won"), ("2", 2, None), (False, None, None)],
)
def test_a_requirement_must_hold_now_and_exactly(wanted, value, verdict):
    judge = evaluator(objective({"a": 1}, {"door": wanted}))
    assert judge.judge(state(a=0, door=wanted), False) is None
    assert judge.judge(state(a=1, door=value), False) == verdict


@pytest.mark.parametrize("value", [None, True, "12", float("inf"), float("nan"), [12], {}])
def test_what_is_not_a_finite_number_is_skipped_and_leaves_its_path_unresolved(value):
    judge = evaluator(objective({"a.b": 1}, {"c": None, "d": 1}))
    assert judge.judge(state(a={"b": value}, c=None), False) is None
    assert (judge.progress, judge.unresolved) == (0, ["a.b", "d"])
    judge.judge(state(a={"b": 0}, d=0), False)
    judge.judge(state(a=None), False)
    assert judge.unresolved == []


def test_the_opening_state_resolves_paths_but_earns_nothing():
    judge = evaluator(objective({"a.0": 1}))
    judge.notice(state(a=[1]))
    assert (judge.progress, judge.unresolved) == (0, [])


def test_april_options():
    assert april(continue_on_fail=False).judge(state("fail", a=0), False) == "lost"
    summed = april({"aggregate_score_fields": ["a", "b", "c"]}, task_start_score_field=2)
    assert (summed.judge(state(a=2, b=4, c=None), False), summed.progress) == (None, 0.5)
    for status, verdict in (("success", "won"), ("fail", "lost")):
        judge = april({"end_field": "phase", "end_value": "done", "terminal_status": status})
        assert [judge.judge(state(a=0, phase=phase), False) for phase in ("on", "done")] == [None, verdict]


def scores_of(judge, *states):
    return [(judge.judge(step, False), judge.progress) for step in states]


@pytest.mark.parametrize("unusable", [{}, {"a": None}, {"a": "7"}, {"a": True}])
def test_the_score_is_the_first_field_that_holds_a_number_in_each_state(unusable):
    judge = april({"score_fallback_fields": ["b", "c"]})
    steps = state(a=0, b=9, c=9), state(**unusable, b=2, c=9), state(**unusable, b=None, c=4), state(**unusable, b=10)
    assert scores_of(judge, *steps) == [(None, 0), (None, 0.2), (None, 0.4), ("won", 1)]


def test_one_fallback_resolves_the_score_and_needs_no_score_field():
    for field, paths in (("a", ["a", "b", "c"]), (None, ["b", "c"])):
        judge = april({"score_field": field, "score_fallback_fields": ["b", "c"]})
        judge.judge(state(), False)
        assert judge.unresolved == paths
        judge.judge(state(c=3), False)
        assert (judge.unresolved, judge.progress) == ([], 0.3)


def test_cumulative_gain_adds_every_rise_over_all_tries():
    judge = april({"score_accumulation": "cumulative_gain"})
    steps = state(a=3), state(a=1), state("fail", a=2), state(a=None), state(a=4), state(a=6)
    assert scores_of(judge, *steps) == [(None, 0.3), (None, 0.3), ("reset", 0.4), (None, 0.4), (None, 0.8), ("won", 1)]


@pytest.mark.parametrize(
    ("steps", "verdicts"),
    [
        ([state(a=0)] * 3, [None, None, "lost"]),
        ([state(a=None)] * 3 + [state(a=0)] * 3, [None] * 5 + ["lost"]),
        ([state(a=a) for a in (0, 1, 2, 2, 3)], [None] * 4 + ["lost"]),
        ([state(a=5), state("fail", a=5), state(a=3)], [None, "reset", "lost"]),
        ([state(a=5), state(a=5), state("fail", a=5), state(a=0)], [None, None, "reset", "lost"]),
        ([state(a=9), state(a=9), state(a=10)], [None, None, "won"]),
        ([state(a=0), state(a=0), state("success", a=0)], [None, None, "lost"]),
    ],
)
def test_a_task_is_lost_when_its_record_stops_rising_by_more_than_the_delta(steps, verdicts):
    judge = april({"no_progress_patience": 2, "no_progress_min_delta": 1})
    assert [judge.judge(step, False) for step in steps] == verdicts
