"""The files of the site, the same whether served or exported:

    index.html, page/*                  the page
    data/overview.js                    runs, scores and comparisons
    data/against-<key>.js               the comparisons with a run that the reader chose as the baseline
    data/curves.js                      each run's score against what an episode may use
    data/<key>/<offset>.js              a piece of an episode's log
    data/<key>/frames/*, images/*       its pictures

Data comes as scripts, because a page opened from a file may load those and may not fetch JSON.
"""

import json
from pathlib import Path

from vista_cli.data import Json

PAGE = Path(__file__).with_name("page")
INDEX = "index.html"


def page_files() -> dict[str, Path]:
    files = (path for path in PAGE.iterdir() if path.suffix in (".css", ".js", ".svg"))
    return {INDEX: PAGE / INDEX} | {f"page/{path.name}": path for path in files}


def as_script(data: Json) -> bytes:
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return f"receive({text});\n".encode()
