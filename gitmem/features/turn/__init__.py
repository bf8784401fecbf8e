"""`startup`, `heartbeat`, `maintain`, and each point of a host's conversation."""
