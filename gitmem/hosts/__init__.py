"""Hook events, installers and the MCP server. No logic."""
