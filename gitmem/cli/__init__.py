"""Commands and their output. No logic."""
