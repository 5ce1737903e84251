"""Showing the calendar: to the model, the owner, the brief and the door."""
