"""Each command, declared once beside the way its result is shown."""
