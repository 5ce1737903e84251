"""Searching the mirror, and the provider for older mail."""
