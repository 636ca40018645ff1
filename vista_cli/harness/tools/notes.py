"""The tools that read and write the two notes."""

from typing import Annotated

from pydantic import Field

from vista_cli.harness.frames import Workbench

SAVED = "Saved."


def read_guide(bench: Workbench) -> str:
    """Read GUIDE.md."""
    return bench.notebook.read("guide")


def write_guide(bench: Workbench, content: str) -> str:
    """Replace all of GUIDE.md, your note of what holds across levels. Up to 64 KiB."""
    bench.notebook.save({"guide": content})
    return SAVED


def read_working(bench: Workbench) -> str:
    """Read WORKING.md."""
    return bench.notebook.read("working")


def write_working(bench: Workbench, content: str) -> str:
    """Replace all of WORKING.md, your note of the level at hand; it is cleared when a result reports a completed
    level. Up to 16 KiB.
    """
    bench.notebook.save({"working": content})
    return SAVED


def save_checkpoint(
    bench: Workbench,
    working: Annotated[str, Field(description="The whole new WORKING.md.")],
    guide: Annotated[str | None, Field(description="The whole new GUIDE.md, if it should change.")] = None,
) -> str:
    """When told that this context is ending, save what you need to carry on from a fresh one."""
    # An empty guide means "no change": models fill optional arguments with blanks.
    bench.notebook.save({"working": working, "guide": guide} if guide else {"working": working})
    return SAVED
