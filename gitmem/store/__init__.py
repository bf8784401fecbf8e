"""The only door to git and to memory files."""
