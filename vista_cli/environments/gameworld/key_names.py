"""Key names. Catalogs and models spell them in many ways, and Playwright in one."""

from typing import Any

ARROWS = ("Up", "Down", "Left", "Right")
NAMED = ("Space", "Enter", "Escape", "Shift", "Control", "Alt", "Meta", "Tab", "Backspace", "Delete", "Home", "End")
SPELLINGS = {
    **{name.lower(): name for name in (*NAMED, "PageUp", "PageDown")},
    **{prefix + name.lower(): f"Arrow{name}" for name in ARROWS for prefix in ("", "arrow", "arrow_")},
} | {" ": "Space", "spacebar": "Space", "return": "Enter", "esc": "Escape", "ctrl": "Control", "del": "Delete"}


def key_name(key: Any) -> Any:
    if type(key) is int:  # YAML and models both leave digits unquoted
        return str(key)
    if not isinstance(key, str):
        return key
    key = key.strip() or key
    return SPELLINGS.get(key.lower(), key.lower() if len(key) == 1 else key)
