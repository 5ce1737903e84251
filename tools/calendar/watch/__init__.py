"""Noticing what other people change in the calendar, and telling the owner. No model is involved."""
