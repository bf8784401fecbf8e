"""`search`: finding lines by their words."""
