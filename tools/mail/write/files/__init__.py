"""A mail's files: choosing them by id, checking them, showing them, and loading them when it leaves."""
