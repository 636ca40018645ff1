"""Only a worker's own time counts against its limit."""

from types import SimpleNamespace

import psutil
import pytest

from vista_cli.environments.workers.worker import TICK, Stopwatch


@pytest.mark.parametrize("linux", [True, False])
@pytest.mark.parametrize(
    ("status", "share", "counted"),
    [
        pytest.param(psutil.STATUS_RUNNING, 1, 1, id="a core to itself"),
        pytest.param(psutil.STATUS_RUNNING, 0.05, 0.05, id="a busy machine"),
        pytest.param(psutil.STATUS_STOPPED, 0, 0, id="suspended"),
        pytest.param(psutil.STATUS_SLEEPING, 0, 1, id="asleep"),
    ],
)
def test_the_share_of_a_tick_that_counts(monkeypatch, linux, status, share, counted):
    times = SimpleNamespace(user=500, system=7)
    monkeypatch.setattr(psutil, "LINUX", linux)
    monkeypatch.setattr(psutil, "Process", lambda _: SimpleNamespace(cpu_times=lambda: times, status=lambda: status))
    stopwatch = Stopwatch(1)
    for _ in range(101):
        stopwatch.tick()
        times.user += share * TICK
    assert stopwatch.seconds == pytest.approx(100 * TICK * counted)
