"""Where saved contacts come from."""
