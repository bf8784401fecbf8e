"""A note as a tree of lines: reading it, one `diff`, one `apply`, and what a change has lost."""
