"""HTTP clients: one for providers, and one for addresses that strangers chose."""
