"""The files and messages that gitmem writes."""
