"""`inbox` and `status`: what waits for the owner, and their rulings on it."""
