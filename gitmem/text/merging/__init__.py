"""The parts of the merge in `text/lines/merge.py`."""
