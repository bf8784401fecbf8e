"""One workspace: its settings, its files, and the transaction that changes them."""
