"""What keeps secrets away from models and out of outgoing text."""
