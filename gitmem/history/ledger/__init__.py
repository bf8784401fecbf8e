"""For each file: its lines, removed ones too, with who added, removed and ruled on them.

The inbox lists what a ledger has waiting, and an alarm is a rule over what it has lost.
"""
