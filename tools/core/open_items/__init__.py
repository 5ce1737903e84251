"""The one list of what waits for the owner."""
