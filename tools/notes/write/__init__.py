"""Changing notes."""
