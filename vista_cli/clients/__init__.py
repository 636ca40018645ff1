"""Players outside this process, which reach the tools over MCP: any client that the user starts, Claude Code, Codex."""
