"""`log`, `show`, `diff`, `blame`, `why` and `git`: reading the past."""
