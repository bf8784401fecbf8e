"""`recover` and `transcripts`: what was said and never saved."""
