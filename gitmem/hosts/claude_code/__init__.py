"""Claude Code: its hooks, installer and transcripts."""
