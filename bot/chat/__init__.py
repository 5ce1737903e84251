"""Inbox, routing and delivery. Knows no channel and no feature."""
