"""Time `vista view` and `vista export` on a results folder and on its longest episode, each beside a baseline.

If another run there has the same game, the two episodes are also opened side by side.

uv run python benchmarks/viewer_speed.py results/ [--no-exports]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from vista_cli.environments.browser.chromium import find
from vista_cli.results.layout import walk
from vista_cli.results.log import LOG

VISTA = [sys.executable, "-m", "vista_cli"]
REPEATS = 5
# Milliseconds from the start of navigation to the next paint after the element appears.
WATCH = """
window.shown = (selector) => new Promise(function check(resolve) {
  const found = document.querySelector(selector);
  requestAnimationFrame(() => (found ? resolve(performance.now()) : check(resolve)));
});
"""
# Milliseconds from moving the scrubber to the turn's frame being on the canvas and the page laid out.
SCRUB = """async (turns) => {
  const [slider, canvas] = [".scrubber", ".screen canvas"].map((name) => document.querySelector(name));
  const times = [];
  for (const turn of turns) {
    await new Promise(requestAnimationFrame);
    const drawn = new Promise((resolve) => {
      const watcher = new MutationObserver(() => canvas.dataset.turn == turn && resolve(watcher.disconnect()));
      watcher.observe(canvas, { attributes: true });
    });
    const began = performance.now();
    slider.value = turn;
    slider.dispatchEvent(new Event("input"));
    await drawn;
    document.body.offsetHeight;
    times.push(performance.now() - began);
  }
  return times;
}"""
PLAIN_GIF = """
import pathlib, sys
from PIL import Image
first, *rest = (Image.open(path).copy() for path in sorted(pathlib.Path(sys.argv[1]).iterdir()))
first.save(sys.argv[2], save_all=True, append_images=rest)
"""


def timed(*command):
    began = time.perf_counter()
    finished = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if finished.returncode not in (0, 3):
        sys.exit(finished.stderr)
    return time.perf_counter() - began


def report(what, seconds, baseline=""):
    print(f"{what:<44}{seconds:8.3f} s  {baseline}", flush=True)


@contextmanager
def serving(root):
    began = time.perf_counter()
    with subprocess.Popen([*VISTA, "view", root, "--no-open"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip() or sys.exit(server.wait())
            took = time.perf_counter() - began
            report("vista view, to its address", took, f"vista score: {timed(*VISTA, 'score', root):.3f} s")
            yield address
        finally:
            server.terminate()


def opened(browser, url, selector):
    """The median of some loads, each in a new profile with nothing cached."""
    times = []
    for _ in range(REPEATS):
        with browser.new_page() as page:
            page.add_init_script(WATCH)
            page.goto(url, wait_until="commit")
            times.append(page.evaluate("(selector) => shown(selector)", selector) / 1000)
    return median(times)


def time_pair(browser, address, names, last):
    """Both boards at a turn that both episodes have, against the longer by itself."""
    canvas = f'canvas[data-turn="{last}"]'
    one = opened(browser, f"{address}#{urlencode({'episode': names[0], 'turn': last})}", canvas)
    link = f"{address}#{urlencode({'episode': names[0], 'beside': names[1], 'turn': last})}"
    two = opened(browser, link, f".stage:has({canvas}) + .stage {canvas}")
    report(f"open it beside {names[1]}", two, f"by itself: {one:.3f} s, so {two / one:.2f} times")


def time_page(address, name, last, rival):
    link = f"{address}#{urlencode({'episode': name, 'turn': last})}"
    at_last = f'canvas[data-turn="{last}"]'
    with sync_playwright() as playwright:
        path = find(None, playwright.chromium.executable_path)
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        bare = f"one small file from the same server: {opened(browser, f'{address}page/dom.js', 'pre'):.3f} s"
        report("open the first page", opened(browser, address, "tbody tr, canvas[data-turn]"), bare)
        report(f"open {name} at turn {last}", opened(browser, link, at_last), bare)
        if rival:
            time_pair(browser, address, [name, rival[0]], min(last, rival[1]))
        page = browser.new_page()
        page.goto(link)
        page.wait_for_selector(at_last)
        walks = {"step": range(min(last, 200)), "jump": [(n * 7919) % last for n in range(1, 201)]}
        for kind, turns in walks.items():
            times = [ms / 1000 for ms in page.evaluate(SCRUB, list(turns))]
            report(f"{kind} to a turn, median", median(times), f"95% within {quantiles(times, n=20)[-1]:.3f} s")


def time_exports(root, episode):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        took, began = timed(*VISTA, "view", root, "--export", out / "site"), time.perf_counter()
        shutil.copytree(root, out / "copy")
        report("vista view --export", took, f"copying the folder: {time.perf_counter() - began:.3f} s")
        report("vista export --trace", timed(*VISTA, "export", episode, "--trace", out))
        report("vista export --png", timed(*VISTA, "export", episode, "--png", out / "png"))
        plain = timed(sys.executable, "-c", PLAIN_GIF, out / "png", out / "plain.gif")
        took = timed(*VISTA, "export", episode, "--gif", out / "a.gif")
        report("vista export --gif", took, f"Pillow's save_all on the enlarged PNGs: {plain:.3f} s")


def last_turn(episode):
    return max(int(path.name.partition("-")[0]) for path in (episode / "frames").iterdir())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--no-exports", action="store_true")
    arguments = parser.parse_args()
    root = arguments.results.resolve()
    episodes = [folder for folder in walk(root) if (folder / LOG).is_file()]
    episode = max(episodes, key=lambda folder: (folder / LOG).stat().st_size)
    others = [folder for folder in episodes if folder.name == episode.name and folder != episode]
    rivals = [(folder.relative_to(root).as_posix(), last_turn(folder)) for folder in others]
    print(f"{len(episodes)} episodes; the longest log has {(episode / LOG).stat().st_size / 1e6:.1f} MB")
    with serving(root) as address:
        name = root.name if episode == root else episode.relative_to(root).as_posix()
        time_page(address, name, last_turn(episode), max(rivals, key=lambda rival: rival[1], default=None))
    if not arguments.no_exports:
        time_exports(root, episode)


if __name__ == "__main__":
    main()
