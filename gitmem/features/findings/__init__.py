"""What is wrong with memory as it stands, for `review` and the inbox."""
