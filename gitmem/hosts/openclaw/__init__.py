"""OpenClaw: its hooks, chat commands, installer, transcripts and trust record."""
