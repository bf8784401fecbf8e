"""One folder for each host, and beside them what all hosts share."""
