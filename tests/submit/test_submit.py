"""`vista submit` against the toolkit's own server."""

import json
import signal
import threading
from pathlib import Path

import pytest
from flask import request

from tests.support.arc_server import BACK, DIE, GO, JUMP, KEY, RESET, write_game
from tests.support.commands import replaying, run, scores, spawn, vista

WALK = [GO, BACK, GO, GO, GO, GO, DIE, RESET, GO, RESET, JUMP, GO, GO, GO]
HIKE = [JUMP, GO]
ARC = {"benchmark": "arc-agi-3", "assets": "games"}


@pytest.fixture(autouse=True)
def games(own_folder):
    write_game("games", "walk")
    write_game("games", "hike")


def play(walk=WALK, hike=HIKE, **config):
    run(model=replaying(walk=walk, hike=hike), **ARC | config)


def submit(*arguments, status=0):
    return vista("submit", "results/run", *arguments, status=status)


def record(folder="results/run"):
    (path,) = Path(folder).glob("scorecard-*.json")
    assert KEY not in path.read_text(encoding="utf-8")
    return json.loads(path.read_bytes())


def names(*traces):
    return [action["action"] for trace in traces for action in (RESET, *trace)]


def test_a_run_goes_onto_an_ordinary_scorecard(serve):
    play()
    server = serve(add_cookie=lambda response, key: response.set_cookie("balancer", "7") or response)

    done = submit()

    (card,) = server.closed
    assert 0 < card.score < 100 and card.score == pytest.approx(scores()["score"])
    assert not card.competition_mode and {"replay", "local-play"} <= set(card.tags)
    assert card.opaque["model"]["provider"] == "replay" and str(Path.cwd()) not in json.dumps(card.opaque)
    assert server.commands == names(HIKE, WALK)
    assert {seen.key for seen in server.seen} == {KEY}
    assert all(seen.cookies == {"balancer": "7"} for seen in server.seen[2:])
    assert done.out.splitlines()[-1] == record()["url"] == f"{server.url}/scorecards/{card.card_id}"
    assert f"{card.score:.3f}" in done.out and "Warning" not in done.err
    assert (record()["status"], record()["closed"], record()["server_score"]) == ("agrees", True, card.score)


def test_a_scorecard_says_how_much_of_the_play_was_another_runs(serve):
    run("pilot", model=replaying(walk=WALK), games=["walk"], **ARC)
    play(games=["walk"], branch={"from": "pilot", "turn": 3})
    server = serve()
    submit()
    assert server.closed[0].opaque["actions_from_an_earlier_run"] == 3


def test_each_submission_keeps_its_own_record(serve):
    play()
    server = serve()
    submit()
    submit("--competition")

    assert {path.name for path in Path("results/run").glob("scorecard-*")} == {
        f"scorecard-{card.card_id}.json" for card in server.closed
    }
    assert [bool(card.competition_mode) for card in server.closed] == [False, True]
    vista("score", "results/run", "--verify")


@pytest.mark.parametrize(
    ("trace", "turn"),
    [([RESET, JUMP], 1), ([JUMP, GO, RESET, RESET, JUMP], 4), ([JUMP, RESET, JUMP], 2), ([JUMP, DIE, RESET, RESET], 4)],
)
def test_a_reset_at_the_start_of_a_level_needs_competition_mode(serve, trace, turn):
    play(walk=trace)
    server = serve()

    refusal = submit(status=2).err
    assert "needs competition mode" in refusal and f"walk turn {turn})" in refusal
    assert not server.seen

    submit("--competition")
    assert server.closed[0].score == pytest.approx(scores()["score"])
    assert record()["boards_differ"] == {}


def test_competition_mode_averages_over_the_servers_games(serve):
    play(games=["walk"])
    serve()

    assert "over 2 games, and the run" in submit("--competition").out
    assert record()["server_score"] == pytest.approx(scores()["score"] / 2)


def test_a_game_without_baselines_is_checked_by_levels_and_actions(serve):
    write_game("games", "walk", baselines=None)
    play()
    serve()

    assert "no RHAE" in submit().out


def test_other_baselines_fail_the_check(serve):
    play(games=["walk"])
    write_game("theirs", "walk", baselines=(2, 2, 2))
    serve("theirs")

    done = submit(status=1)

    assert "figures differ" in done.out and "baselines [2, 2, 2] on the scorecard, [3, 3, 3] in the run" in done.err
    assert record()["status"] == "differs"


def test_an_action_that_the_server_counts_twice_fails_the_check_at_an_equal_score(serve):
    play(games=["hike"])
    server = serve()

    def count_again(number, response):
        if number == 3:
            (card,) = server.arcade.scorecard_manager.scorecards.values()
            card.take_action("hike-v1", response.json["guid"])

    server.after = count_again

    assert "actions 3 on the scorecard, 2 in the run" in submit(status=1).err
    assert record()["server_score"] == pytest.approx(record()["local_score"])


def test_it_stops_at_the_first_turn_that_differs(serve):
    play(games=["walk"])
    write_game("theirs", "walk", goal=2)
    server = serve("theirs")

    assert "walk-v1, turn 4: the server's game is NOT_FINISHED with 1" in submit(status=1).err
    assert server.commands == names(WALK[:4])
    assert (record()["status"], record()["closed"]) == ("broken_off", True)


