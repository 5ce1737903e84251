"""What the secretary can do. Knows nothing of Telegram or of the model SDK."""
