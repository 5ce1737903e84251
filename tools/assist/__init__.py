"""What joins features."""
