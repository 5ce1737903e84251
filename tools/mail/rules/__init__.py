"""Rules: what the owner has approved in advance for new mail. Code matches them, with no model."""
