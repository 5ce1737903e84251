"""Leaving a mailing list."""
