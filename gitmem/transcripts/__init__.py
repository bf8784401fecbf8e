"""One reader per transcript format, behind one interface."""
