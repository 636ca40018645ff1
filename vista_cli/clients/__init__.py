"""Players outside this process, which reach the tools over MCP."""