def test_a_board_that_differs_is_reported_and_the_figures_decide(serve):
    play(games=["walk"])
    write_game("theirs", "walk", colour="8 + (row == 1)")
    serve("theirs")

    assert "board first differs from the log's at turn 5" in submit().err
    assert record()["boards_differ"] == {"walk-v1": 5}


def test_repeats_and_seeds(serve):
    write_game("games", "walk", colour="8 + seed")
    play(repeats=2)
    server = serve()

    assert "no repeat 2" in submit("--repeat", 2, status=2).err
    assert not server.seen
    assert "repeat 0 of 0 to 1" in submit().err
    assert "may not deal hike-v1 as seed 1 did" in vista("submit", "results/run/hike.r1").err
    assert record("results/run/hike.r1")["repeat"] == server.closed[-1].opaque["repeat"] == 1

    server.seen.clear()
    assert "it plays seed 0, and this was seed 1" in submit("--repeat", 1, status=1).err
    assert server.commands == names(HIKE, [])


def cut_short():
    log = Path("results/run/walk/events.jsonl")
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:-1]))


def edit(old, new):
    log = Path("results/run/walk/events.jsonl")
    assert old in log.read_bytes()
    log.write_bytes(log.read_bytes().replace(old, new, 1))


@pytest.mark.parametrize(
    ("spoil", "status", "message"),
    [
        (cut_short, 3, "is incomplete (walk)"),
        (lambda: edit(b'"turn":3,', b'"turn":,'), 2, "is damaged"),
        (
            lambda: edit(b'"levels_completed":0', b'"levels_completed":2') or edit(b'"score":', b'"score":1'),
            2,
            "damaged",
        ),
        (lambda: edit(b'"action":{"action":"ACTION3"}', b'"action":null'), 2, "is damaged"),
    ],
)
def test_a_spoiled_run_is_refused_before_any_request(serve, spoil, status, message):
    play()
    server = serve()
    spoil()

    assert message in submit(status=status).err
    assert not server.seen and not list(Path("results/run").glob("scorecard*"))


def test_other_benchmarks_and_several_arms_are_refused(serve):
    server = serve()
    run("practice", games=["maze"], limits={"actions": 2})
    play(arms={"one": {}, "two": {"agent": {"notes": False}}})

    assert "Scorecards are for arc-agi-3" in vista("submit", "results/practice", status=2).err
    assert "Name one" in submit(status=2).err
    assert not server.seen
    vista("submit", "results/run/two")
    assert record("results/run/two")["status"] == "agrees"


def test_another_version_is_refused_before_a_scorecard_is_opened(serve):
    play(games=["walk"])
    write_game("theirs", "walk", version="v2")
    server = serve("theirs")

    assert "does not offer walk-v1. It has other versions (walk-v2)" in submit(status=2).err
    assert [seen.path for seen in server.seen] == ["/api/games"]


def hang_up(response):
    request.environ["werkzeug.socket"].shutdown(2)


def fail(response):
    response.status_code, response.data = 502, f"no upstream for {KEY}"


def garble(response):
    response.data = "<html>"


@pytest.mark.parametrize("spoil", [hang_up, fail, garble])
def test_an_action_whose_fate_is_unknown_is_never_resent(serve, spoil):
    play()
    server = serve()
    server.after = lambda number, response: spoil(response) if number == 6 else None

    done = submit(status=1)

    assert server.commands == names(HIKE, WALK[:2])
    assert "walk-v1, turn 2" in done.err and KEY not in done.err
    assert done.out.splitlines()[-1] == record()["url"]
    assert (record()["status"], record()["replayed"], record()["closed"]) == ("broken_off", 1, True)


@pytest.mark.parametrize(("number", "status", "left"), [(signal.SIGINT, 130, "interrupted"), (9, None, "open")])
def test_a_stopped_command_leaves_a_record(serve, number, status, left):
    play()
    server, reached, released = serve(), threading.Event(), threading.Event()
    server.after = lambda count, _: count == 6 and (reached.set() or released.wait(120))
    with spawn("submit", "results/run") as command:
        assert reached.wait(120)
        command.send_signal(number)
        err = command.communicate(timeout=120)[1]
        released.set()

    assert status in (None, command.returncode) and "Traceback" not in err
    assert (record()["status"], record()["replayed"]) == (left, 1)
    assert len(server.commands) == 6


def test_the_address_and_the_key(serve, monkeypatch):
    play()
    server = serve()
    monkeypatch.setenv("ARC_BASE_URL", "http://127.0.0.1:9")
    assert "cannot be reached" in submit(status=2).err
    assert "hunter2" not in submit("--base-url", server.url.replace("//", "//me:hunter2@"), status=2).err
    assert "give a full address" in submit("--base-url", "127.0.0.1:9", status=2).err

    monkeypatch.setenv("ARC_API_KEY", "secret\nkey")
    assert "secret" not in submit("--base-url", server.url, status=2).err
    assert not server.seen

    monkeypatch.delenv("ARC_API_KEY")
    assert "ARC_API_KEY is not set" in submit("--base-url", server.url, status=2).err
    Path(".env").write_text(f"ARC_API_KEY={KEY}\n", encoding="utf-8")
    submit("--base-url", server.url + "/")
    assert server.seen[-1].key == KEY
