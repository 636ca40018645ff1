"""File systems, temporary folders, signals and platforms that are not the usual ones."""

import errno
import os
import signal
import subprocess
import sys
import tempfile
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from tests.support.browser_games import gamestore_assets, needs_browser
from tests.support.commands import COMMAND, ROOT, run, scores, spawn, vista, write_config

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX locks, signals and shell scripts")
ONE = {"games": ["flash"], "limits": {"actions": 1}}


def without_flock(monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", flock)


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_that_gives_no_locks_is_named(monkeypatch, number):
    without_flock(monkeypatch, number)
    assert "results/run is on a file system that gives no locks" in run(**ONE, status=2).err


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [".lock", ".gate"])
def test_a_lock_left_by_another_machine_is_named_and_can_be_deleted(monkeypatch, name):
    without_flock(monkeypatch, errno.ENOSYS)
    for constant in ("NOTICE_SECONDS", "BRIEF_LOCK_SECONDS"):
        monkeypatch.setattr(f"vista_cli.runner.locks.{constant}", 0, raising=False)
    run(**ONE)
    lock = Path("results/run", name).absolute()
    lock.write_text("4242\nanother-node\n", encoding="utf-8")
    assert f"delete {lock}" in run(**ONE, repeats=2, status=2).err
    lock.unlink()
    run(**ONE, repeats=2)
    assert scores()["complete"]


@needs_browser
def test_chromium_starts_under_a_long_tmpdir(monkeypatch):
    with tempfile.TemporaryDirectory(prefix="x" * 78) as long:
        monkeypatch.setenv("TMPDIR", long)
        run(benchmark="ai-gamestore", assets=gamestore_assets(), games="game1", limits={"actions": 1})
    assert scores()["complete"]


@needs_browser
def test_a_browser_that_does_not_start_is_quoted():
    Path("browser").write_text("#!/bin/sh\necho 'libnss3.so is missing' >&2\nexit 1\n", encoding="utf-8")
    Path("browser").chmod(0o755)
    refused = run(benchmark="ai-gamestore", assets=gamestore_assets(), browser="./browser", status=2).err
    assert "libnss3.so is missing" in refused and "Install one" not in refused


@needs_browser
@pytest.mark.parametrize("send", ["kill", "killpg"])
def test_ctrl_c_stops_a_check_of_browser_games(send):
    assets = gamestore_assets(**{f"game{number}": "" for number in range(1, 9)})
    config = write_config(benchmark="ai-gamestore", assets=assets, jobs=2)
    with spawn("check", "--config", config, start_new_session=True) as child:
        try:
            assert any(line.startswith("ok game1") for line in child.stdout)
            getattr(os, send)(child.pid, signal.SIGINT)
            assert child.wait(40) == 130 and "Traceback" not in child.stderr.read()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("system", "machine", "ray"),
    [("darwin", "x86_64", False), ("win32", "ARM64", False), ("linux", "x86_64", True), ("darwin", "arm64", True)],
)
def test_ray_is_installed_only_where_it_has_a_build(system, machine, ray):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    wanted = map(Requirement, [*project["project"]["dependencies"], *project["dependency-groups"]["dev"]])
    platform = {"sys_platform": system, "platform_machine": machine}
    assert any(each.name == "ray" and (not each.marker or each.marker.evaluate(platform)) for each in wanted) == ray


def action(**inputs):
    """The action's script, with a `uv` that only notes what it is asked."""
    Path("bin").mkdir(exist_ok=True)
    programs = {
        "uv": f'echo "$@" >>uv.log; [ "$1" = pip ] || echo {Path("bin/vista").absolute()}',
        "python": 'echo "$@" >>uv.log',
        "vista": f'exec {" ".join(COMMAND)} "$@"',
    }
    for name, line in programs.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{line}\n", encoding="utf-8")
        Path("bin", name).chmod(0o755)
    environment = os.environ | inputs | {"PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}"}
    config = write_config(**ONE, arms={"frames-off": {"agent": {"frames": "off"}}, "frames-on": {}})
    return subprocess.run([ROOT / ".ci/ablation", config, "out"], env=environment, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="the action runs on Linux")
class TestTheAction:
    @pytest.mark.parametrize(
        ("inputs", "words"), [({"CANDIDATE": "zoom"}, "no arm zoom"), ({"MIN_GAIN": "10%"}, "plain numbers")]
    )
    def test_a_bad_input_is_refused_before_any_play(self, inputs, words):
        finished = action(**inputs)
        assert finished.returncode == 2 and words in finished.stderr and not Path("out").exists()

    def test_it_installs_what_it_is_asked_to(self):
        inputs = {"EXTRAS": "bedrock, vertex", "PACKAGES": "scipy>=1\n./plugin", "INSTALL_BROWSER": "true"}
        assert action(**inputs, MIN_GAIN="none").returncode == 0
        asked = Path("uv.log").read_text(encoding="utf-8")
        assert (
            "--extra bedrock --extra vertex" in asked
            and "scipy>=1 ./plugin" in asked
            and "install --with-deps" in asked
        )
        (step,) = (step for step in yaml.safe_load((ROOT / "action.yml").read_bytes())["runs"]["steps"][1:2])
        assert inputs.keys() <= step["env"].keys()
        assert vista("list", "arms", "--config", "run.yaml").out == "frames-off\nframes-on\n"
