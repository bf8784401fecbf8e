"""`/gitmem ...`: the owner's commands inside a host, which bypass the model."""
