"""`status`: what waits for the owner."""
