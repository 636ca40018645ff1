import random
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import run, scores, vista
from tests.support.fake_api import FakeApi
from vista_cli.results.events import FORMAT, Call, Result
from vista_cli.results.log import DamagedLog, read_events
from vista_cli.results.stored_episode import read_episode
from vista_cli.results.totals import Tally

EPISODE = Path("results/run/flash")
LOG = EPISODE / "events.jsonl"


@pytest.fixture
def whole():
    with FakeApi(players.chaotic) as api:
        run(games=["flash"], model=api.model("anthropic"), limits={"actions": 6})
    return LOG.read_bytes()


def test_a_log_cut_anywhere_reads_as_its_whole_lines(whole):
    events = list(read_events(EPISODE))
    for length in random.Random(0).sample(range(len(whole) - 1), 150):
        LOG.write_bytes(whole[:length])
        assert list(read_events(EPISODE)) == events[: whole[:length].count(b"\n")]


def test_a_mangled_log_never_breaks_scoring(whole):
    rng, ends = random.Random(0), set()
    for _ in range(60):
        lines = whole.splitlines(keepends=True)[:-1]
        index = rng.randrange(len(lines))
        at = rng.randrange(len(lines[index]))
        noise = rng.choice([b"\xff", b"\x00", b"\n", b"-", b"9" * 30, b'"'])
        lines[index] = rng.choice([b"", lines[index] * 2, lines[index][:at] + noise + lines[index][at + 1 :]])
        LOG.write_bytes(b"".join(lines))
        assert scores()["score"] is None
        ends |= scores()["ends"].keys()
    assert ends == {"error", "running"}


@pytest.mark.parametrize("saved", [lambda log: log.replace(b"\n", b"\r\n"), lambda log: log.rstrip()])
def test_a_finished_log_survives_an_editor(whole, saved):
    before = scores()
    LOG.write_bytes(saved(whole))
    assert scores() == before
    vista("score", "results", "--verify")


def test_damage_does_not_hide_what_was_spent(whole):
    usd = read_episode(EPISODE).charge.usd
    LOG.write_bytes(b"junk\n" + b"".join(whole.splitlines(keepends=True)[:-1]))
    assert read_episode(EPISODE).charge.usd == usd == scores()["usd"] > 0


def test_a_newer_format_is_named(whole):
    LOG.write_bytes(whole.replace(b'"format":%d' % FORMAT, b'"format":%d' % (FORMAT + 1)))
    with pytest.raises(DamagedLog, match="newer vista"):
        list(read_events(EPISODE))
    assert scores()["score"] is None


def test_a_log_that_cannot_be_opened_has_an_unknown_cost_and_stops_the_run_from_spending(whole):
    LOG.unlink()
    LOG.symlink_to(LOG.name)  # a loop, which fails as a lack of permission would, even for root
    assert scores()["usd"] is None
    assert "is not known" in vista("run", "--config", "run.yaml", status=2).err


def test_a_call_with_no_name_is_counted_as_earlier_releases_counted_it():
    tally = Tally()
    tally.apply(Result(role=0, call=Call("id", "", "{}"), parts=(), error=True))
    assert tally.totals.tools == {"": 1}
