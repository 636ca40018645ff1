"""Starting Codex in a clean room."""

import json
import os
from pathlib import Path

from vista_cli.clients.base import HELD_SECONDS, SERVER, Client
from vista_cli.clients.codex_stream import LONGEST_REPLY, CodexStream
from vista_cli.data import Json
from vista_cli.errors import UserError, suggest

LOGIN = "auth.json"
KEY_VARIABLE = "VISTA_CODEX_KEY"
UNCOMPACTED_SHARE = 0.85  # of the model's window; Codex compacts at nine tenths, whatever it is told
FEATURES_OFF = (
    *("shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "sleep_tool", "goals"),
    *("apps", "plugins", "tool_suggest", "browser_use", "computer_use", "workspace_dependencies"),
    *("hooks", "memories", "fast_mode", "enable_request_compression", "unbounded_connection_retries"),
)
SETTINGS: Json = {
    "approval_policy": "never",
    "sandbox_mode": "read-only",
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "include_permissions_instructions": False,
    "include_environment_context": False,
    "include_apps_instructions": False,
    "include_collaboration_mode_instructions": False,
    "model_reasoning_summary": "auto",
    "cli_auth_credentials_store": "file",
    "tools": {"experimental_request_user_input": {"enabled": False}, "update_plan": {"enabled": False}},
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "agents": {"enabled": False},
    "analytics": {"enabled": False},
    "features": dict.fromkeys(FEATURES_OFF, False),
}
# No setting removes the patch tool or the JavaScript that wraps tool calls. They come with the model's entry.
PLAIN_MODEL: Json = {
    "tool_mode": "direct",
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "multi_agent_version": "disabled",
    "supports_search_tool": False,
    "experimental_supported_tools": [],
    "truncation_policy": {"mode": "tokens", "limit": 10_000_000},
}


class Codex(Client):
    """It always loads the instructions in its home folder, so it gets a new one, with a link to the user's login."""

    title = "Codex"
    program = "codex"
    package = "@openai/codex"
    oldest = "0.177.4"
    stream = CodexStream
    longest_reply = LONGEST_REPLY

    def check_login(self, folder: Path) -> None:
        answer = self.query(folder, "login", "status")
        if answer.returncode:
            raise UserError(
                f"Codex is not logged in, or keeps its login in a keyring and not in {login_file()}. "
                "Run `codex login -c cli_auth_credentials_store=file`, or set model.api_key_env."
            )
        if "using ChatGPT" not in answer.stdout + answer.stderr:
            raise UserError(
                "Codex is logged in to an account that is billed by the token. Run `codex login` with a subscription, "
                "or name a key in model.api_key_env so that limits.usd applies."
            )

    def check_model(self, folder: Path, context_tokens: int) -> None:
        entry = self._entry(folder)
        efforts = [level["effort"] for level in entry["supported_reasoning_levels"]]
        if self.model.effort not in (None, *efforts):
            raise UserError(f"model.effort: on Codex, {self.model.name} has {', '.join(efforts)}.")
        most = int(entry["context_window"] * UNCOMPACTED_SHARE)
        if context_tokens > most:
            raise UserError(f"agent.context_tokens: Codex would compact {self.model.name} first. Use at most {most}.")

    def _entry(self, folder: Path) -> Json:
        """The model as Codex's own catalog has it, with its largest window and no tools."""
        answer = self.query(folder, "debug", "models", "--bundled")
        try:
            entries = {entry["slug"]: entry for entry in json.loads(answer.stdout)["models"]}
        except (ValueError, LookupError):
            raise UserError(f"Codex did not list its models: {answer.stderr.strip()[-300:]}") from None
        name = str(self.model.name)
        if name not in entries:
            raise UserError(f"model.name: this version of Codex does not know {name}. {suggest(name, entries)}")
        entry: Json = entries[name]
        return entry | PLAIN_MODEL | {"context_window": entry.get("max_context_window") or entry["context_window"]}

    def own_environment(self, folder: Path) -> dict[str, str]:
        home = folder / "home"
        home.mkdir(exist_ok=True)
        if self.key:
            return {"CODEX_HOME": str(home), KEY_VARIABLE: self.key}
        if not (home / LOGIN).is_symlink():  # Codex renews the login through the link, so the user's stays good
            (home / LOGIN).symlink_to(login_file())
        return {"CODEX_HOME": str(home)}

    def command(self, folder: Path, system: str, address: str) -> list[str]:
        (folder / "models.json").write_text(json.dumps({"models": [self._entry(folder)]}), encoding="utf-8")
        (folder / "prompt.md").write_text(system, encoding="utf-8")
        server = {
            "url": address,
            "required": True,
            "default_tools_approval_mode": "approve",
            "startup_timeout_sec": 60,
            "tool_timeout_sec": HELD_SECONDS,
        }
        settings = SETTINGS | {
            "model": self.model.name,
            "model_reasoning_effort": self.model.effort,
            "model_catalog_json": str(folder / "models.json"),
            "model_instructions_file": str(folder / "prompt.md"),
            "model_provider": SERVER,
            "model_providers": {SERVER: self._provider()},
            "mcp_servers": {SERVER: server},
        }
        (folder / "home" / "config.toml").write_text(as_toml(settings), encoding="utf-8")
        return [self.path, "app-server"]  # `codex exec` gives no token counts until it ends

    def _provider(self) -> Json:
        """OpenAI's own, but with the retries left to the run."""
        return {
            "name": SERVER if self.key and self.model.base_url else "OpenAI",  # Codex knows its vendor by this
            "base_url": self.model.base_url,
            "env_key": KEY_VARIABLE if self.key else None,
            "requires_openai_auth": not self.key,
            "request_max_retries": 0,
            "stream_max_retries": 0,
            "stream_idle_timeout_ms": round(self.model.timeout_seconds * 1000),
        }


def login_file() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute() / LOGIN


def as_toml(settings: Json, prefix: str = "") -> str:
    text = ""
    for key, value in settings.items():
        if isinstance(value, dict):
            text += as_toml(value, f"{prefix}{key}.")
        elif value is not None:
            text += f"{prefix}{key} = {json.dumps(value, ensure_ascii=False)}\n"
    return text
