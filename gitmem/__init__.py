"""Version control for an AI agent's Markdown memory."""
