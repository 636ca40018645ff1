"""No test sees a real key, reaches past loopback, or touches the user's cache."""

import os
import socket
from pathlib import Path

import pytest

from tests.support.loopback import guarded

DATA = Path(__file__).parents[2] / "shared" / "data"
PROVIDER_VARIABLES = ("ANTHROPIC_", "OPENAI_", "OPENROUTER_", "ARC_", "OPERATION_MODE", "ONLY_RESET_LEVELS")


@pytest.fixture(scope="session", autouse=True)
def sealed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(PROVIDER_VARIABLES) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("VISTA_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TEST_KEY", "sk-dummy-0123456789abcdef")
        for name, call in guarded().items():
            patch.setattr(socket if name == "getaddrinfo" else socket.socket, name, call)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Away from the checkout's `.env` and `results/`."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shared_data():
    if not DATA.is_dir():
        pytest.skip("the published traces and tables are not beside the checkout")
    return DATA


@pytest.fixture
def arc_assets():
    if not os.environ.get("VISTA_TEST_ARC"):
        pytest.skip("set VISTA_TEST_ARC to an environment_files folder to test on the real games")
    return Path(os.environ["VISTA_TEST_ARC"])


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr("vista_cli.agent.retries.FIRST_WAIT", 0.002)
