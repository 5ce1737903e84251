"""HTML mail: its visible text, and a safe copy of the original."""
