"""Language models: what the agent needs of one, and an adapter for each provider."""
