"""Changing the calendar: from a tool's arguments to a card, and from a tap to the provider."""
