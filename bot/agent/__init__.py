"""The model at work: turns, history, prompt and budget."""
