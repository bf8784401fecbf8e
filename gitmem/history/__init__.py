"""The past of files and lines, for every feature."""
