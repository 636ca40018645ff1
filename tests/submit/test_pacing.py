"""The rate limit and the retries, on a simulated clock and a transport that opens no socket."""

import httpx2
import pytest

from vista_cli.environments.arc.fetch import OFFICIAL
from vista_cli.submit.scorecard_api import PATIENCE_SECONDS, BrokenOff, ScorecardApi

TURN = {"guid": "g", "state": "NOT_FINISHED", "levels_completed": 0, "frame": [[[0]]]}


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def connect(monkeypatch):
    """Gives a server that answers with `replies` and then with turns, and the time of each request to it."""
    clock = Clock()
    monkeypatch.setattr("vista_cli.submit.scorecard_api.time", clock)

    def connect(address, *replies):
        times, left = [], iter(replies)

        def answer(request):
            times.append(clock.now)
            if isinstance(reply := next(left, None), Exception):
                raise reply
            return reply or httpx2.Response(200, json=TURN)

        transport = httpx2.MockTransport(answer)
        return ScorecardApi(httpx2.Client(base_url=address, headers={"X-API-Key": "dummy"}, transport=transport)), times

    return connect


def test_no_minute_holds_more_than_600_requests(connect):
    server, times = connect(OFFICIAL)
    for _ in range(1300):
        server.play("ACTION1", {})

    spans = [later - first for first, later in zip(times, times[600:], strict=False)]
    assert 60 < min(spans) <= max(spans) < 66


@pytest.mark.parametrize("address", ["http://127.0.0.1:8001", "http://localhost:8001", "http://[::1]:8001"])
def test_loopback_is_not_paced(connect, address):
    server, times = connect(address)
    for _ in range(3):
        server.play("ACTION1", {})

    assert times == [0, 0, 0]


def test_a_request_that_had_no_effect_is_sent_again(connect):
    limited = httpx2.Response(429, headers={"Retry-After": "7"})
    server, times = connect("http://127.0.0.1:9", limited, httpx2.ConnectError("refused"), httpx2.Response(429))

    assert server.play("ACTION1", {}).guid == "g"
    assert times == [0, 7, 8, 10]


def test_it_gives_up_before_the_scorecard_would_close(connect):
    server, times = connect("http://127.0.0.1:9", *[httpx2.Response(429)] * 1000)

    with pytest.raises(BrokenOff, match="rate limit"):
        server.play("ACTION1", {})
    assert PATIENCE_SECONDS / 2 < times[-1] < 15 * 60


@pytest.mark.parametrize("error", [httpx2.ReadTimeout(""), httpx2.WriteError(""), httpx2.RemoteProtocolError("")])
def test_a_request_that_may_have_arrived_is_sent_once(connect, error):
    server, times = connect("http://127.0.0.1:9", None, error)
    server.play("ACTION1", {})

    with pytest.raises(BrokenOff, match="not resent"):
        server.play("ACTION1", {})
    assert len(times) == 2
