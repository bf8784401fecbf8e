"""`forget`: erasing from the files and from all history."""
