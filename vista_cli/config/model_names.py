"""What a model's name says of it, however a gateway or a cloud spells that name."""

import re

type Version = tuple[int, int]

BEDROCK_ID = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|openai)\.(?P<model>.+?)(?:-v\d+(?::\d+)?)?")
CLAUDE = re.compile(r"claude-(?:[a-z]+-)?(\d{1,2})(?:[.-](\d{1,2})(?!\d))?")
GPT = re.compile(r"gpt-?(\d+)\.(\d+)")
GPT_WITHOUT_DOT = re.compile(r"gpt-?(\d)(?:-?(\d)(?!\d))?")  # a deployment is often named gpt-56 or gpt-5-6
ADAPTIVE_CLAUDE = (4, 6)  # the first with adaptive thinking, and with more than 200K tokens of context


THINKING_CLAUDE = {"opus": (5, 5), "sonnet": (5, 5)}  # the first of each family that refuses to have it disabled
THINKING_FAMILIES = re.compile(
    r"fable|mythos|gemini-(2\.5-pro|[3-9])|^o[134](-|$)|^gpt-5(-mini|-nano|-pro)?(-\d{4}-|$)"
)


def always_thinks(name: str | None) -> bool:
    bare, version = bare_name(name or ""), claude_version(name)
    if version and any(family in bare and version >= first for family, first in THINKING_CLAUDE.items()):
        return True
    return THINKING_FAMILIES.search(bare) is not None


def is_gemini(name: str | None) -> bool:
    return bare_name(name or "").startswith("gemini")


def bare_name(name: str) -> str:
    """As its maker spells it: `bedrock/us.anthropic.claude-opus-5-v1:0` is `claude-opus-5`."""
    last = name.rpartition("/")[2].lower()
    bedrock = BEDROCK_ID.fullmatch(last)
    if bedrock:
        return bedrock["model"]
    return last.partition("@")[0]


def claude_version(name: str | None) -> Version | None:
    return version_in(name, CLAUDE)


def gpt_version(name: str | None) -> Version | None:
    return version_in(name, GPT) or version_in(name, GPT_WITHOUT_DOT)


def is_early_claude(name: str | None) -> bool:
    version = claude_version(name)
    return version is not None and version < ADAPTIVE_CLAUDE


def version_in(name: str | None, pattern: re.Pattern[str]) -> Version | None:
    found = pattern.search((name or "").lower())
    if found is None:
        return None
    return int(found[1]), int(found[2] or 0)
