"""`open`: the page, served to its owner on this machine. Nothing else imports this."""
