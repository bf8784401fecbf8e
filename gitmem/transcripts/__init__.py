"""Reading a transcript of any host. Each host says where its own are, and what a row means."""
