"""`init` and `import`: starting a history."""
