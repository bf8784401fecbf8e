"""`rollback`: undoing changes and keeping later ones."""
