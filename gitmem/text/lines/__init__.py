"""Comparing and combining versions of a file, line by line."""
