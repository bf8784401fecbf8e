"""`distill`, `knowledge` and `review`: the way into shared memory."""
