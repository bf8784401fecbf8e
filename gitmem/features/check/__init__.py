"""`check`: examining and mending the history and its surroundings."""
