"""No test sees a real key, reaches past loopback, or touches the user's cache."""

import os
import socket
from pathlib import Path

import pytest

from tests.support.loopback import guarded

DATA = Path(__file__).parents[2] / "shared" / "data"
PROVIDER_VARIABLES = (
    *("ANTHROPIC_", "OPENAI_", "OPENROUTER_", "GEMINI_", "ARC_", "OPERATION_MODE", "ONLY_RESET_LEVELS"),
    *("AWS_", "BOTO_", "AZURE_", "IDENTITY_", "IMDS_", "MSI_", "GOOGLE_", "GCE_", "GCLOUD_", "CLOUDSDK_", "CLOUD_ML_"),
)


@pytest.fixture(scope="session", autouse=True)
def sealed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(PROVIDER_VARIABLES) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("VISTA_CACHE", str(tmp_path_factory.mktemp("cache")))
        # The clouds' SDKs look for credentials in the user's files, and then at metadata addresses.
        nowhere = tmp_path_factory.mktemp("clouds")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS"):
            patch.setenv(name, str(nowhere / "absent"))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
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
    monkeypatch.setattr("vista_cli.models.faults.FIRST_WAIT", 0.002)
