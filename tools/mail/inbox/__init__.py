"""Clearing the inbox from the phone: its order, going through it, and the acts under a mail."""
