"""`sync` and `clone`: one memory on several machines."""
