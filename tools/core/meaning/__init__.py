"""Search by meaning: an optional model in a process of its own, and the vectors that it makes."""
