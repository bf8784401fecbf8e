"""`search`: finding lines of notes, and what was said, by their words."""
