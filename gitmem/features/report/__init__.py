"""`report`: the history as one HTML page."""
