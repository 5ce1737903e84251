"""Notes and memory."""
