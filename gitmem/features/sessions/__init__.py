"""`wal`, `checkpoint`, `tick` and `session`: one conversation's notes."""
