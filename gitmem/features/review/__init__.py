"""`review`: the findings, their fixes and dismissals, and what a person should read."""
