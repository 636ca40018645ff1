import shutil
import sys

import pytest

from tests.support.commands import ROOT


@pytest.fixture(autouse=True)
def examples(own_folder, monkeypatch):
    """The docs' examples, in the working folder."""
    shutil.copytree(ROOT / "docs" / "examples", ".", dirs_exist_ok=True)
    monkeypatch.setattr(sys, "path", list(sys.path))
