"""git's formats and its program. Nothing here knows of a workspace."""
