import csv
import io
import os
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support import players
from tests.support.commands import replaying, run, scores, spawn, vista
from tests.support.fake_api import FakeApi
from tests.support.protocols import Answer, Refused

LEVEL_1 = [{"action": f"ACTION{number}"} for number in (4, 4, 2, 4, 4, 2)]


@pytest.fixture
def arms():
    model = replaying(maze=LEVEL_1, flash=[])
    return run(games=["maze", "flash"], repeats=2, model=model, arms={"a": {}, "b": {"limits": {"actions": 5}}})


def test_scores_json_is_what_the_command_prints_wherever_the_run_is(arms):
    shutil.move("results/run", "élsewhere")
    shutil.rmtree("traces")
    for folder in ("élsewhere", "élsewhere/a"):
        assert vista("score", folder, "--format", "json").out == Path(folder, "scores.json").read_text(encoding="utf-8")
    entry = scores("élsewhere/a")
    assert entry["score"] == pytest.approx(100 / 6 / 2)
    assert "A subset: 2 of 3 games." in entry["notes"]
    expected = {"game": "maze", "task": None, "repeat": 0, "actions": 6, "end": "stopped", "level_actions": [6, 0, 0]}
    assert expected.items() <= entry["episodes"][0].items()


def test_a_folder_a_run_an_arm_and_an_episode_can_each_be_scored(arms):
    shutil.copytree("results/run/a/maze.r1", "results/loose")
    found = {
        path: [len(entry["episodes"]) for entry in vista("score", *path.split(), "--format", "json").json["runs"]]
        for path in ("results", "results/run results/run/b", "results/run/a", "results/run/a/maze/events.jsonl")
    }
    assert list(found.values()) == [[1, 4, 4], [4, 4], [4], [1]]
    for path in ("missing", "traces"):
        assert path in vista("score", path, status=2).err


def test_a_missing_or_damaged_episode_stays_in_the_denominator(arms):
    shutil.rmtree("results/run/a/flash")
    Path("results/run/a/maze.r1/events.jsonl").write_text("{}\n", encoding="utf-8")
    out = vista("score", "results", status=3).out
    assert ">= 4.17 (lower bound)" in out and "2 of 4 episodes missing" in out and "maze.r1: damaged" in out
    assert (scores("results/run/a")["score"], scores("results/run/b")["score"]) == (None, 0)
    vista("score", "results/run/a", "--min", 0, status=1)


def test_a_damaged_record_hides_no_other_run(arms):
    Path("results/run/a/run.json").write_text("{", encoding="utf-8")
    out = vista("score", "results", status=3).out
    assert "run/b" in out and "run.json is damaged" in out


def test_the_gate(arms):
    vista("score", "results/run/a", "--min", 8.3)
    assert "below --min" in vista("score", "results/run/a", "--min", 8.4, status=1).err
    vista("score", "results/run/a", "--min", "nan", status=2)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("events.jsonl", b'"score":16.6', b'"score":96.6'),
        ("events.jsonl", b'"model_calls":6', b'"model_calls":1'),
        ("frames/000003-000.png", b"IEND", b"IENX"),
    ],
)
def test_verify_finds_what_the_summary_hides(arms, file, old, new):
    vista("score", "results", "--verify")
    path = Path("results/run/a/maze", file)
    path.write_bytes(path.read_bytes().replace(old, new))
    vista("score", "results")
    assert "maze" in vista("score", "results", "--verify", status=1).err


def test_csv_has_a_row_for_each_episode(arms):
    rows = list(csv.DictReader(io.StringIO(vista("score", "results", "--format", "csv").out)))
    assert [(row["arm"], row["game"], row["actions"]) for row in rows[::4]] == [("a", "maze", "6"), ("b", "maze", "5")]


def test_hostile_text_stays_text_in_every_format():
    hostile = "=1+1 <img src=x> [bold]x[/bold] [a](http://x) \x1b[2J\u202e | `c` **b** _i_ www.x.org\nnext"

    def fault(view):
        return None if view.fresh else Refused(hostile)

    with FakeApi(lambda _: Answer([(hostile[4:40], {})]), fault) as api:
        finished = run("=[red]_x_", games=["flash"], model=api.model("openai-compatible", name=hostile), status=3)
    shown = {name: vista("score", "results", "--format", name, status=3).out for name in ("table", "markdown", "csv")}
    for text in (finished.out, finished.err, *shown.values()):
        assert "\x1b" not in text and "\u202e" not in text and "\nnext" not in text
    assert "[bold]x[/bold]" in finished.err and "[bold]x[/bold]" in shown["table"]
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(shown["markdown"])
    assert "<table>" in html and not any(tag in html for tag in ("<img", "<a ", "<code", "<strong", "<em"))
    assert next(csv.DictReader(io.StringIO(shown["csv"])))["name"] == "'=[red]_x_"
    assert scores("results")["model"] == hostile


def test_help_and_scoring_load_nothing_heavy():
    with FakeApi(players.chaotic) as api:
        run(games=["flash"], model=api.model("anthropic"), limits={"actions": 1})
    heavy = {"anthropic", "openai", "arc_agi", "arcengine", "playwright", "mcp", "ray", "PIL"}
    for arguments, unwanted in ((["--help"], heavy | {"pydantic", "numpy", "rich"}), (["score", "results"], heavy)):
        with spawn(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}) as child:
            loaded = {line.split()[-1] for line in child.communicate()[1].splitlines()}
        assert "typer" in loaded and not loaded & unwanted
