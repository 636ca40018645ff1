"""The manual's commands give the output that it shows, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

from tests.support.commands import ROOT, vista

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_shows_what_its_first_command_prints():
    command = re.search(r"uv run vista (.*)", (ROOT / "README.md").read_text(encoding="utf-8"))[1]
    assert blocks("README.md", "text")[0] in vista(*shlex.split(command)).out


def test_the_walkthrough_shows_what_its_commands_print():
    Path("zoom.yaml").write_text(blocks("docs/walkthrough.md", "yaml")[0], encoding="utf-8")
    for block in blocks("docs/walkthrough.md", "console"):
        command, _, shown = block.removeprefix("$ vista ").partition("\n")
        finished = vista(*shlex.split(command), status=1 if "FAIL" in shown.upper() else 0)
        for excerpt in shown.split("...\n"):
            assert excerpt in finished.out + finished.err


def test_links_lead_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
