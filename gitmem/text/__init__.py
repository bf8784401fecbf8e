"""Pure functions on text: no files, no git."""
