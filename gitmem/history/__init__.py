"""Questions about the past, and ways to undo it."""
