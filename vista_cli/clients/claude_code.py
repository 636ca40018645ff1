"""Starting Claude Code in a clean room."""

import json
import os
from pathlib import Path

from vista_cli.clients.base import HELD_SECONDS, NAMESPACE, SERVER, Client
from vista_cli.clients.claude_stream import ClaudeStream
from vista_cli.errors import UserError

LOGIN_VARIABLES = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN")
SUBSCRIPTIONS = ("claude.ai", "oauth_token")
EFFORTS = ("low", "medium", "high", "xhigh", "max")
NO_SETTINGS = ("--setting-sources", "")  # `--bare` would shut out the login too

SWITCHES = {
    # Nothing of the user's, and nothing of its own that can be left out.
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in a note would read that file
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_TOTAL_TOKENS_REMINDER": "off",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    # The context, the model and the retries are the run's to decide.
    "DISABLE_COMPACT": "1",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "ENABLE_PROMPT_CACHING_1H": "1",
    # Our tools and their answers arrive whole, however long they take.
    "ENABLE_TOOL_SEARCH": "false",
    "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH": "100000",
    "MAX_MCP_OUTPUT_TOKENS": "10000000",
    "MCP_TOOL_TIMEOUT": str(HELD_SECONDS * 1000),
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
    "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0",
}


class ClaudeCode(Client):
    """It keeps the user's home folder, where its login is, and is told to load nothing else from there."""

    title = "Claude Code"
    program = "claude"
    package = "@anthropic-ai/claude-code"
    oldest = "2.1.358"
    stream = ClaudeStream
    settings = ("max_output_tokens",)

    def check_login(self, folder: Path) -> None:
        answer = self.query(folder, *NO_SETTINGS, "auth", "status")
        try:
            status = json.loads(answer.stdout)
        except ValueError:
            raise UserError(f"`claude auth status` failed: {(answer.stderr or answer.stdout).strip()[-300:]}") from None
        if not status.get("loggedIn"):
            raise UserError("Claude Code is not logged in. Run `claude auth login`, or set model.api_key_env.")
        if status.get("authMethod") not in SUBSCRIPTIONS or status.get("apiKeySource", "none") != "none":
            raise UserError(
                "Claude Code is logged in to an account that is billed by the token. Run `claude auth login` with a "
                "subscription, or name a key in model.api_key_env so that limits.usd applies."
            )

    def check_model(self, folder: Path, context_tokens: int) -> None:
        if self.model.effort not in (None, *EFFORTS):
            raise UserError(f"model.effort: Claude Code has {', '.join(EFFORTS)}.")

    def own_environment(self, folder: Path) -> dict[str, str]:
        variables = SWITCHES | {
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(self.model.max_output_tokens),
            "API_TIMEOUT_MS": str(round(self.model.timeout_seconds * 1000)),
        }
        if self.model.base_url:
            variables["ANTHROPIC_BASE_URL"] = self.model.base_url
        if self.key:
            return variables | {"ANTHROPIC_API_KEY": self.key, "CLAUDE_CONFIG_DIR": str(folder / "home")}
        return variables | {name: os.environ[name] for name in LOGIN_VARIABLES if name in os.environ}

    def command(self, folder: Path, system: str, address: str) -> list[str]:
        server = {"type": "http", "url": address, "alwaysLoad": True, "timeout": HELD_SECONDS * 1000}
        (folder / "mcp.json").write_text(json.dumps({"mcpServers": {SERVER: server}}), encoding="utf-8")
        (folder / "prompt.md").write_text(system, encoding="utf-8")
        command = [
            *(self.path, "--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--include-partial-messages", "--include-hook-events", "--thinking-display", "summarized"),
            *("--model", str(self.model.name), "--system-prompt-file", str(folder / "prompt.md")),
            *(*NO_SETTINGS, "--tools", "", "--disable-slash-commands", "--no-chrome", "--no-session-persistence"),
            *("--strict-mcp-config", "--mcp-config", str(folder / "mcp.json")),
            *("--allowedTools", NAMESPACE, "--permission-mode", "dontAsk"),
        ]
        if self.model.effort:
            command += ["--effort", self.model.effort]
        return command
