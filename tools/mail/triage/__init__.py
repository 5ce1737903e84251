"""Judging mail: whether it is sealed, what it asks, and who owes an answer."""
