"""Showing mail to the model and to the owner."""
