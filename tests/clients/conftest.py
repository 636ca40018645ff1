import pytest

from tests.support.client_lab import PROGRAMS, client_lab

KINDS = {f"{provider}-{kind}": (provider, kind == "real") for kind in ("stand_in", "real") for provider in PROGRAMS}


@pytest.fixture(params=KINDS)
def lab(request, tmp_path, monkeypatch, short_waits):
    """Each client, logged in to a dummy subscription."""
    with client_lab(*KINDS[request.param], tmp_path, monkeypatch) as lab:
        lab.log_in()
        yield lab


@pytest.fixture
def stand_in(tmp_path, monkeypatch, short_waits):
    """For what does not depend on the client."""
    with client_lab("claude-code", False, tmp_path, monkeypatch) as lab:
        lab.log_in()
        yield lab
